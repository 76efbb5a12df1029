/* A script of one lap, while it is being written. */
#ifndef BENCH_DRAFT_H
#define BENCH_DRAFT_H

#include "script.h"

/* A zeroed draft is empty. */
typedef struct draft {
    script made;
    size_t step_count;
    size_t capacity;
} draft;

void draft_add(draft *self, step next);
void draft_add_on_stream(draft *self, step_kind kind, size_t stream);

/* Marks the steps so far as the setup. Later steps form the lap. */
void draft_end_setup(draft *self);
script draft_finish(draft *self, size_t warm_cycles);

#endif
