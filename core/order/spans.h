/* Disjoint byte ranges, each with the operation that touched it last, in a treap. Pure logic. */
#ifndef TONN_ORDER_SPANS_H
#define TONN_ORDER_SPANS_H

#include <stdbool.h>
#include <stddef.h>

#include "util/compiler.h"

/* An operation, as a report names it. Its spans share it. */
typedef struct tonn_access_record {
    size_t holds;
    uint64_t tick;
    const char *call; /* the public function */
    tonn_site site;
    char label[]; /* "" for none */
} tonn_access_record;

/* With one hold; NULL if memory ran out. A long label is cut. */
tonn_access_record *tonn_access_record_create(uint64_t tick, const char *call, tonn_site site,
                                              const char *label);
void tonn_access_record_release(tonn_access_record *record);

typedef struct tonn_span_node {
    uint64_t start;
    uint64_t end;
    uint64_t tick;
    uint64_t latest_tick; /* in its subtree */
    uint64_t rank;        /* random, and below its parent's */
    tonn_access_record *record;
    struct tonn_span_node *left;
    struct tonn_span_node *right;
} tonn_span_node;

/* What any number of trees share. */
typedef struct tonn_span_census {
    size_t count;
    uint64_t made_count;
    bool has_lost; /* a span, for lack of memory */
} tonn_span_census;

/* The access record is the latest yet, and replaces what lay in [start, end). NULL only erases
 * that. */
void tonn_spans_put(tonn_span_node **root, tonn_span_census *census, uint64_t start, uint64_t end,
                    tonn_access_record *record);

/* The first span that meets [start, end) and is later than `tick`, or NULL. */
const tonn_span_node *tonn_spans_find(const tonn_span_node *root, uint64_t start, uint64_t end,
                                      uint64_t tick);

/* Writes each span's tick, and returns the place after the last. */
uint64_t *tonn_spans_list_ticks(const tonn_span_node *root, uint64_t *out);

/* Drops those up to `tick`. */
void tonn_spans_drop(tonn_span_node **root, tonn_span_census *census, uint64_t tick);

#endif
