#include "call.h"

#include <stdio.h>

static const struct {
    const char *function;
    const char *subject;
} call_kinds[CALL_KIND_COUNT] = {
    [WRITE] = {"tonn_write", ""},
    [READ] = {"tonn_read", ""},
    [WRITE_ASYNC] = {"tonn_write_async", ""},
    [READ_ASYNC] = {"tonn_read_async", ""},
    [FILL] = {"tonn_fill", ""},
    [COPY] = {"tonn_copy", ""},
    [COPY_2D] = {"tonn_copy_2d", ""},
    [SUBMIT] = {"tonn_submit", ""},
    [BUFFER_USE] = {"tonn_buffer_use", "memory"},
    [HOST_FREE] = {"tonn_host_free", "memory"},
    [HOST_FREE_ASYNC] = {"tonn_host_free_async", "memory"},
    [ALLOC] = {"tonn_alloc", "memory"},
    [ALLOC_WITH] = {"tonn_alloc_with", "memory"},
    [FREE] = {"tonn_free", "memory"},
    [HOST_ALLOC] = {"tonn_host_alloc", "memory"},
    [DEVICE_STREAM] = {"tonn_device_stream", ""},
    [STREAM_CREATE] = {"tonn_stream_create", ""},
    [STREAM_DESTROY] = {"tonn_stream_destroy", ""},
    [STREAM_WAIT] = {"tonn_stream_wait", "for stream"},
    [STREAM_SYNC] = {"tonn_stream_sync", ""},
    [STREAM_CALL] = {"tonn_stream_call", ""},
    [EVENT_RECORD] = {"tonn_event_record", "event"},
    [EVENT_DESTROY] = {"tonn_event_destroy", "event"},
    [WAIT_EVENT] = {"tonn_stream_wait_event", "for event"},
    [EVENT_SYNC] = {"tonn_event_sync", "event"},
    [EVENT_QUERY] = {"tonn_event_query", "event"},
    [EVENT_ELAPSED] = {"tonn_event_elapsed_ms", "event"},
    [DEVICE_TRIM] = {"tonn_device_trim", ""},
    [PEER_ENABLE] = {"tonn_peer_enable", ""},
};

call call_new(call_kind what, int stream, int subject)
{
    return (call){
        .kind = what, .stream = stream, .device = NONE, .subject = subject, .second = NONE};
}

const char *call_function(call_kind what)
{
    return call_kinds[what].function;
}

static void print_number(const char *name, int number)
{
    if (number != NONE)
        printf(", %s %d", name, number);
}

void call_print(const call *made, int number)
{
    static const char *const accesses[] = {"", "reads", "writes", "updates"};
    printf("%4d: %s", number, call_function(made->kind));
    print_number("stream", made->stream);
    print_number(call_kinds[made->kind].subject, made->subject);
    print_number("device", made->device);
    print_number("and", made->second);
    if (made->bytes)
        printf(", %zu bytes%s", made->bytes, made->dedicated ? ", dedicated" : "");
    for (const span *rows = made->spans; rows < made->spans + made->span_count; rows++) {
        printf(", %s memory %d at %zu for %zu", accesses[rows->access], rows->memory, rows->offset,
               rows->row_bytes);
        if (made->kind == COPY_2D)
            printf(" x %zu rows %zu apart", rows->row_count, rows->pitch);
    }
    printf(": %s%s\n", tonn_status_name(made->status), made->done ? ", done" : "");
}

byte_set span_bytes(const span *rows)
{
    byte_set set = {{0}};
    for (size_t row = 0; row < rows->row_count; row++) {
        for (size_t i = 0; i < rows->row_bytes; i++) {
            size_t byte = rows->offset + row * rows->pitch + i;
            set.bits[byte / 64] |= (uint64_t)1 << (byte % 64);
        }
    }
    return set;
}

bool bytes_overlap(const byte_set *first, const byte_set *second)
{
    for (size_t i = 0; i < COUNT(first->bits); i++)
        if (first->bits[i] & second->bits[i])
            return true;
    return false;
}
