/* The workload of arenas and growing buffers. */
#include "workload.h"

#include "heap.h"
#include "scene.h"

/* Half a page. */
#define UNIT ((size_t)64 << 10)

enum {
    BUDGET_UNITS = 24,
    MODEL_BUFFER_COUNT = 4
};

/* An arena with a small, a large, a dedicated and a growing buffer. */
typedef struct model {
    tonn_arena *arena;
    marked buffers[MODEL_BUFFER_COUNT];
} model;

/* A paused arena's contents are no block of the heap, but the host can refuse them too. */
void *__real_tonn_os_pages_map(uint64_t bytes);
void *__wrap_tonn_os_pages_map(uint64_t bytes);

void *__wrap_tonn_os_pages_map(uint64_t bytes)
{
    return fault_fires(&heap_fault) ? NULL : __real_tonn_os_pages_map(bytes);
}

bool workload_arenas_reach(const trial *run, spy_call call)
{
    if (call == SPY_memory_alloc || call == SPY_copy)
        return !run->remap;
    return (call >= SPY_stream_create && call <= SPY_fill) || call == SPY_stream_wait_event ||
           (call >= SPY_event_record && call <= SPY_event_sync) ||
           (call >= SPY_range_reserve && call <= SPY_pages_unmap);
}

static marked make_growing(const scene *at, tonn_stream *stream, size_t bytes)
{
    const tonn_alloc_options options = {
        .struct_size = sizeof options, .max_bytes = BUDGET_UNITS * UNIT, .may_move = 1};
    return make_with(at, stream, bytes, &options);
}

/* The old end keeps its mark if the buffer grows. The new end gets one. */
static void resize(const scene *at, tonn_stream *stream, marked *held, size_t bytes)
{
    at->run->may_move = !at->run->remap;
    TRY(at->run, tonn_buffer_resize(stream, held->buffer, bytes));
    at->run->may_move = false;
    if (bytes > held->bytes)
        verify(at, stream, *held);
    held->bytes = bytes;
    TRY(at->run, tonn_fill(stream, held->buffer, bytes - MARK_BYTES, &held->mark, 1, MARK_BYTES));
}

static void grow_and_shrink(const scene *at)
{
    static unsigned char seen[MARK_BYTES];
    marked cache = make_growing(at, at->first, 1000);
    resize(at, at->first, &cache, 5 * UNIT);
    /* The tail has to wait for this read, and growing back on another stream has to follow it. */
    TRY(at->run, tonn_stream_wait(at->second, at->first));
    hold(at, at->second);
    TRY(at->run,
        tonn_read_async(at->second, seen, cache.buffer, cache.bytes - MARK_BYTES, MARK_BYTES));
    resize(at, at->first, &cache, UNIT);
    resize(at, at->first, &cache, 7 * UNIT);
    TRY(at->run, tonn_stream_sync(at->second));
    expect_mark(at, seen, cache.mark);
    /* With remapping, only the tail's pages leave room for this. */
    resize(at, at->first, &cache, 2000);
    drop(at, at->second, make(at, at->second, at->run->remap ? 20 * UNIT : 14 * UNIT));
    drop(at, at->first, cache);
}

static model load_model(const scene *at, size_t large_bytes)
{
    const tonn_arena_options options = {.struct_size = sizeof options, .label = "model"};
    const tonn_alloc_options own = {.struct_size = sizeof own, .dedicated = 1};
    model made;
    TRY_POINTER(at->run, tonn_arena_create(at->devices[0], &options, &made.arena), made.arena);
    at->run->arena = made.arena;
    TRY(at->run, tonn_stream_set_arena(at->second, made.arena));
    made.buffers[0] = make(at, at->second, 1000);
    made.buffers[1] = make(at, at->second, large_bytes);
    made.buffers[2] = make_with(at, at->second, 2000, &own);
    made.buffers[3] = make_growing(at, at->second, 3000);
    return made;
}

