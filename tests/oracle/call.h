/* One call of a random program. Streams, events and memories are numbered as they are made. */
#ifndef ORACLE_CALL_H
#define ORACLE_CALL_H

#include <tonnage/tonnage.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define LABEL_FORMAT "tensor-%d-label"

enum {
    NONE = -1,
    MOST_CALLS = 2048,
    MOST_SPANS = 3,
    WINDOW_BYTES = 256 /* calls touch only the end of a larger buffer */
};

typedef enum call_kind {
    /* These can race. */
    WRITE,
    READ,
    WRITE_ASYNC,
    READ_ASYNC,
    FILL,
    COPY,
    COPY_2D,
    SUBMIT,
    BUFFER_USE,
    HOST_FREE,
    HOST_FREE_ASYNC,
    /* These cannot. */
    ALLOC,
    ALLOC_WITH,
    FREE,
    HOST_ALLOC,
    DEVICE_STREAM,
    STREAM_CREATE,
    STREAM_DESTROY,
    STREAM_WAIT,
    STREAM_SYNC,
    STREAM_CALL,
    EVENT_RECORD,
    EVENT_DESTROY,
    WAIT_EVENT,
    EVENT_SYNC,
    EVENT_QUERY,
    EVENT_ELAPSED,
    DEVICE_TRIM,
    PEER_ENABLE,
    CALL_KIND_COUNT,
    RACY_CALL_KIND_COUNT = ALLOC
} call_kind;

/* Rows in the window of a buffer or of host memory. */
typedef struct span {
    int memory;
    unsigned access; /* TONN_READS, TONN_WRITES or both */
    size_t offset;
    size_t row_bytes;
    size_t row_count;
    size_t pitch;
} span;

/* Fields that a kind of call does not use are NONE. */
typedef struct call {
    call_kind kind;
    int stream;
    int device;
    int subject; /* the memory or event that it makes, frees or names; or what it waits for */
    int second;  /* the other event or device */
    span spans[MOST_SPANS]; /* of a transfer: the target, then the source */
    size_t span_count;
    size_t bytes; /* to allocate, or in a fill's pattern */
    uint8_t salt; /* what it writes depends on this; a kernel with 0 touches nothing */
    bool dedicated;
    bool done; /* the answer to a query */
    tonn_status status;
} call;

typedef struct byte_set {
    uint64_t bits[WINDOW_BYTES / 64];
} byte_set;

call call_new(call_kind what, int stream, int subject);
const char *call_function(call_kind what);
void call_print(const call *made, int number);

byte_set span_bytes(const span *rows);
bool bytes_overlap(const byte_set *first, const byte_set *second);

#endif
