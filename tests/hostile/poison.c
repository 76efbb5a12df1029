/* emu.hostile=poison. test_sanitizer.py has what AddressSanitizer sees of it. */
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hostile/kernels.h"
#include "support/hold.h"
#include "support/pattern.h"

enum {
    FRESH = 0x7FFA,
    FREED = 0x7FFD
};

UNSANITIZED static bool holds(const void *memory, size_t bytes, uint16_t pattern)
{
    const volatile unsigned char *at = memory;
    for (size_t i = 0; i < bytes; i++)
        if (at[i] != ((const unsigned char *)&pattern)[i % 2])
            return false;
    return true;
}

CASE(poison, a_fresh_buffer_is_nans_even_where_it_reuses_a_written_one)
{
    fixture f = open_target("emu.hostile=poison");
    static const size_t sizes[] = {1, 999, 16 * KIB + 1, 3 * MIB + 5};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        case_note("%zu bytes", sizes[i]);
        CHECK_OK(tonn_free(f.stream, new_painted_buffer(f.stream, sizes[i], 1)));
        CHECK(
            holds(read_back(f.stream, new_buffer(f.stream, sizes[i]), sizes[i]), sizes[i], FRESH));
    }
    const unsigned char *fresh = read_back(f.stream, new_dedicated_buffer(f.stream, 8), 8);
    float single;
    double twice;
    memcpy(&single, fresh, sizeof single);
    memcpy(&twice, fresh, sizeof twice);
    CHECK(isnan(single) && isnan(twice));
}

CASE(poison, a_freed_buffer_changes_in_stream_order_and_its_neighbours_do_not)
{
    fixture f = open_target("emu.hostile=poison");
    tonn_buffer before = new_painted_buffer(f.stream, 256, 1);
    tonn_buffer buffer = new_painted_buffer(f.stream, 100 * KIB, 2);
    tonn_buffer after = new_painted_buffer(f.stream, 256, 3);
    const void *stale = buffer_info(f.context, buffer).pointer;
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_free(f.stream, buffer));
    check_pattern(stale, 100 * KIB, 2);
    hold_release(held);
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK(holds(stale, 100 * KIB, FREED));
    check_painted(f.stream, before, 256, 1);
    check_painted(f.stream, after, 256, 3);
}

CASE(poison, what_the_host_writes_to_a_managed_buffer_at_once_stays)
{
    fixture f = open_target("emu.hostile=on");
    hold *held = hold_stream(f.stream);
    const tonn_alloc_options managed = {.struct_size = sizeof managed, .kind = TONN_MEMORY_MANAGED};
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_with(f.stream, 1001, &managed, &buffer));
    void *pointer = buffer_info(f.context, buffer).pointer;
    CHECK(holds(pointer, 1001, FRESH));
    pattern_store(pointer, 1001, 5);
    hold_release(held);
    check_painted(f.stream, buffer, 1001, 5);
}

static uint64_t resident_bytes(void *start, size_t bytes)
{
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE), count = bytes / page_bytes;
    unsigned char *states = case_memory(count);
    CHECK_EQ(mincore(start, bytes, states), 0);
    uint64_t resident = 0;
    for (size_t i = 0; i < count; i++)
        resident += (states[i] & 1U) * page_bytes;
    return resident;
}

CASE(poison, a_device_full_of_buffers_costs_the_host_a_bounded_amount)
{
#ifdef __SANITIZE_THREAD__
    case_skip("ThreadSanitizer would shadow each poisoned byte several times over");
#endif
    enum {
        BUFFERS = 160
    };
    fixture f = open_target("emu.hostile=poison;emu.devices=2x11GiB");
    tonn_buffer buffers[BUFFERS];
    for (size_t i = 0; i < BUFFERS; i++)
        buffers[i] = new_buffer(f.stream, 64 * MIB);
    CHECK_OK(tonn_stream_sync(f.stream));
    uint64_t resident = 0;
    for (size_t i = 0; i < BUFFERS; i++) {
        char *start = buffer_info(f.context, buffers[i]).pointer;
        resident += resident_bytes(start, 64 * MIB);
        size_t depth = i == 0 ? 8 * MIB : 16 * KIB;
        CHECK(holds(start, depth, FRESH) && holds(start + 64 * MIB - depth, depth, FRESH));
    }
    /* Each end of a buffer costs 16 KiB, or one page where those are larger. */
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    size_t end_bytes = page_bytes > 16 * KIB ? page_bytes : 16 * KIB;
    CHECK_AT_MOST(resident, 512 * MIB + 2 * end_bytes * BUFFERS);

    /* Memory that is returned to the host can be used for poisoning again. */
    for (size_t i = 0; i < BUFFERS; i++)
        CHECK_OK(tonn_free(f.stream, buffers[i]));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK(holds(read_back(f.stream, new_buffer(f.stream, 12 * MIB), 12 * MIB), 12 * MIB, FRESH));
}
