/* Reads a machine profile, which `tonnage info --save` writes and docs/machines.md describes. */
#ifndef TONN_EMU_MACHINE_PROFILE_H
#define TONN_EMU_MACHINE_PROFILE_H

#include "emu/machine/machine.h"
#include "emu/machine/text_file.h"

/* Fills `out`, which is empty. The caller frees it, also on failure. */
tonn_status tonn_emu_profile_parse(tonn_emu_text *text, tonn_emu_machine *out);

#endif
