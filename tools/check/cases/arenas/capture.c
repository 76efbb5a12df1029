/* Graph capture, through the vendor's own calls. Several cases test what the vendors do not
 * document and the library relies on, and their comments say what that is. */
#include <string.h>

#include "support/arenas.h"
#include "support/clock.h"
#include "support/pattern.h"
#include "support/runtime.h"

#define BYTES (3 * MIB)

/* A stream of the application's, lent. Its graphs copy `input` to `output`. */
typedef struct scene {
    fixture f;
    const runtime *gpu;
    void *native;
    tonn_stream *lent;
    tonn_buffer input, output;
} scene;

static void end_loan(void *argument)
{
    CHECK_OK(tonn_stream_destroy(*(tonn_stream **)argument));
}

/* The loan ends after the case's graphs are destroyed, and before its native stream is. */
static void lend_new_stream(const scene *s, void **native, tonn_stream **lent)
{
    *native = runtime_stream(s->gpu);
    CHECK_OK(tonn_stream_lend(s->f.device, *native, 0, lent));
    case_defer(end_loan, lent);
}

/* The buffers are dedicated, so the pool has no memory yet when a capture begins. */
static scene *open_scene(void)
{
    scene *s = case_memory(sizeof *s);
    s->f = open_target("");
    s->gpu = find_runtime(&s->f);
    lend_new_stream(s, &s->native, &s->lent);
    s->input = new_dedicated_buffer(s->f.stream, BYTES);
    s->output = new_dedicated_buffer(s->f.stream, BYTES);
    CHECK_OK(tonn_stream_sync(s->f.stream));
    return s;
}

/* Defines a case whose body gets `scene *s`. */
#define SCENE_CASE(name) CASE_TAKING(capture, name, false, scene *, s, body(open_scene()))

/* Copies the input to the output through temporaries, each of which is freed when it is done. */
static void queue_chain(const scene *s, size_t length)
{
    tonn_buffer last = s->input;
    for (size_t i = 0; i <= length; i++) {
        tonn_buffer next = i < length ? new_buffer(s->lent, BYTES) : s->output;
        CHECK_OK(tonn_fill(s->lent, next, 0, "x", 1, BYTES));
        CHECK_OK(tonn_copy(s->lent, next, 0, last, 0, BYTES));
        if (i)
            CHECK_OK(tonn_free(s->lent, last));
        last = next;
    }
}

static void end_valid(capture *made)
{
    if (!capture_end(made))
        FAIL("the capture was invalidated");
}

static void check_replays(const scene *s, capture *made, unsigned seed)
{
    paint(s->f.stream, s->input, BYTES, seed);
    capture_replay(made, s->native);
    check_painted(s->f.stream, s->output, BYTES, seed);
}

/* The library relaxes its thread's mode. It relies on the driver then reserving addresses, and
 * creating and mapping pages, during any kind of capture. With slabs, it only allocates. */
static void check_pool_grows_during(const scene *s, capture_mode mode)
{
    uint64_t reserved_bytes = stats_of(s->f.device).reserved_bytes;
    capture *made = capture_begin(s->gpu, s->native, mode);
    queue_chain(s, 2);
    end_valid(made);
    CHECK_AT_LEAST(stats_of(s->f.device).reserved_bytes, reserved_bytes + 2 * BYTES);
    if (s->f.info.page_bytes)
        CHECK_AT_LEAST(stats_of(s->f.device).mapped_page_count * s->f.info.page_bytes, 2 * BYTES);
    check_replays(s, made, 1);
    check_replays(s, made, 2);
}

SCENE_CASE(pool_gets_new_memory_during_a_global_capture)
{
    check_pool_grows_during(s, CAPTURE_GLOBAL);
}

SCENE_CASE(pool_gets_new_memory_during_a_thread_local_capture)
{
    check_pool_grows_during(s, CAPTURE_THREAD_LOCAL);
}

SCENE_CASE(pool_gets_new_memory_during_a_relaxed_capture)
{
    check_pool_grows_during(s, CAPTURE_RELAXED);
}

typedef struct bystander {
    tonn_stream *stream;
    tonn_status status;
} bystander;

static void *allocate_aside(void *argument)
{
    bystander *self = argument;
    self->status = tonn_alloc(self->stream, 8 * MIB, &(tonn_buffer){0});
    return NULL;
}

SCENE_CASE(another_thread_gets_new_memory_during_a_global_capture)
{
    bystander other = {s->f.stream, TONN_OK};
    capture *made = capture_begin(s->gpu, s->native, CAPTURE_GLOBAL);
    queue_chain(s, 1);
    run_threads(allocate_aside, &other, sizeof other, 1);
    CHECK_EQ(other.status, TONN_OK);
    end_valid(made);
    check_replays(s, made, 1);
}

/* Whether a capture on the scene's stream survives a query and a sync of an event from before it,
 * made in the mode that the library uses. */
static bool survives_polling(const scene *s, void *event)
{
    capture *made = capture_begin(s->gpu, s->native, CAPTURE_GLOBAL);
    CHECK_OK(tonn_fill(s->lent, s->output, 0, "x", 1, BYTES));
    int mode = CAPTURE_RELAXED;
    RUNTIME_OK(s->gpu->exchange_mode(&mode));
    bool was_answered = s->gpu->event_sync(event) == 0 && s->gpu->event_query(event) == 0;
    RUNTIME_OK(s->gpu->exchange_mode(&mode));
    return capture_end(made) && was_answered;
}

