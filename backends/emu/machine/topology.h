/* Reads what nvidia-smi, amd-smi and rocm-smi print of the links and the access between GPUs. */
#ifndef TONN_EMU_MACHINE_TOPOLOGY_H
#define TONN_EMU_MACHINE_TOPOLOGY_H

#include "emu/machine/machine.h"
#include "emu/machine/text_file.h"

/* Gives `out`, which is empty, a device count and routes. The caller frees it, also on failure. */
tonn_status tonn_emu_topology_parse(tonn_emu_text *text, tonn_emu_machine *out);

#endif