/* One end of each, to keep the workload short. */
static void verify_model(const scene *at, const model *held)
{
    static unsigned char seen[MARK_BYTES];
    for (size_t i = 0; i < MODEL_BUFFER_COUNT; i++) {
        const marked *each = &held->buffers[i];
        if (!each->buffer.id)
            continue;
        TRY(at->run,
            tonn_read(at->second, seen, each->buffer, each->bytes - MARK_BYTES, MARK_BYTES));
        expect_mark(at, seen, each->mark);
    }
}

static void destroy_model(const scene *at, const model *held)
{
    at->run->arena = NULL;
    TRY(at->run, tonn_arena_destroy(held->arena));
    for (size_t i = 0; i < MODEL_BUFFER_COUNT; i++)
        TRY(at->run, tonn_free(at->first, held->buffers[i].buffer));
}

/* A discard that fails must have kept the contents. */
static void discard(const scene *at, model *held)
{
    for (;; verify_model(at, held)) {
        trial_before_call(at->run, "tonn_arena_pause(TONN_PAUSE_DISCARD)");
        tonn_status status = tonn_arena_pause(held->arena, TONN_PAUSE_DISCARD, UINT64_MAX);
        if (trial_after_call(at->run, status, TONN_OK, true))
            break;
    }
    for (size_t i = 0; i < MODEL_BUFFER_COUNT; i++)
        held->buffers[i].mark = 0;
}

/* An arena whose pause has failed is left alone for a while, unless it is offered again. */
static tonn_buffer make_it_yield(const scene *at, const model *held, size_t bytes)
{
    trial *run = at->run;
    for (;;) {
        TRY(run, tonn_arena_offer(held->arena));
        run->may_yield = true;
        tonn_buffer buffer = {1};
        trial_before_call(run, "tonn_alloc, for which an arena must yield");
        tonn_status status = tonn_alloc(at->first, bytes, &buffer);
        bool has_succeeded = trial_after_call(run, status, TONN_OK, buffer.id == 0);
        run->may_yield = false;
        if (has_succeeded)
            return buffer;
        TRY(run, tonn_arena_resume(held->arena, 0));
        verify_model(at, held);
    }
}

static void sleep_and_wake(const scene *at)
{
    trial *run = at->run;
    model held = load_model(at, 9 * UNIT);
    hold(at, at->second);
    TRY(run, tonn_arena_pause(held.arena, TONN_PAUSE_KEEP, 60000));
    TRY(run, tonn_arena_resume(held.arena, 0));
    verify_model(at, &held);

    /* The resume must then take the room back from the pool's cache. */
    tonn_buffer rival = make_it_yield(at, &held, 16 * UNIT);
    TRY_FOR(run, TONN_TIMEOUT, tonn_arena_resume(held.arena, 1), 0, true);
    TRY(run, tonn_free(at->first, rival));
    TRY(run, tonn_free(at->first, held.buffers[0].buffer));
    held.buffers[0].buffer.id = 0;
    TRY(run, tonn_arena_resume(held.arena, 0));
    verify_model(at, &held);

    discard(at, &held);
    TRY(run, tonn_arena_resume(held.arena, 0));
    verify_model(at, &held);
    destroy_model(at, &held);
}

/* The first two take over the pool of an arena that was destroyed. */
static void leave_models_asleep(const scene *at)
{
    model held = load_model(at, 1000);
    TRY(at->run, tonn_arena_pause(held.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    destroy_model(at, &held);
    trim(at, BUDGET_UNITS * UNIT);
    held = load_model(at, 1000);
    TRY(at->run, tonn_arena_pause(held.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    held = load_model(at, 1000);
    TRY(at->run, tonn_arena_offer(held.arena));
}

void workload_run_arenas(trial *run)
{
    scene at = {.run = run};
    open_scene(&at, "emu.profile=" SMALL_PAGES_FILE ";budget=1536KiB;pool.reserve=0");
    trial_begin(run); /* only now, since the other workload fails the calls of the opening */
    grow_and_shrink(&at);
    sleep_and_wake(&at);
    leave_models_asleep(&at);
}