/* The CUDA plugin relies on this. ROCm 6.2 invalidates the capture, so the HIP plugin does not. */
SCENE_CASE(earlier_event_of_the_capturing_stream_can_be_polled)
{
    if (survives_polling(s, runtime_event(s->gpu, s->native)))
        return;
    if (strcmp(s->f.info.backend, "hip") == 0)
        case_skip("this runtime does not allow it, and the library does not need it on HIP");
    FAIL("polling an event from before the capture failed, or invalidated the capture");
}

/* The HIP plugin records a lent stream's events on a second stream, which waits for it. */
SCENE_CASE(event_of_a_stream_that_waited_for_the_capturing_one_can_be_polled)
{
    void *helper = runtime_stream(s->gpu);
    runtime_wait(s->gpu, helper, s->native);
    CHECK(survives_polling(s, runtime_event(s->gpu, helper)));
}

SCENE_CASE(library_polls_a_lent_streams_earlier_work_during_its_capture)
{
    CHECK_OK(tonn_free(s->lent, new_painted_buffer(s->lent, BYTES, 9)));
    tonn_event *earlier = new_event(s->lent);
    capture *made = capture_begin(s->gpu, s->native, CAPTURE_GLOBAL);
    queue_chain(s, 1);
    CHECK_OK(tonn_event_sync(earlier));
    CHECK(is_done(earlier));
    end_valid(made);
    check_replays(s, made, 1);
}

SCENE_CASE(blocks_are_reused_within_a_capture)
{
    capture *made = capture_begin(s->gpu, s->native, CAPTURE_GLOBAL);
    queue_chain(s, 12);
    end_valid(made);
    CHECK_AT_MOST(stats_of(s->f.device).peak_live_bytes, 4 * BYTES);
    check_replays(s, made, 1);
}

SCENE_CASE(forked_stream_allocates_for_the_same_graph)
{
    scene *branch = case_memory(sizeof *branch);
    *branch = *s;
    lend_new_stream(s, &branch->native, &branch->lent);
    branch->output = new_dedicated_buffer(s->f.stream, BYTES);
    CHECK_OK(tonn_stream_sync(s->f.stream));
    capture *made = capture_begin(s->gpu, s->native, CAPTURE_GLOBAL);
    runtime_wait(s->gpu, branch->native, s->native);
    queue_chain(branch, 3);
    queue_chain(s, 3);
    runtime_wait(s->gpu, s->native, branch->native);
    end_valid(made);
    check_replays(s, made, 1);
    check_painted(s->f.stream, branch->output, BYTES, 1);
}

/* The library relies on an executable holding on to the objects of the graph that it came from, or
 * on knowing the runtimes where it does not. */
SCENE_CASE(memory_is_the_graphs_until_its_executable_is_gone)
{
    capture *made = capture_begin(s->gpu, s->native, CAPTURE_GLOBAL);
    queue_chain(s, 1);
    end_valid(made);
    check_replays(s, made, 1);
    CHECK_OK(tonn_stream_sync(s->lent));
    CHECK_OK(tonn_device_trim(s->f.device, 0));
    CHECK_EQ(stats_of(s->f.device).live_bytes, 3 * BYTES);
    tonn_buffer later = new_painted_buffer(s->lent, BYTES, 9);
    check_replays(s, made, 2);
    check_painted(s->lent, later, BYTES, 9);
    CHECK_OK(tonn_free(s->lent, later));

    capture_destroy(made);
    end_loan(&s->lent);
    s->lent = NULL;
    /* The driver tells of the graph's end on a thread of its own. */
    for (int64_t since_ms = now_ms();
         stats_of(s->f.device).live_bytes > 2 * BYTES && keep_polling(since_ms);)
        CHECK_OK(tonn_device_trim(s->f.device, 0));
    CHECK_EQ(stats_of(s->f.device).live_bytes, 2 * BYTES);
}

SCENE_CASE(graph_replays_right_after_its_arena_resumes_or_else_keeps_it_awake)
{
    tonn_arena *arena = new_arena(s->f.device, NULL);
    CHECK_OK(tonn_stream_set_arena(s->lent, arena));
    tonn_buffer weights = new_painted_buffer(s->lent, BYTES, 7);
    scene inside = *s;
    inside.input = weights;
    capture *made = capture_begin(s->gpu, s->native, CAPTURE_GLOBAL);
    queue_chain(&inside, 3);
    CHECK_FAILS(tonn_arena_pause(arena, TONN_PAUSE_KEEP, FOREVER), TONN_UNSUPPORTED);
    end_valid(made);
    if (!arena_info(arena).keeps_addresses) {
        CHECK_FAILS(tonn_arena_pause(arena, TONN_PAUSE_KEEP, FOREVER), TONN_UNSUPPORTED);
        CHECK_SAYS("graph");
        check_replays(&inside, made, 1);
        return;
    }
    pause_and_resume(arena);
    capture_replay(made, s->native);
    check_painted(s->f.stream, s->output, BYTES, 7);

    CHECK_OK(tonn_arena_pause(arena, TONN_PAUSE_DISCARD, FOREVER));
    tonn_buffer other = new_painted_buffer(s->f.stream, 4 * BYTES, 8);
    CHECK_OK(tonn_arena_resume(arena, 0));
    capture_replay(made, s->native);
    CHECK(all_bytes_are(read_back(s->f.stream, s->output, BYTES), BYTES, 0));
    check_painted(s->f.stream, other, 4 * BYTES, 8);
}
