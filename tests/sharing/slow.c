/* Holders that are held up in a driver call. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "sharing/team.h"
#include "sharing/trim_rounds.h"
#include "support/plugin_folder.h"

static tonn_backend driver;
static atomic_bool is_blocking;
static atomic_uint blocked_count;
static _Thread_local bool grows_slowly;

static void block_if(bool applies)
{
    blocked_count += applies && is_blocking;
    while (applies && is_blocking)
        usleep(1000);
}

static tonn_status memory_alloc(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, tonn_driver_memory *out)
{
    block_if(grows_slowly);
    return driver.memory_alloc(device, request, out);
}

static void memory_free(tonn_driver_device *device, const tonn_driver_memory_request *request,
                        tonn_driver_memory memory)
{
    block_if(true);
    driver.memory_free(device, request, memory);
}

/* Options for a driver whose frees block for as long as `is_blocking` is set. */
static const char *install_slow_driver(void)
{
    const char *folder = new_folder();
    shim *script = install_shim(folder, "shim");
    driver = script->table;
    script->table.memory_alloc = memory_alloc;
    script->table.memory_free = memory_free;
    blocked_count = 0;
    return case_format("backend=shim;backend.path=%s;pool.remap=off", folder);
}

static void await_blocked(unsigned count)
{
    for (int polls = 0; blocked_count < count && polls < PATIENT_MS; polls++)
        usleep(1000);
}

/* A call on a thread of its own. */
typedef struct call {
    tonn_status (*run)(const fixture *);
    fixture on;
    tonn_status status;
    pthread_t thread;
} call;

static void *run_call(void *argument)
{
    call *self = argument;
    self->status = self->run(&self->on);
    return NULL;
}

static call *start_call(tonn_status (*run)(const fixture *), fixture on)
{
    call *self = case_memory(sizeof *self);
    *self = (call){.run = run, .on = on};
    CHECK(pthread_create(&self->thread, NULL, run_call, self) == 0);
    return self;
}

static tonn_status finish_call(call *self)
{
    pthread_join(self->thread, NULL);
    return self->status;
}

static tonn_status allocate_32_mib(const fixture *f)
{
    tonn_buffer buffer;
    return tonn_alloc(f->stream, 32 * MIB, &buffer);
}

static tonn_status do_nothing(const fixture *f)
{
    (void)f;
    return TONN_OK;
}

static tonn_status trim_all(const fixture *f)
{
    return tonn_device_trim(f->device, 0);
}

static tonn_status reserve_all(const fixture *f)
{
    grows_slowly = true;
    return tonn_device_reserve(f->device, 64 * MIB);
}

static tonn_status close_context(const fixture *f)
{
    return tonn_close(f->context);
}

CASE(slow, request_outwaits_a_holder_that_is_trimmed_or_trims_reserves_or_closes)
{
    static const struct {
        tonn_status (*run)(const fixture *);
        size_t cached_bytes;
    } doings[] = {
        {trim_all, 48 * MIB}, {reserve_all, 0}, {close_context, 48 * MIB}, {do_nothing, 48 * MIB}};
    const char *slow_driver = install_slow_driver();
    fixture holders[COUNT(doings)], askers[COUNT(doings)];
    for (size_t i = 0; i < COUNT(doings); i++) {
        team t = new_team("64MiB");
        const char *options = team_with(&t, slow_driver);
        askers[i] = open_fixture(options);
        if (doings[i].run == close_context) {
            CHECK_OK(tonn_open(options, &holders[i].context));
            holders[i].stream = default_stream(tonn_device_at(holders[i].context, 0));
        } else {
            holders[i] = open_fixture(options);
        }
        new_buffer(holders[i].stream, 16 * MIB);
        CHECK_OK(
            tonn_free(holders[i].stream, new_buffer(holders[i].stream, doings[i].cached_bytes)));
    }

    /* They share one wait, which is longer than a stopped holder would get. */
    call *own[COUNT(doings)], *requests[COUNT(doings)];
    is_blocking = true;
    for (size_t i = 0; i < COUNT(doings); i++)
        own[i] = start_call(doings[i].run, holders[i]);
    await_blocked(COUNT(doings) - 1);
    for (size_t i = 0; i < COUNT(doings); i++)
        requests[i] = start_call(allocate_32_mib, askers[i]);
    usleep(TONN_SILENCE_US + 500000);
    is_blocking = false;
    for (size_t i = 0; i < COUNT(doings); i++) {
        finish_call(own[i]);
        finish_call(requests[i]);
    }
    for (size_t i = 0; i < COUNT(doings); i++) {
        case_note("doing %zu", i);
        CHECK_EQ(own[i]->status, TONN_OK);
        CHECK_EQ(requests[i]->status, TONN_OK);
    }
}

/* Until the holder in that slot has a request for which others must leave room. */
static void await_wanted_room(const team *t, size_t slot)
{
    size_t offset = offsetof(tonn_ledger_layout, accounts[0].slots[0].wanted_bytes) +
                    slot * sizeof(tonn_ledger_slot);
    uint64_t wanted_bytes = 0;
    int file = open(t->ledger_path, O_RDONLY);
    for (int polls = 0;
         polls < PATIENT_MS && pread(file, &wanted_bytes, 8, (off_t)offset) == 8 && !wanted_bytes;
         polls++)
        usleep(1000);
    close(file);
}

/* Had either of the other requests waited for the holder, it would have been given up on, and the
 * request that needs its cache refused. */
CASE(slow, holder_delays_only_the_requests_that_need_its_cache)
{
    team t = new_team("64MiB");
    const char *options = team_with(&t, install_slow_driver());
    fixture holder = open_fixture(options), large = open_fixture(options);
    fixture small = open_fixture(options);
    new_buffer(holder.stream, 16 * MIB);
    CHECK_OK(tonn_free(holder.stream, new_buffer(holder.stream, 40 * MIB)));
    tonn_buffer buffer;
    is_blocking = true;
    tonn_status too_large = tonn_alloc(large.stream, 50 * MIB, &buffer);
    call *request = start_call(allocate_32_mib, large);
    await_wanted_room(&t, 1);
    tonn_status in_free_room = tonn_alloc(small.stream, 8 * MIB, &buffer);
    is_blocking = false;
    CHECK_EQ(finish_call(request), TONN_OK);
    CHECK_EQ(too_large, TONN_OVER_BUDGET);
    CHECK_EQ(in_free_room, TONN_OK);
}
