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
    bool is_read_only;             /* as its producer or its sender said */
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

/* A block that was sent to another process stays exported until it is freed. */
bool tonn_block_is_exported(const tonn_pool *pool, tonn_ref ref);
bool tonn_block_is_in_graph(const tonn_pool *pool, tonn_ref ref);

/* These need no lock. Creating gives NULL if memory ran out; free the result with `free`. At close,
 * pause before the devices stop, and close afterwards, which gives the imports back. */
struct tonn_exports *tonn_exports_create(void);
void tonn_exports_pause(tonn_context *context);
void tonn_exports_close(tonn_context *context);

/* graphs.c. A block that a call allocates, uses or frees while a lent stream captures a graph stays
 * live until that graph is gone. An older block that is freed must also outlast the stream's work
 * from before the capture, which can be fenced only once the capture has ended. */

/* What one stream keeps of its captures. Zero is nothing. */
typedef struct tonn_stream_graphs {
    struct tonn_graph_item *unfenced;  /* those frees, until their capture is seen to have ended */
    struct tonn_graph_item *unwatched; /* the graphs whose end the driver cannot tell */
    /* Its number as a branch of graphs, from its first capture on. Its slot will not do, since that
     * may pass to another stream of the same capture. */
    uint64_t branch;
} tonn_stream_graphs;

/* A call on a stream that is capturing. */
typedef struct tonn_capture {
    uint64_t id; /* as the backend gave it; 0 if the stream is not capturing */
    tonn_stream_graphs *stream;
    tonn_timeline *timeline;
} tonn_capture;

/* A live block that the capture may reuse for the request, or 0. Adopt it straight away. */
tonn_ref tonn_capture_reuse(const tonn_capture *capture, tonn_pool *pool,
                            const tonn_pool_request *request);
/* These give a new block to the graph, and record its use of any block. False if memory ran out,
 * which it cannot for a block that is being reused. */
bool tonn_capture_adopt(const tonn_capture *capture, tonn_pool *pool, tonn_ref ref);
bool tonn_capture_use(const tonn_capture *capture, tonn_pool *pool, tonn_ref ref);
/* Ends a block's handle. */
tonn_status tonn_capture_free(const tonn_capture *capture, tonn_pool *pool, tonn_ref ref);

/* These may release the lock. */
void tonn_graphs_after_capture(tonn_stream_graphs *graphs, tonn_device *device,
                               tonn_timeline *timeline);
/* An unwatched graph counts as gone once the loans of all its streams have ended. */
void tonn_graphs_after_loan(tonn_stream_graphs *graphs);
/* Frees what the graphs that have gone were keeping. */
void tonn_graphs_collect(tonn_device *device);
/* The driver reports a graph's end from its own thread, a moment after the application has
 * destroyed it. So a call that a graph is in the way of loops on this before it refuses. It sleeps
 * briefly and collects, and returns false once the moment has passed. Start `until_us` at 0. */
bool tonn_graphs_await(tonn_device *device, uint64_t *until_us);

/* At close, with no lock: drop what each stream keeps, and then close the device's mailbox. */
void tonn_graphs_drop(tonn_stream_graphs *graphs);
void tonn_graph_mailbox_close(tonn_device *device);

#endif
