/* The values of emu.hostile and of the emulator's faults. The core checks them and the emulator
 * obeys them, so both compile this. A parser returns NULL, or what is wrong, as in sizes.h. */
#ifndef TONN_CONFIG_EMULATION_H
#define TONN_CONFIG_EMULATION_H

#include "text/text.h"

enum {
    TONN_HOSTILE_DELAY = 1 << 0,
    TONN_HOSTILE_POISON = 1 << 1,
    TONN_HOSTILE_GUARD = 1 << 2
};

/* The bits of one item of emu.hostile: all for "on", and none for any word that is no mode. */
unsigned tonn_hostile_modes(tonn_span item);

/* One item of a list of faults. Devices go by their ordinals in the emulator. */
typedef struct tonn_fault {
    uint64_t device;
    uint64_t operation_count; /* after which it strikes */
    uint64_t peer;
    tonn_span amount; /* for tonn_parse_amount */
} tonn_fault;

typedef const char *tonn_fault_parser(tonn_span item, tonn_fault *out);

const char *tonn_parse_loss(tonn_span item, tonn_fault *out);       /* "1@100" */
const char *tonn_parse_taking(tonn_span item, tonn_fault *out);     /* "0=2GiB@50" */
const char *tonn_parse_corruption(tonn_span item, tonn_fault *out); /* "0>1" */

#endif
