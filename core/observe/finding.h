/* What the checker has found, copied out from under its lock, and the message for it. */
#ifndef TONN_OBSERVE_FINDING_H
#define TONN_OBSERVE_FINDING_H

#include <tonnage/status.h>

#include "order/shadow.h"

struct tonn_log;

typedef struct tonn_site_text {
    char text[144];
} tonn_site_text;

typedef enum tonn_finding_kind {
    TONN_FOUND_NOTHING,
    TONN_FOUND_CONFLICT,
    TONN_FOUND_EARLY_USE,    /* not ordered after the allocation */
    TONN_FOUND_EARLY_FREE,   /* of pinned memory */
    TONN_FOUND_CHANGED_HOST, /* before the transfer that reads it was waited for */
    TONN_FOUND_UNSAFE_REUSE  /* by the pool */
} tonn_finding_kind;

typedef struct tonn_race_side {
    const char *call;
    char label[64];
    tonn_site site;
    tonn_actor_name stream;
    bool writes;
    bool frees;
} tonn_race_side;

typedef struct tonn_finding {
    tonn_finding_kind kind;
    bool is_on_host; /* then the range is of addresses, and there is no buffer */
    char buffer_label[64];
    tonn_site buffer_site;
    uint64_t buffer_bytes;
    uint64_t start;
    uint64_t end;
    tonn_race_side earlier;
    tonn_race_side later;
} tonn_finding;

void tonn_label_shorten(char out[64], const char *label);
tonn_race_side tonn_race_side_of(const tonn_actor *actor, const tonn_access_record *record,
                                 bool writes);
void tonn_finding_take_conflict(tonn_finding *finding, tonn_finding_kind kind,
                                const tonn_conflict *conflict);

/* If something was found, sets the last error, logs it, and returns TONN_RACE. Hold no lock. */
tonn_status tonn_finding_report(const tonn_finding *finding, struct tonn_log *log);

/* "buffer \"halo\"", or "the buffer allocated at main (a.c:9)". */
typedef struct tonn_phrase {
    char text[240];
} tonn_phrase;

tonn_phrase tonn_name_buffer(struct tonn_log *log, const char *label, tonn_site site);

#endif
