/* Finds a CPU kernel that changes a range which it has declared as only read. */
#include "util/hash.h"
#include "util/numbers.h"
#include "work/internal.h"

enum {
    /* An emulated device may be far larger than its host, so only a range's ends are compared. */
    DEPTH_BYTES = 8 << 20
};

/* Leaves out the bytes that another use may write. */
static uint64_t hash_between(const tonn_launch *launch, const uint64_t *modes, uint64_t hash,
                             uint64_t at, uint64_t end)
{
    while (at < end) {
        uint64_t next_written = end, past_written = at;
        for (size_t i = 0; i < launch->view_count; i++) {
            const uint64_t start = (uintptr_t)launch->views[i].pointer;
            if (!(modes[i] & TONN_WRITES))
                continue;
            if (start > at)
                next_written = tonn_min(next_written, start);
            else
                past_written = tonn_max(past_written, start + launch->views[i].bytes);
        }
        if (past_written == at)
            hash = tonn_hash_bytes(hash, (const void *)(uintptr_t)at, next_written - at);
        at = past_written == at ? next_written : past_written;
    }
    return hash;
}

uint64_t tonn_input_hash(const tonn_launch *launch, const uint64_t *modes, size_t use)
{
    if (modes[use] != TONN_READS)
        return 0;
    const uint64_t start = (uintptr_t)launch->views[use].pointer, bytes = launch->views[use].bytes;
    const uint64_t head = tonn_min(bytes, DEPTH_BYTES), tail = tonn_min(bytes - head, DEPTH_BYTES);
    return hash_between(launch, modes, hash_between(launch, modes, 0, start, start + head),
                        start + bytes - tail, start + bytes);
}

bool tonn_input_is_fixed(tonn_context *context, tonn_buffer buffer, const char *caller)
{
    tonn_buffer_info info = {0};
    return buffer.id && tonn_buffer_inspect(context, buffer, caller, &info) == TONN_OK &&
           info.kind != TONN_MEMORY_MANAGED && !info.wrapped && !info.shareable && !info.received;
}
