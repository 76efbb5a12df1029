/* Small buffers that are kept do not pin the space of the larger ones that came and went. */
#include "defaults/defaults.h"

typedef struct mix {
    size_t passing_bytes;
    size_t kept_bytes;
} mix;

static const mix mixes[] = {{3 * MIB, 4 * KIB},    {MIB, 256},      {64 * KIB, 256},
                            {6 * MIB, 100 * KIB},  {48 * MIB, MIB}, {700 * MIB, 16 * KIB},
                            {1500 * KIB, 20 * KIB}};

/* Checks that the pool can release the rest, and that one buffer can take most of the device. */
static void check_nothing_is_pinned(const fixture *f)
{
    tonn_buffer large = new_buffer(f->stream, f->info.total_bytes / 8 * 7);
    CHECK_OK(tonn_free(f->stream, large));
    CHECK_OK(tonn_device_trim(f->device, 0));
    tonn_stats stats = stats_of(f->device);
    CHECK_AT_MOST(stats.reserved_bytes, 2 * stats.live_bytes + 128 * MIB);
}

static tonn_buffer *new_buffers(const fixture *f, mix sizes, size_t count, bool interleaves)
{
    case_note("%zu of %zu bytes, keeping %zu", count, sizes.passing_bytes, sizes.kept_bytes);
    tonn_buffer *buffers = case_memory(count * sizeof *buffers);
    for (size_t i = 0; i < count; i++) {
        buffers[i] = new_buffer(f->stream, sizes.passing_bytes);
        if (interleaves)
            new_buffer(f->stream, sizes.kept_bytes);
    }
    return buffers;
}

static size_t count_to_fill_most(const fixture *f, mix sizes)
{
    enum {
        MOST_BUFFERS = 16000
    };
    size_t count = f->info.total_bytes / 4 * 3 / sizes.passing_bytes;
    return count < MOST_BUFFERS ? count : MOST_BUFFERS;
}

CASE(small_buffers, allocated_between_large_ones_pin_none_of_their_space)
{
    for (const mix *sizes = mixes; sizes < mixes + COUNT(mixes); sizes++) {
        fixture f = open_large("");
        size_t count = count_to_fill_most(&f, *sizes);
        tonn_buffer *buffers = new_buffers(&f, *sizes, count, true);
        for (size_t i = 0; i < count; i++)
            CHECK_OK(tonn_free(f.stream, buffers[i]));
        check_nothing_is_pinned(&f);
    }
}

CASE(small_buffers, allocated_as_large_ones_are_freed_pin_none_of_their_space)
{
    for (const mix *sizes = mixes; sizes < mixes + COUNT(mixes); sizes++) {
        fixture f = open_large("");
        size_t count = count_to_fill_most(&f, *sizes);
        tonn_buffer *buffers = new_buffers(&f, *sizes, count, false);
        for (size_t i = 0; i < count; i++) {
            CHECK_OK(tonn_free(f.stream, buffers[i * 7919 % count]));
            new_buffer(f.stream, sizes->kept_bytes);
        }
        check_nothing_is_pinned(&f);
    }
}

CASE(small_buffers, pinned_ones_do_not_keep_large_staging_memory)
{
    fixture f = open_large("");
    void *staging[64];
    for (size_t i = 0; i < COUNT(staging); i++) {
        staging[i] = new_host_memory(f.device, 3 * MIB);
        new_host_memory(f.device, 256);
    }
    for (size_t i = 0; i < COUNT(staging); i++)
        CHECK_OK(tonn_host_free(f.device, staging[i]));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_AT_MOST(stats_of(f.device).host_reserved_bytes, 16 * MIB);
}

CASE(small_buffers, do_not_pin_the_slab_that_replaced_outgrown_ones)
{
    fixture f = open_large(DISTANT_DECAY);
    for (size_t round = 0; round < 6; round++) {
        tonn_buffer buffer = {0};
        for (size_t bytes = 50 * MIB; bytes < 1800 * MIB; bytes += bytes / 9) {
            tonn_buffer longer = new_buffer(f.stream, bytes);
            CHECK_OK(tonn_free(f.stream, buffer));
            buffer = longer;
        }
        CHECK_OK(tonn_free(f.stream, buffer));
        CHECK_OK(tonn_stream_sync(f.stream));
    }
    new_buffer(f.stream, 3 * MIB);
    check_nothing_is_pinned(&f);
}

CASE(small_buffers, fill_reserved_memory_to_the_last_byte)
{
    fixture f = open_small("pool.reserve=24MiB");
    uint64_t calls = driver_calls(f.device);
    new_buffer(f.stream, 18 * MIB);
    for (size_t i = 0; i < 64; i++)
        new_buffer(f.stream, 96 * KIB);
    CHECK_EQ(driver_calls(f.device), calls);
}
