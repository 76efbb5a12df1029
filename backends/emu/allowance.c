/* A cap on the host memory that is committed for the emulator's own ends. */
#include "allowance.h"

#include "util/numbers.h"

#include <string.h>

/* The index of the first chunk at or past `address`. */
static size_t position_of(const tonn_emu_allowance *allowance, uint64_t address)
{
    size_t low = 0;
    for (size_t high = allowance->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (allowance->chunks[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void move_tail(tonn_emu_allowance *allowance, size_t from, size_t to)
{
    size_t moved = allowance->count - from;
    memmove(allowance->chunks + to, allowance->chunks + from, moved * sizeof allowance->chunks[0]);
    allowance->count = to + moved;
}

bool tonn_emu_allowance_take(tonn_emu_allowance *allowance, uint64_t address)
{
    uint64_t chunk = tonn_round_down(address, allowance->chunk_bytes);
    pthread_mutex_lock(&allowance->lock);
    size_t at = position_of(allowance, chunk);
    bool is_taken = at < allowance->count && allowance->chunks[at] == chunk;
    if (!is_taken && allowance->count < TONN_EMU_ALLOWED_CHUNKS) {
        move_tail(allowance, at, at + 1);
        allowance->chunks[at] = chunk;
        is_taken = true;
    }
    pthread_mutex_unlock(&allowance->lock);
    return is_taken;
}

void tonn_emu_allowance_return(tonn_emu_allowance *allowance, uint64_t start, uint64_t end)
{
    pthread_mutex_lock(&allowance->lock);
    if (start < end)
        move_tail(allowance, position_of(allowance, end), position_of(allowance, start));
    pthread_mutex_unlock(&allowance->lock);
}
