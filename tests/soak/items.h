/* The life of one item: allocated, perhaps written, and then compared before it is freed. */
#ifndef SOAK_ITEMS_H
#define SOAK_ITEMS_H

#include "soak.h"

/* False if `status` is a budget's refusal, which it counts. Any other failure ends the run. */
bool was_granted(worker *self, tonn_status status);

/* False if it was refused. `options` may be NULL. */
bool item_make(worker *self, item *made, size_t home, size_t bytes,
               const tonn_alloc_options *options);

void item_fill(worker *self, item *target);
void item_upload(worker *self, item *target);

/* `target` has room for the window of `source`. */
void item_copy(worker *self, item *target, const item *source);

/* Frees it on any of the thread's streams. An empty place is fine. */
void item_drop(worker *self, item *dropped, size_t stream);

#endif
