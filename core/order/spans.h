/* A treap of disjoint byte ranges (spans), each with the operation that accessed it last. */
#ifndef TONN_ORDER_SPANS_H
#define TONN_ORDER_SPANS_H

#include <stdbool.h>
#include <stddef.h>

#include "util/compiler.h"

/* What a race report says about an operation. All the operation's spans share one record. */
typedef struct tonn_access_record {
    size_t holds;
    uint64_t tick;
    const char *call; /* the public function */
    tonn_site site;
    char label[]; /* "" for none */
} tonn_access_record;

/* Returns a record with one reference, or NULL if host memory ran out. It truncates a long
 * label. */
tonn_access_record *tonn_access_record_create(uint64_t tick, const char *call, tonn_site site,
                                              const char *label);
void tonn_access_record_release(tonn_access_record *record);

typedef struct tonn_span_node {
    uint64_t start;
    uint64_t end;
    uint64_t tick;
    uint64_t latest_tick; /* the latest tick in this subtree */
    uint64_t priority;    /* pseudo-random, and less than its parent's */
    tonn_access_record *record;
    struct tonn_span_node *left;
    struct tonn_span_node *right;
} tonn_span_node;

/* Counters that several trees share. */
typedef struct tonn_span_counts {
    size_t count;
    uint64_t created_count;
    bool has_lost; /* a span was dropped because host memory ran out */
} tonn_span_counts;

/* Replaces the spans in [start, end) with one for `record`, whose tick must be the latest so far.
 * With a NULL record, it only erases the range. */
void tonn_spans_put(tonn_span_node **root, tonn_span_counts *counts, uint64_t start, uint64_t end,
                    tonn_access_record *record);

/* Returns the first span that overlaps [start, end) and is later than `tick`, or NULL. */
const tonn_span_node *tonn_spans_find(const tonn_span_node *root, uint64_t start, uint64_t end,
                                      uint64_t tick);

/* Writes each span's tick to `out`, and returns the end of what it wrote. */
uint64_t *tonn_spans_list_ticks(const tonn_span_node *root, uint64_t *out);

/* Removes the spans whose tick is at most `tick`. */
void tonn_spans_drop(tonn_span_node **root, tonn_span_counts *counts, uint64_t tick);

#endif
