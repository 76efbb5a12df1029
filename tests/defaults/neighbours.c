/* Other users of the card in the same process: a library with its own cudaMalloc, and a second
 * context. */
#include "defaults/defaults.h"
#include "support/hold.h"
#include "vendors/vendor.h"

#define MOST (10 * GIB) /* of the device's 16 */

/* A sync does not wait for a slow release, and on a loaded machine any release can be slow. If it
 * was quick, the memory must be free when the sync returns. */
static void sync_for_others(const fixture *f)
{
    enum {
        PROMPT_MS = 50
    };
    uint64_t start = clock_ms();
    CHECK_OK(tonn_stream_sync(f->stream));
    if (clock_ms() - start > PROMPT_MS)
        await_reserved(f->device, 2 * GIB);
}

GPU_CASE(neighbours, another_library_can_allocate_after_a_one_off_peak_and_a_sync)
{
    static const size_t sizes[] = {MOST, 100 * MIB, MIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        case_note("a peak of buffers of %zu bytes", sizes[i]);
        fixture f = open_first(DISTANT_DECAY);
        new_buffer(f.stream, 300 * MIB);
        size_t count = MOST / sizes[i];
        tonn_buffer *buffers = case_memory(count * sizeof *buffers);
        for (size_t n = 0; n < count; n++)
            buffers[n] = new_buffer(f.stream, sizes[i]);
        touch(f.stream, buffers[0]);
        for (size_t n = 0; n < count; n++)
            CHECK_OK(tonn_free(f.stream, buffers[n]));
        sync_for_others(&f);
        GPU_OK(GPU(Free)(app_memory(MOST)));
    }
}

GPU_CASE(neighbours, peak_on_a_lent_stream_goes_back_at_its_sync)
{
    for (uint32_t flags = 0; flags <= TONN_LEND_STEADY; flags++) {
        case_note("flags %u", flags);
        fixture f = open_first(DISTANT_DECAY);
        f.stream = lend(f.device, app_stream(), flags);
        use_scratch(f.stream, MOST);
        sync_for_others(&f);
        GPU_OK(GPU(Free)(app_memory(MOST)));
    }
}

GPU_CASE(neighbours, another_library_can_allocate_once_a_loops_cache_has_decayed)
{
    fixture f = open_first(QUICK_DECAY);
    for (size_t step = 0; step < 4; step++) {
        use_scratch(f.stream, MOST);
        CHECK_OK(tonn_stream_sync(f.stream));
    }
    for (uint64_t end = deadline(); machine_device(0).free_bytes < MOST;)
        pause_until(end, "the driver to get the cache back");
    app_memory(MOST);
}

/* Opens a context whose cache fills most of the device, and which only a trim would release. */
static fixture open_full_cache(const char *options)
{
    fixture f = open_first(case_format("pool.decay=off;%s", options));
    CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, MOST)));
    return f;
}

GPU_CASE(neighbours, contexts_trim_each_other_before_they_refuse)
{
    fixture f[] = {open_full_cache("pool.remap=off"), open_first(DISTANT_DECAY)};
    tonn_buffer kept = new_painted_buffer(f[0].stream, KIB, 1);
    for (size_t turn = 1; turn <= 6; turn++) {
        case_note("turn %zu", turn);
        tonn_stream *stream = f[turn % 2].stream;
        CHECK_OK(tonn_free(stream, new_buffer_of(stream, MOST, turn == 5 ? DEDICATED : POOLED)));
    }
    CHECK_OK(tonn_device_reserve(f[1].device, MOST));
    check_painted(f[0].stream, kept, KIB, 1);
}

GPU_CASE(neighbours, context_waits_for_anothers_pending_frees_before_it_refuses)
{
    fixture full_cache = open_full_cache(""), f = open_first("");
    hold *held = hold_stream(full_cache.stream);
    use_scratch(full_cache.stream, MOST);
    hold_release_soon(held);
    new_buffer(f.stream, MOST);
    CHECK(hold_has_ended(held));
}

GPU_CASE(neighbours, context_does_not_wait_for_pending_frees_that_could_not_help)
{
    fixture owner = open_first(""), f = open_first("");
    tonn_buffer buffer;
    new_buffer(owner.stream, MOST);
    hold *held = hold_stream(owner.stream);
    use_scratch(owner.stream, 4 * KIB);
    CHECK_FAILS(tonn_alloc(f.stream, MOST, &buffer), TONN_OUT_OF_MEMORY);
    hold_release(held);
}

GPU_CASE(neighbours, context_is_refused_what_another_has_live)
{
    fixture owner = open_first(""), f = open_first("");
    tonn_buffer kept = new_painted_buffer(owner.stream, MOST, 1), buffer;
    CHECK_FAILS(tonn_alloc(f.stream, MOST, &buffer), TONN_OUT_OF_MEMORY);
    CHECK_SAYS("10 GiB");
    check_painted(owner.stream, kept, KIB, 1);
}

GPU_CASE(neighbours, context_keeps_its_cache_while_another_has_room_or_lacks_it_elsewhere)
{
    fixture full_cache = open_full_cache(""), f = open_first("");
    tonn_buffer buffer;
    new_buffer(f.stream, 4 * GIB);
    GPU_OK(GPU(SetDevice)(1));
    app_memory(400 * MIB);
    CHECK_FAILS(tonn_alloc(default_stream(second_device(&f)), 400 * MIB, &buffer),
                TONN_OUT_OF_MEMORY);
    CHECK_AT_LEAST(reserved_bytes(full_cache.device), MOST);
}

GPU_CASE(neighbours, contexts_trim_each_others_pinned_memory)
{
    case_variable("STANDIN_HOST", "256MiB");
    fixture full_cache = open_first("pool.decay=off"), f = open_first("");
    CHECK_OK(tonn_host_free(full_cache.device, new_host_memory(full_cache.device, 200 * MIB)));
    new_host_memory(f.device, 200 * MIB);
    CHECK_EQ(stats_of(full_cache.device).host_reserved_bytes, 0);
}
