#include "emu/hostile/commit_limit.h"

#include "util/numbers.h"

#include <string.h>

/* The index of the first chunk at or past `address`. */
static size_t position_of(const tonn_emu_commit_limit *limit, uint64_t address)
{
    size_t low = 0;
    for (size_t high = limit->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (limit->chunks[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void move_tail(tonn_emu_commit_limit *limit, size_t from, size_t to)
{
    size_t moved = limit->count - from;
    memmove(limit->chunks + to, limit->chunks + from, moved * sizeof limit->chunks[0]);
    limit->count = to + moved;
}

bool tonn_emu_commit_limit_take(tonn_emu_commit_limit *limit, uint64_t address)
{
    uint64_t chunk = tonn_round_down(address, limit->chunk_bytes);
    pthread_mutex_lock(&limit->lock);
    size_t at = position_of(limit, chunk);
    bool is_taken = at < limit->count && limit->chunks[at] == chunk;
    if (!is_taken && limit->count < TONN_EMU_ALLOWED_CHUNKS) {
        move_tail(limit, at, at + 1);
        limit->chunks[at] = chunk;
        is_taken = true;
    }
    pthread_mutex_unlock(&limit->lock);
    return is_taken;
}

void tonn_emu_commit_limit_return(tonn_emu_commit_limit *limit, uint64_t start, uint64_t end)
{
    pthread_mutex_lock(&limit->lock);
    if (start < end)
        move_tail(limit, position_of(limit, end), position_of(limit, start));
    pthread_mutex_unlock(&limit->lock);
}
