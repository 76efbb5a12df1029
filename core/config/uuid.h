/* A device's UUID, as the vendors' tools print it and as people shorten it. */
#ifndef TONN_CONFIG_UUID_H
#define TONN_CONFIG_UUID_H

#include "text/text.h"

enum {
    TONN_UUID_DIGITS = 32
};

/* Lower-case hexadecimal digits, with no dashes. */
typedef struct tonn_typed_uuid {
    char start[TONN_UUID_DIGITS + 1]; /* a whole UUID or a prefix, in any tool's spelling */
    bool is_amd_smi;                  /* it may be in amd-smi's spelling */
    bool is_partition;                /* if so, it names a partition of a card */
} tonn_typed_uuid;

bool tonn_uuid_parse(tonn_span text, tonn_typed_uuid *out);

/* `uuid` is as in tonn_device_info, and may be NULL. */
bool tonn_uuid_matches(const tonn_typed_uuid *typed, const char *uuid);

/* What to add to the message that `text` matches no device: "" or "; " and what to type instead. */
const char *tonn_uuid_advice(tonn_span text);

#define TONN_NAME_IT_OTHERWISE "give its PCI address or a name such as hip:0"

#endif
