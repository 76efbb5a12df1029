/* Builds the machine from emu.profile, emu.devices and emu.topology. */
#ifndef TONN_EMU_MACHINE_LOAD_H
#define TONN_EMU_MACHINE_LOAD_H

#include "emu/machine/machine.h"
#include "text/lists.h"

/* Checks a value of emu.devices. */
tonn_value_error tonn_emu_check_sizes(tonn_span value);

/* A failure leaves nothing to free. */
tonn_status tonn_emu_machine_load(const tonn_backend_host *host, tonn_emu_machine *out);
void tonn_emu_machine_free(tonn_emu_machine *machine);

#endif
