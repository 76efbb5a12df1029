/* A short tour of every part that can fail, but for those in arenas.c. */
#include "workload.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "scene.h"

#define MIB ((size_t)1 << 20)

enum {
    BUDGET_MIB = 24,
    CROWD_COUNT = 1200 /* enough to grow the pool's tables */
};

/* Leaves holes that no later request fits, so that pages must move or slabs must go. */
static void press(const scene *at)
{
    TRY(at->run, tonn_device_reserve(at->devices[0], 4 * MIB));
    marked row[5];
    for (size_t i = 0; i < 5; i++)
        row[i] = make(at, at->first, 4 * MIB);
    for (size_t i = 0; i < 5; i++)
        if (at->run->remap ? i % 2 == 0 : i > 0)
            drop(at, at->first, row[i]);
    if (!at->run->remap) /* a live block may pin any slab, so none stays */
        drop(at, at->first, row[0]);

    marked wide = make(at, at->first, 13 * MIB);
    tonn_buffer refused;
    TRY_FOR(at->run, TONN_OVER_BUDGET, tonn_alloc(at->second, 12 * MIB, &refused), refused.id = 1,
            refused.id == 0);
    drop(at, at->first, wide);
    for (size_t i = 1; at->run->remap && i < 5; i += 2)
        drop(at, at->first, row[i]);
}

/* The budget has room for one such buffer, so each must wait for the last one's queued read. */
static void free_across_streams(const scene *at)
{
    static unsigned char seen[3][MARK_BYTES];
    unsigned char marks[3];
    tonn_stream *users[] = {at->first, at->second, at->first};
    tonn_stream *freers[] = {at->first, at->first, at->far};
    for (size_t i = 0; i < 3; i++) {
        marked held = make(at, users[i], 16 * MIB);
        marks[i] = held.mark;
        hold(at, users[i]);
        TRY(at->run, tonn_read_async(users[i], seen[i], held.buffer, 0, MARK_BYTES));
        TRY(at->run, tonn_free(freers[i], held.buffer));
    }
    tonn_alloc_options own = {.struct_size = sizeof own, .dedicated = 1};
    drop(at, at->second, make_with(at, at->second, 16 * MIB, &own));
    TRY(at->run, tonn_stream_sync(at->first));
    for (size_t i = 0; i < 3; i++)
        expect_mark(at, seen[i], marks[i]);
}

static void outlive_a_stream(const scene *at)
{
    tonn_stream *brief;
    TRY_POINTER(at->run, tonn_stream_create(at->devices[0], &brief), brief);
    hold(at, brief);
    marked kept = make(at, brief, 3000);
    marked gone = make(at, brief, 20 * MIB);
    TRY(at->run, tonn_stream_wait(at->first, brief));
    TRY(at->run, tonn_buffer_use(at->first, gone.buffer));
    TRY(at->run, tonn_free(brief, gone.buffer));
    TRY(at->run, tonn_stream_destroy(brief));
    drop(at, at->first, kept);
    drop(at, at->second, make(at, at->second, 20 * MIB));
}

/* The first copy tested the link from its stream's device. This one uses the opposite direction. */
static void copy_the_other_way(const scene *at)
{
    tonn_peer_info link = {.struct_size = sizeof link};
    TRY_FOR(at->run, TONN_OK, tonn_peer_describe(at->devices[0], at->devices[1], &link),
            link.can_access = 1, !link.can_access);
    TRY(at->run, tonn_peer_disable(at->devices[1], at->devices[0]));
    if (!trial_is_staged(at->run))
        TRY(at->run, tonn_peer_enable(at->devices[0], at->devices[1]));
}

static void copy_across_devices(const scene *at)
{
    marked near = make(at, at->first, 4096);
    marked twin = make(at, at->first, 4096);
    marked far = make(at, at->far, 4096);
    hold(at, at->first);
    TRY(at->run, tonn_copy(at->first, twin.buffer, 0, near.buffer, 0, 4096));
    TRY(at->run, tonn_stream_wait(at->far, at->first));
    TRY(at->run, tonn_copy(at->far, far.buffer, 0, twin.buffer, 0, 4096));
    far.mark = twin.mark = near.mark;
    drop(at, at->far, far);

    copy_the_other_way(at);
    far = make(at, at->far, 4096);
    near.mark = far.mark;
    TRY(at->run, tonn_copy(at->far, near.buffer, 0, far.buffer, 0, 4096));
    TRY(at->run, tonn_free(at->first, far.buffer));
    TRY(at->run, tonn_stream_wait(at->first, at->far));
    drop(at, at->first, near);
    drop(at, at->first, twin);
}

