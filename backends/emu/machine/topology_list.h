/* amd-smi topology as a list of keys and values: its --json, and its text up to ROCm 6.0. */
#ifndef TONN_EMU_MACHINE_TOPOLOGY_LIST_H
#define TONN_EMU_MACHINE_TOPOLOGY_LIST_H

#include "emu/machine/topology_tables.h"

/* Reads the whole file, and passes over everything else in it. */
tonn_status tonn_emu_topology_read_lists(tonn_emu_tables *tables);

#endif
