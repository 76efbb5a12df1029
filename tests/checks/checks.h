/* What the cases here share. */
#ifndef TESTS_CHECKS_CHECKS_H
#define TESTS_CHECKS_CHECKS_H

#include "watching/listener.h"

enum {
    FRESH = 0x7FFA,
    FREED = 0x7FFD,
    STORED = 0x11
};

/* Stands for a kernel: through the driver, it stores STORED at `offset` from a view's start, inside
 * the view or not. Returns the driver's error. Each test program defines it for its driver. */
int store_natively(void *native_stream, const tonn_view *view, int64_t offset, size_t bytes);
/* Waits for the stream, and reads memory that may be no buffer's. */
void read_natively(void *native_stream, const tonn_buffer_info *where, void *out, size_t bytes);

/* Submits that as the kernel "scribble". */
tonn_status submit_store(tonn_stream *stream, tonn_use use, int64_t offset, size_t bytes);

/* Checks that the log has exactly one entry, a notice with those words. */
static inline void check_only_notice(const listener *log, const char *words)
{
    CHECK_EQ(log->count, 1);
    CHECK_EQ(log->entries[0].kind, TONN_LOG_NOTICE);
    CHECK_CONTAINS(log->entries[0].text, words);
}

#endif
