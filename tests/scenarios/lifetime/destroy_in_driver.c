/* A stream is destroyed at the worst moment: while a call on it is inside the driver. The scripted
 * plugin does that itself, and then makes enough streams to reuse every slot that is free. */
#include <pthread.h>
#include <time.h>

#include "support/fixture.h"
#include "support/hold.h"
#include "support/pattern.h"
#include "support/plugin_folder.h"

#define BYTES (4 * MIB)

enum {
    CHURNED_STREAMS = 24,
    PAUSE_NS = 20000000
};

static struct {
    tonn_backend emu;
    void (*action)(void);
    unsigned calls_left; /* until the one that runs the action */
    tonn_stream *victim;
    tonn_driver_stream *native; /* the victim's */
    bool is_native_gone;
    atomic_bool is_destroyed;
    pthread_t destroyer;
} trap;

static void churn(tonn_device *device)
{
    for (int i = 0; i < CHURNED_STREAMS; i++)
        CHECK_OK(tonn_stream_destroy(new_stream(device)));
}

static void destroy_victim(void)
{
    CHECK_OK(tonn_stream_destroy(trap.victim));
    trap.is_destroyed = true;
    churn(tonn_stream_device(trap.victim));
    CHECK(!trap.is_native_gone);
}

static void fire_trap(void)
{
    if (trap.calls_left && --trap.calls_left == 0)
        trap.action();
}

#define TRAPPED(name, parameters, ...)                                                             \
    static tonn_status trapped_##name parameters                                                   \
    {                                                                                              \
        fire_trap();                                                                               \
        return trap.emu.name(__VA_ARGS__);                                                         \
    }

TRAPPED(stream_create, (tonn_driver_device * d, tonn_driver_stream **out), d, out)
TRAPPED(stream_sync, (tonn_driver_stream * s), s)
TRAPPED(gate_create, (tonn_driver_stream * s, tonn_driver_gate **out), s, out)
TRAPPED(call, (tonn_driver_stream * s, tonn_host_function f, void *data), s, f, data)
#define TRAPPED_TRANSFER(name)                                                                     \
    TRAPPED(name,                                                                                  \
            (tonn_driver_stream * s, const tonn_driver_location *dst,                              \
             const tonn_driver_location *src, uint64_t bytes),                                     \
            s, dst, src, bytes)
TRAPPED_TRANSFER(write)
TRAPPED_TRANSFER(read)
TRAPPED_TRANSFER(copy)
TRAPPED(memory_alloc,
        (tonn_driver_device * d, const tonn_driver_memory_request *request,
         tonn_driver_memory *out),
        d, request, out)

static void note_destroy(tonn_driver_stream *stream)
{
    trap.is_native_gone |= stream == trap.native;
    trap.emu.stream_destroy(stream);
}

/* Two devices. Unless they are linked, copies between them are staged and waits go through gates.
 */
static fixture open_trapped(bool is_linked, const char *options)
{
    const char *folder = new_folder();
    shim *script = install_shim(folder, "trap");
    tonn_backend *table = &script->table;
    script->device_count = 2;
    trap.emu = *table;
    trap.calls_left = 0;
    table->stream_create = trapped_stream_create;
    table->stream_sync = trapped_stream_sync;
    table->gate_create = trapped_gate_create;
    table->call = trapped_call;
    table->write = trapped_write;
    table->read = trapped_read;
    table->copy = trapped_copy;
    table->memory_alloc = trapped_memory_alloc;
    table->stream_destroy = note_destroy;
    if (!is_linked) {
        table->peer_describe = NULL;
        table->peer_enable = table->peer_disable = NULL;
        script->devices[0].hidden_capabilities = TONN_CAN_SHARE_EVENTS;
    }
    return open_fixture(
        case_format("backend=trap;backend.path=%s;pool.remap=off;%s", folder, options));
}

static void arm(tonn_stream *victim, unsigned call_number, void (*action)(void))
{
    trap.victim = victim;
    trap.native = native_of(victim);
    trap.is_native_gone = false;
    trap.is_destroyed = false;
    trap.action = action;
    trap.calls_left = call_number;
}

/* `near` and `other` are on the device of `stream`; `near` holds the pattern of `seed`. */
typedef struct scene {
    fixture f;
    tonn_stream *stream;
    tonn_stream *far_stream;
    tonn_buffer near, other, far;
    void *far_pinned;
    unsigned seed;
} scene;

