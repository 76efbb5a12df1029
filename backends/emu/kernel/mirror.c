#include "emu/kernel/mirror.h"

#include "emu/host/backing.h"
#include "util/numbers.h"

#include <stdatomic.h>

/* This covers any 32-bit index into elements of up to 16 bytes. */
#define WIDE_REACH (UINT64_C(1) << 36)

/* Mirrors ask for places in a part of the address space that is usually empty. The places are not a
 * power of two apart, so that an index with a stray high bit lands in none. */
#define FIRST_PLACE (UINT64_C(1) << 45)
#define PLACE_STRIDE (2 * WIDE_REACH + 37 * TONN_GIB + 11 * TONN_MIB)
enum {
    PLACE_COUNT = 251
};

/* Keeps mirrors apart where the host puts them elsewhere, as it does under ThreadSanitizer. */
static uint64_t margin_of(uint64_t bytes)
{
    return tonn_min(bytes, TONN_GIB);
}

bool tonn_emu_mirror_reserve(tonn_emu_mirror *mirror, uint64_t bytes)
{
    static atomic_uint made_count;
    if (bytes <= mirror->bytes)
        return true;
    tonn_emu_mirror_release(mirror);
    bytes = tonn_round_up(bytes, 4 * TONN_MIB);
    uint64_t place = FIRST_PLACE + made_count++ % PLACE_COUNT * PLACE_STRIDE;
    char *block = tonn_emu_block_create_near(place, bytes + 2 * margin_of(bytes));
    if (block)
        *mirror = (tonn_emu_mirror){block + margin_of(bytes), bytes,
                                    (uintptr_t)block == place ? WIDE_REACH : margin_of(bytes)};
    return block != NULL;
}

void tonn_emu_mirror_trim(tonn_emu_mirror *mirror)
{
    if (mirror->bytes > 20 * TONN_MIB)
        tonn_emu_mirror_release(mirror);
}

void tonn_emu_mirror_release(tonn_emu_mirror *mirror)
{
    uint64_t margin = margin_of(mirror->bytes);
    if (mirror->start)
        tonn_emu_block_destroy(mirror->start - margin, mirror->bytes + 2 * margin);
    *mirror = (tonn_emu_mirror){0};
}
