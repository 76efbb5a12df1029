/* Buffers shared with other libraries. An export keeps its block live past the free of the handle,
 * and the context's memory past its close. An import goes back to its producer once its handle,
 * its exports and its queued uses have all ended. */
#ifndef TONN_RUNTIME_SHARE_H
#define TONN_RUNTIME_SHARE_H

#include "runtime/objects.h"

typedef struct tonn_producer {
    void (*release)(void *argument); /* runs with no lock held */
    void *argument;
    bool is_read_only;
} tonn_producer;

typedef struct tonn_export {
    struct tonn_share *share;
    const tonn_stream *stream; /* where the consumer may leave work pending, or NULL */
    bool is_read_only;         /* as its producer said */
} tonn_export;

/* These take locks themselves. An import is wrapped memory, of nonzero size; an export's buffer is
 * of the stream's device. Ending one is safe on any thread, even while the context closes. */
tonn_status tonn_share_import(tonn_device *device, void *memory, size_t offset, size_t bytes,
                              tonn_producer producer, tonn_site site, tonn_buffer *out);
tonn_status tonn_share_export(tonn_stream *stream, tonn_buffer buffer, bool on_stream,
                              const char *caller, tonn_export *out);
void tonn_share_end_export(const tonn_export *export);

/* As tonn_pool_free, for a block that may be shared. If that ends an import, the first gives it
 * back to its producer, and the second sets `owed` for the caller to. */
tonn_status tonn_share_free(tonn_device *device, tonn_stream_cache *cache, tonn_ref ref);
tonn_status tonn_share_free_block(tonn_device *device, tonn_stream_cache *cache, tonn_ref ref,
                                  tonn_producer *owed);

/* After the free of a block whose handle had already ended. If that failed there is nobody to tell,
 * so the last error becomes `earlier` again, and the block stays where it is until the close. */
void tonn_share_keep_unless_freed(tonn_device *device, tonn_ref ref, tonn_status status,
                                  const tonn_error_message *earlier);

/* At close, before and after the devices stop. The second gives the imports back. */
void tonn_shares_pause(tonn_context *context);
void tonn_shares_close(tonn_context *context);

#endif