static void write_blocking(const scene *s)
{
    CHECK_OK(tonn_write(s->stream, s->other, 0, new_pattern(BYTES, s->seed), BYTES));
}

static void read_blocking(const scene *s)
{
    check_pattern(read_back(s->stream, s->near, BYTES), BYTES, s->seed);
}

static void read_to_pinned_memory_on_other_device(const scene *s)
{
    CHECK_OK(tonn_read_async(s->stream, s->far_pinned, s->near, 0, BYTES));
}

static void copy_here(const scene *s)
{
    CHECK_OK(tonn_copy(s->stream, s->other, 0, s->near, 0, BYTES));
}

static void copy_out(const scene *s)
{
    CHECK_OK(tonn_copy(s->stream, s->far, 0, s->near, 0, BYTES));
}

static void copy_in(const scene *s)
{
    CHECK_OK(tonn_copy(s->stream, s->other, 0, s->far, 0, BYTES));
}

static void free_on_other_device(const scene *s)
{
    CHECK_OK(tonn_free(s->stream, s->far));
}

static void wait_on_other_device(const scene *s)
{
    CHECK_OK(tonn_stream_wait(s->stream, s->far_stream));
}

static void allocate_and_grow(const scene *s)
{
    new_dedicated_buffer(s->stream, BYTES);
}

/* Destroys the stream inside each driver call of `call` in turn. Returns how many there were. */
static unsigned sweep(const fixture *f, void (*call)(const scene *))
{
    scene s = {.f = *f, .far_stream = default_stream(second_device(f)), .seed = 3};
    native_of(s.far_stream); /* so that it counts as busy */
    s.far_pinned = new_pinned(s.far_stream, BYTES);
    for (unsigned number = 1;; number++) {
        case_note("driver call %u", number);
        s.stream = new_stream(f->device);
        s.near = new_painted_buffer(s.stream, BYTES, s.seed);
        s.other = new_buffer(s.stream, BYTES);
        s.far = new_buffer(s.far_stream, BYTES);
        arm(s.stream, number, destroy_victim);
        call(&s);
        trap.calls_left = 0;
        if (!trap.is_destroyed)
            return number - 1;
        CHECK_FAILS(tonn_stream_sync(s.stream), TONN_STALE_HANDLE);
        CHECK_OK(tonn_free(f->stream, s.near));
        CHECK_OK(tonn_free(f->stream, s.other));
        CHECK_OK(tonn_device_trim(f->device, 0));
    }
}

CASE(destroy_in_driver, call_that_has_begun_completes_on_its_own_native_stream)
{
    void (*const calls[])(const scene *) = {write_blocking,
                                            read_blocking,
                                            read_to_pinned_memory_on_other_device,
                                            copy_here,
                                            copy_out,
                                            copy_in,
                                            free_on_other_device,
                                            allocate_and_grow};
    for (int is_linked = 0; is_linked < 2; is_linked++) {
        fixture f = open_trapped(is_linked, "");
        if (is_linked)
            CHECK_OK(tonn_peer_enable(f.device, second_device(&f)));
        else
            CHECK_EQ(sweep(&f, wait_on_other_device), 1);
        for (size_t i = 0; i < COUNT(calls); i++)
            CHECK_AT_LEAST(sweep(&f, calls[i]), 1);
    }
}

CASE(destroy_in_driver, stream_is_given_back_once_the_call_has_ended)
{
    fixture f = open_trapped(true, "");
    arm(new_stream(f.device), 1, destroy_victim);
    CHECK_OK(tonn_stream_sync(trap.victim));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK(trap.is_destroyed && trap.is_native_gone);
}

static atomic_bool has_run;

static void run_slowly(void *unused)
{
    (void)unused;
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    has_run = true;
}

static int launch_after_fire_trap(const tonn_launch *launch)
{
    fire_trap();
    return (int)trap.emu.call(launch->native_stream, run_slowly, NULL);
}

/* The budget has room for one buffer, so the second reuses the first one's memory. */
static void check_late_work_keeps_its_memory(const fixture *f, tonn_stream *stream,
                                             void (*action)(void), void (*afterwards)(void))
{
    tonn_use use = {.buffer = new_buffer(stream, BYTES), .access = TONN_WRITES};
    has_run = false;
    arm(stream, 1, action);
    CHECK_OK(
        tonn_submit(stream, &(tonn_work){.struct_size = sizeof(tonn_work),
                                         .kernels = &(tonn_kernel){"trap", launch_after_fire_trap},
                                         .kernel_count = 1,
                                         .uses = &use,
                                         .use_count = 1}));
    if (afterwards)
        afterwards();
    CHECK_OK(tonn_free(f->stream, use.buffer));
    CHECK_OK(tonn_free(f->stream, new_buffer(f->stream, BYTES)));
    CHECK_OK(tonn_stream_sync(f->stream));
    CHECK(trap.is_destroyed && has_run);
}

