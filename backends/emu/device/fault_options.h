/* Parses emu.lose_device, emu.take_memory and emu.corrupt_link. */
#ifndef TONN_EMU_DEVICE_FAULT_OPTIONS_H
#define TONN_EMU_DEVICE_FAULT_OPTIONS_H

#include "text/lists.h"

/* One item of such a list. Devices are ordinals in the emulator. */
typedef struct {
    uint64_t device;
    uint64_t operation_count; /* after which the fault takes effect */
    uint64_t peer;
    tonn_span amount; /* for tonn_parse_amount */
} tonn_emu_fault_item;

/* Each returns NULL, or the reason why the item is invalid. */
const char *tonn_emu_parse_lose_device(tonn_span item, tonn_emu_fault_item *out);  /* "1@100" */
const char *tonn_emu_parse_take_memory(tonn_span item, tonn_emu_fault_item *out);  /* "0=2GiB@50" */
const char *tonn_emu_parse_corrupt_link(tonn_span item, tonn_emu_fault_item *out); /* "0>1" */

tonn_value_error tonn_emu_check_lose_device(tonn_span list);
tonn_value_error tonn_emu_check_take_memory(tonn_span list);
tonn_value_error tonn_emu_check_corrupt_link(tonn_span list);

#endif
