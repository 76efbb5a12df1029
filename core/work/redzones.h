/* The bytes that the guard watches while one kernel runs, on each side of each range that it
 * writes.
 *
 * Where the range reaches an end of its buffer, the redzone lies in the block's own margin, if it
 * has one. It is filled with a canary before the kernel, and read back after it. Elsewhere it may
 * hold the application's data, so it is only read, before and after. */
#ifndef TONN_WORK_REDZONES_H
#define TONN_WORK_REDZONES_H

#include "work/work.h"

typedef enum tonn_redzone_kind {
    TONN_REDZONE_MARGIN,
    TONN_REDZONE_SAME_BUFFER,
    TONN_REDZONE_NEIGHBOURS /* other blocks, live or free */
} tonn_redzone_kind;

typedef struct tonn_redzone {
    size_t access;  /* the index of the range that it lies beside */
    int64_t offset; /* from the start of that range */
    uint64_t bytes;
    uint64_t range_bytes;
    tonn_block_name buffer_name;
    tonn_redzone_kind kind;
    atomic_bool is_void; /* other work may rightly have changed it */
    unsigned char before[TONN_MARGIN_BYTES];
    unsigned char after[TONN_MARGIN_BYTES];
} tonn_redzone;

/* It lies in pinned memory, so that no driver blocks to read into it. */
typedef struct tonn_redzones {
    tonn_context *context;
    tonn_site site;
    char kernel[128];
    size_t count;
    tonn_redzone items[];
} tonn_redzones;

/* The bytes that a resolved access names, in a form that compares across buffers. */
typedef struct tonn_extent {
    const void *handle; /* NULL if the other two are addresses */
    uint64_t start;
    uint64_t end;
} tonn_extent;

static inline tonn_extent tonn_extent_of_access(const tonn_access *access)
{
    const tonn_driver_location *at = &access->start;
    uint64_t start = at->address ? (uintptr_t)at->address : at->offset;
    return (tonn_extent){at->address ? NULL : at->handle, start, start + access->bytes};
}

/* The most memory that a kernel's redzones need; 0 if it writes nothing. */
size_t tonn_redzones_bytes(const tonn_operation *kernel);
/* Needs the lock, and the kernel's buffers to be held. */
void tonn_redzones_plan(const tonn_operation *kernel, tonn_redzones *out);
/* A host function, for an outcome whose user data is the redzones, once they have been read back.
 * It fails the outcome if one has changed. */
void tonn_redzones_check(void *outcome);

#endif