static void use_events(const scene *at)
{
    tonn_event *start;
    tonn_event *end;
    bool done;
    double elapsed_ms;
    TRY_POINTER(at->run, tonn_event_record(at->first, &start), start);
    hold(at, at->first);
    TRY_POINTER(at->run, tonn_event_record(at->first, &end), end);
    TRY_FOR(at->run, TONN_OK, tonn_event_query(end, &done), done = true, !done);
    TRY(at->run, tonn_stream_wait_event(at->second, end));
    TRY(at->run, tonn_stream_wait_event(at->far, end));
    TRY(at->run, tonn_event_sync(end));
    TRY_FOR(at->run, TONN_OK, tonn_event_elapsed_ms(start, end, &elapsed_ms), elapsed_ms = 1,
            elapsed_ms == 0);
    TRY(at->run, tonn_event_destroy(end));
}

static void use_pinned_memory(const scene *at)
{
    marked targets[2];
    for (size_t i = 0; i < 2; i++) {
        void *pinned;
        TRY_POINTER(at->run, tonn_host_alloc(at->devices[0], 4096, &pinned), pinned);
        if (!pinned)
            trial_fail(at->run, "it succeeded and gave no memory");
        targets[i] = make(at, at->first, 4096);
        targets[i].mark ^= 0x80;
        memset(pinned, targets[i].mark, 4096);
        hold(at, at->first);
        TRY(at->run, tonn_write_async(at->first, targets[i].buffer, 0, pinned, 4096));
        TRY(at->run, tonn_host_free_async(at->first, pinned));
    }
    drop(at, at->first, targets[0]);
    drop(at, at->first, targets[1]);
}

static void use_every_kind(const scene *at)
{
    trial *run = at->run;
    tonn_alloc_options odd = {.struct_size = sizeof odd, .label = "odd", .alignment = 4 * MIB};
    tonn_alloc_options managed = {
        .struct_size = sizeof managed, .label = "managed", .kind = TONN_MEMORY_MANAGED};
    marked aligned = make_with(at, at->first, 1000, &odd);
    marked own = make_with(at, at->first, MARK_BYTES, &managed);

    tonn_buffer_info info = {.struct_size = sizeof info};
    TRY(run, tonn_buffer_describe(run->context, own.buffer, &info));
    tonn_buffer found;
    TRY_BUFFER(run, tonn_buffer_find(run->context, info.pointer, &found, NULL), found);
    marked wrapped = own;
    TRY_BUFFER(run, tonn_buffer_wrap(at->devices[0], info.memory, 0, MARK_BYTES, &wrapped.buffer),
               wrapped.buffer);

    static unsigned char source[MARK_BYTES];
    own.mark = wrapped.mark = own.mark ^ 0x80;
    memset(source, own.mark, sizeof source);
    TRY(run, tonn_write(at->first, wrapped.buffer, 0, source, sizeof source));
    drop(at, at->first, wrapped);
    drop(at, at->first, own);
    drop(at, at->first, aligned);
}

static int paint_kernel(const tonn_launch *launch)
{
    memset(launch->views[0].pointer, *(const unsigned char *)launch->arguments, MARK_BYTES);
    return 0;
}

/* The library imports its own export, so the last free releases both. */
static void share_a_tensor(const scene *at)
{
    trial *run = at->run;
    tonn_tensor own = {.struct_size = sizeof own}, taken = own;
    const int64_t shape = MARK_BYTES;
    TRY_BUFFER(run, tonn_tensor_alloc(at->first, TONN_UINT8, &shape, 1, NULL, &own), own.buffer);
    TRY(run, tonn_stream_sync(at->first));
    TRY_POINTER(run, tonn_dlpack_export(at->second, &own, TONN_DLPACK_ON_STREAM, &run->export),
                run->export);
    TRY(run, tonn_free(at->first, own.buffer));
    TRY_BUFFER(run, tonn_dlpack_import(at->devices[0], run->export, 0, &taken), taken.buffer);
    run->export = NULL;

    marked painted = {taken.buffer, MARK_BYTES, 0x33};
    const tonn_kernel kernel = {"spy", paint_kernel};
    const tonn_use use = {.buffer = taken.buffer, .access = TONN_WRITES};
    const tonn_work work = {sizeof work, "paint", &kernel, 1, &use, 1, &painted.mark, 1};
    TRY(run, tonn_submit(at->second, &work));
    verify(at, at->second, painted);
    hold(at, at->second);
    TRY(run, tonn_free(at->second, taken.buffer));
}

