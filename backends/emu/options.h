/* The emulator's options. */
#ifndef TONN_EMU_OPTIONS_H
#define TONN_EMU_OPTIONS_H

#include <tonnage/backend.h>

enum {
    TONN_EMU_OPTION_COUNT = 9
};

extern const tonn_backend_option tonn_emu_options[TONN_EMU_OPTION_COUNT];

enum {
    TONN_EMU_DELAY = 1 << 0,
    TONN_EMU_POISON = 1 << 1,
    TONN_EMU_GUARD = 1 << 2
};

/* The modes that emu.hostile turns on. */
unsigned tonn_emu_hostile_modes(const tonn_backend_host *host);
uint64_t tonn_emu_seed(const tonn_backend_host *host);

#endif