CASE(destroy_in_driver, work_queued_after_the_destroy_keeps_its_memory_from_reuse)
{
    fixture f = open_trapped(true, "budget=4MiB");
    check_late_work_keeps_its_memory(&f, new_stream(f.device), destroy_victim, NULL);
}

static void *end_loan(void *unused)
{
    (void)unused;
    trap.is_destroyed = tonn_stream_destroy(trap.victim) == TONN_OK;
    return NULL;
}

/* The pause only gives a faulty library time to return too early. */
static void end_loan_on_another_thread(void)
{
    CHECK_EQ(pthread_create(&trap.destroyer, NULL, end_loan, NULL), 0);
    for (void *native; tonn_stream_native(trap.victim, &native) == TONN_OK;)
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS / 100}, NULL);
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    CHECK(!trap.is_destroyed);
}

static void join_destroyer(void)
{
    CHECK_EQ(pthread_join(trap.destroyer, NULL), 0);
}

static tonn_stream *new_loan(tonn_stream *owner, uint32_t flags)
{
    tonn_stream *lent;
    CHECK_OK(tonn_stream_lend(tonn_stream_device(owner), native_of(owner), flags, &lent));
    return lent;
}

CASE(destroy_in_driver, loan_ends_only_once_the_native_stream_is_out_of_use)
{
    fixture f = open_trapped(true, "budget=4MiB");
    for (uint32_t flags = 0; flags <= TONN_LEND_STEADY; flags++)
        check_late_work_keeps_its_memory(&f, new_loan(new_stream(f.device), flags),
                                         end_loan_on_another_thread, join_destroyer);
}

static void *sync_victim(void *status)
{
    *(tonn_status *)status = tonn_stream_sync(trap.victim);
    return NULL;
}

CASE(destroy_in_driver, loan_ends_without_waiting_for_a_sync)
{
    fixture f = open_fixture("backend=emu");
    for (uint32_t flags = 0; flags <= TONN_LEND_STEADY; flags++) {
        tonn_status *status = case_memory(sizeof *status);
        pthread_t syncer;
        trap.victim = new_loan(f.stream, flags);
        hold *held = hold_stream(trap.victim);
        CHECK_EQ(pthread_create(&syncer, NULL, sync_victim, status), 0);
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
        CHECK_OK(tonn_stream_destroy(trap.victim));
        hold_release(held);
        CHECK_EQ(pthread_join(syncer, NULL), 0);
        CHECK(*status == TONN_OK || *status == TONN_STALE_HANDLE);
    }
}

CASE(destroy_in_driver, handle_stays_stale_while_the_library_has_its_slot)
{
    fixture f = open_fixture("backend=emu;emu.devices=2x1GiB");
    tonn_stream *gone = new_stream(f.device), *far = default_stream(second_device(&f));
    CHECK_OK(tonn_stream_destroy(gone));
    for (int i = 0; i < 8; i++)
        CHECK_OK(tonn_stream_destroy(new_stream(f.device)));
    native_of(
        far); /* so that it counts as busy, and its free needs a proxy stream on this device */
    CHECK_OK(tonn_free(far, new_buffer(f.stream, KIB)));
    CHECK_FAILS(tonn_stream_destroy(gone), TONN_STALE_HANDLE);
}

static void replace_victim(const tonn_pressure *pressure, void *held)
{
    CHECK_OK(tonn_stream_destroy(trap.victim));
    for (tonn_stream *fresh; (fresh = new_stream(pressure->device)) != trap.victim;)
        CHECK_OK(tonn_stream_destroy(fresh));
    CHECK_OK(tonn_free(trap.victim, *(tonn_buffer *)held));
}

CASE(destroy_in_driver, request_does_not_pass_to_the_stream_that_took_its_slot)
{
    fixture f = open_fixture("backend=emu;budget=4MiB");
    tonn_buffer held = new_buffer(f.stream, BYTES), buffer;
    trap.victim = new_stream(f.device);
    CHECK_OK(tonn_reclaim_add(f.device, 0, replace_victim, &held));
    CHECK_FAILS(tonn_alloc(trap.victim, BYTES, &buffer), TONN_STALE_HANDLE);
}