/* A receive that fails has used up its message, so each try sends a new one. */
static tonn_status send_and_receive(const scene *at, const int *sockets, tonn_buffer buffer,
                                    tonn_buffer *out)
{
    out->id = 0;
    tonn_status status = tonn_buffer_send(at->second, buffer, sockets[0], TONN_SEND_READ_ONLY);
    return status == TONN_OK ? tonn_buffer_receive(at->second, sockets[1], 0, out) : status;
}

static void send_a_buffer(const scene *at)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0)
        trial_fail(at->run, "there is no socket");
    const tonn_alloc_options options = {.struct_size = sizeof options, .shareable = 1};
    marked sent = make_with(at, at->first, MIB, &options), received = sent;
    TRY_BUFFER(at->run, send_and_receive(at, sockets, sent.buffer, &received.buffer),
               received.buffer);
    TRY(at->run, tonn_free(at->first, sent.buffer));
    drop(at, at->second, received);
    close(sockets[0]);
    close(sockets[1]);
}

static void reclaim_nothing(const tonn_pressure *pressure, void *user_data)
{
    (void)pressure;
    (void)user_data;
}

static void use_budgets(const scene *at)
{
    trial *run = at->run;
    const tonn_reservation parts[] = {{at->devices[0], MIB}, {at->devices[1], MIB}};
    const tonn_alloc_options options = {
        .struct_size = sizeof options, .label = "counted", .budget = "jobs/one"};
    TRY(run, tonn_budget_reserve("jobs/one", parts, 2));
    TRY(run, tonn_budget_set(at->devices[0], "jobs/two/cache", MIB));
    TRY(run, tonn_reclaim_add(at->devices[0], 0, reclaim_nothing, NULL));
    TRY(run, tonn_budget_charge(at->devices[0], "jobs/two", MIB));
    drop(at, at->first, make_with(at, at->first, MIB, &options));
    TRY(run, tonn_budget_refund(at->devices[0], "jobs/two", MIB));
    for (size_t i = 0; i < 2; i++)
        TRY(run, tonn_budget_remove(at->devices[i], "jobs/one"));
}

static void crowd(const scene *at)
{
    static tonn_buffer small[CROWD_COUNT];
    marked canary = make(at, at->first, 256);
    for (size_t i = 0; i < CROWD_COUNT; i++)
        TRY_BUFFER(at->run, tonn_alloc(at->first, 256 + i % 512, &small[i]), small[i]);
    for (size_t start = 0; start < 2; start++)
        for (size_t i = start; i < CROWD_COUNT; i += 2)
            TRY(at->run, tonn_free(start ? at->first : at->second, small[i]));
    drop(at, at->first, canary);
}

static void leave_a_mess(const scene *at)
{
    void *pinned;
    TRY_POINTER(at->run, tonn_host_alloc(at->devices[1], 100, &pinned), pinned);
    hold(at, at->second);
    tonn_alloc_options labelled = {.struct_size = sizeof labelled, .label = "left behind"};
    make_with(at, at->second, MIB, &labelled);
    TRY(at->run, tonn_stream_wait(at->far, at->second));
    TRY(at->run, tonn_free(at->first, make(at, at->far, MIB).buffer));
}

static void use_pointers(const scene *at)
{
    void *native, *pointers[12];
    tonn_stream *kept;
    TRY_POINTER(at->run, tonn_stream_native(at->second, &native), native);
    TRY_POINTER(at->run, tonn_stream_from_native(at->devices[0], native, 0, &kept), kept);
    TRY_POINTER(at->run, tonn_malloc_ready(at->devices[0], 4096, &pointers[0]), pointers[0]);
    for (size_t i = 1; i < 12; i++) /* enough to grow the table of hints */
        TRY_POINTER(at->run, tonn_malloc(at->first, 4096, &pointers[i]), pointers[i]);
    TRY(at->run, tonn_record_stream(kept, pointers[0]));
    TRY(at->run, tonn_record_stream(at->far, pointers[0]));
    for (size_t i = 0; i < 12; i++)
        TRY(at->run, tonn_free_pointer(at->first, pointers[i]));
}

void workload_run(trial *run)
{
    scene at = {.run = run};
    trial_begin(run);
    open_scene(&at, "");
    press(&at);
    free_across_streams(&at);
    outlive_a_stream(&at);
    copy_across_devices(&at);
    use_events(&at);
    use_pinned_memory(&at);
    use_every_kind(&at);
    share_a_tensor(&at);
    send_a_buffer(&at);
    use_budgets(&at);
    use_pointers(&at);
    crowd(&at);
    trim(&at, BUDGET_MIB * MIB);
    leave_a_mess(&at);
}
