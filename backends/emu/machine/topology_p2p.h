/* The tables of nvidia-smi topo -p2p look alike, whether they say who can read and write, or where
 * there is NVLink, PCIe or atomics. Only the commands above them tell which is which. */
#ifndef TONN_EMU_MACHINE_TOPOLOGY_P2P_H
#define TONN_EMU_MACHINE_TOPOLOGY_P2P_H

#include "emu/machine/paste.h"
#include "emu/machine/topology_tables.h"

enum {
    TONN_EMU_MOST_COMMANDS = 8
};

/* Consecutive commands match the tables that follow, in order. If there are fewer tables, the first
 * commands have no output. So tables are held here until their number is known. */
typedef struct {
    tonn_emu_tables *tables;
    size_t command_count;
    bool asks_of_access[TONN_EMU_MOST_COMMANDS];
    size_t held_count;
    struct tonn_emu_held_table *held[TONN_EMU_MOST_COMMANDS];
} tonn_emu_p2p;

/* `after` is the place after a -p2p. */
tonn_status tonn_emu_p2p_add_command(tonn_emu_p2p *p2p, tonn_emu_paste after);
/* With no command above it, a table is one of access. */
tonn_status tonn_emu_p2p_add_table(tonn_emu_p2p *p2p, const tonn_emu_heading *columns,
                                   const uint8_t *values);
/* Passes the held tables on to `tables`, unless `status` is a failure, and frees them. */
tonn_status tonn_emu_p2p_flush(tonn_emu_p2p *p2p, tonn_status status);

#endif
