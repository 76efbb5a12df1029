/* Blocks that outlive their handles: those that a captured graph may use, and those that another
 * library shares. Everything here needs the device's lock, unless it says otherwise. */
#ifndef TONN_LIFETIME_LIFETIME_H
#define TONN_LIFETIME_LIFETIME_H

#include "device/device.h"

/* exports.c. An export keeps its block live past the free of the handle, and the context's memory
 * past its close. An import goes back to its producer once its handle, its exports and its queued
 * uses have all ended. */

typedef struct tonn_producer {
    void (*release)(void *argument); /* runs with no lock held */
    void *argument;
    bool is_read_only;
} tonn_producer;

typedef struct tonn_export {
    struct tonn_share *share;
    const tonn_timeline *timeline; /* where the consumer may leave work pending, or NULL */
    bool is_read_only;             /* as its producer said */
} tonn_export;

/* Makes a wrapped block an import. False if memory ran out. */
bool tonn_share_import(tonn_pool *pool, tonn_ref ref, tonn_producer producer);
/* `timeline` may be NULL. */
tonn_status tonn_share_export(tonn_pool *pool, tonn_ref ref, tonn_timeline *timeline,
                              tonn_export *out);
/* Takes locks itself. It is safe on any thread, even while the context closes. */
void tonn_share_end_export(const tonn_export *export);

/* Ends a block's handle, and returns the block to its pool unless it is exported. If that ends an
 * import, the caller must give `owed` back to its producer. May release the lock. */
tonn_status tonn_free_block(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref,
                            tonn_producer *owed);
/* The same for a block whose handle ended earlier. There is nobody to tell of a failure, so the
 * block then stays until the close. */
void tonn_free_block_late(tonn_pool *pool, tonn_ref ref);

/* These need no lock. Creating gives NULL if memory ran out; free the result with `free`. At close,
 * pause before the devices stop, and close afterwards, which gives the imports back. */
struct tonn_exports *tonn_exports_create(void);
void tonn_exports_pause(tonn_context *context);
void tonn_exports_close(tonn_context *context);

/* graph_frees.c. A block that is freed while a lent stream captures a graph stays live until the
 * graph is gone. It must also outlast the stream's work from before the capture, which can be
 * fenced only once the capture has ended. */

/* Those of one stream. Zero is none. */
typedef struct tonn_graph_frees {
    struct tonn_graph_free *unfenced;  /* their capture has not been seen to end */
    struct tonn_graph_free *unwatched; /* the driver cannot tell when their graph goes */
} tonn_graph_frees;

tonn_status tonn_graph_frees_add(tonn_graph_frees *frees, tonn_timeline *timeline, tonn_pool *pool,
                                 tonn_ref ref);

/* These three may release the lock. */
void tonn_graph_frees_after_capture(tonn_graph_frees *frees, tonn_device *device,
                                    tonn_timeline *timeline);
/* Frees the unwatched ones, which last as long as the stream is lent. */
void tonn_graph_frees_after_loan(tonn_graph_frees *frees);
/* Frees the blocks whose graphs have gone. */
void tonn_graph_frees_collect(tonn_device *device);

/* At close, with no lock: drop those of each stream, and then close the device's mailbox. */
void tonn_graph_frees_drop(tonn_graph_frees *frees);
void tonn_graph_mailbox_close(tonn_device *device);

#endif
