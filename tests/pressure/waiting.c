/* Allocations that wait. A wait that should end has no timeout, so a lost wake-up is a hang. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>

#include "pressure/pressure.h"

#define FOR_EVER UINT64_MAX

typedef struct request {
    tonn_stream *stream;
    const char *budget;
    size_t bytes;
    uint64_t timeout_ms;
    tonn_buffer buffer;
    tonn_status status;
    long sleep_count;
    pthread_t thread;
} request;

static void *make_request(void *argument)
{
    request *self = argument;
    self->status =
        alloc_in(self->stream, self->budget, self->bytes, self->timeout_ms, &self->buffer);
    struct rusage usage;
    self->sleep_count = getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : -1;
    return NULL;
}

/* Starts a request on a thread, and returns once it is waiting. */
static request *start_waiting(tonn_stream *stream, const char *budget, size_t bytes)
{
    tonn_device *device = tonn_stream_device(stream);
    uint64_t before = stats_of(device).waiting_count;
    request *self = case_memory(sizeof *self);
    *self = (request){.stream = stream, .budget = budget, .bytes = bytes, .timeout_ms = FOR_EVER};
    CHECK_EQ(pthread_create(&self->thread, NULL, make_request, self), 0);
    for (int naps = 0; stats_of(device).waiting_count == before; naps++) {
        CHECK(naps < 100000);
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
    return self;
}

static tonn_status outcome_of(request *self)
{
    CHECK_EQ(pthread_join(self->thread, NULL), 0);
    return self->status;
}

CASE(waiting, large_request_is_served_before_smaller_ones_that_came_later)
{
    fixture f = open_target("budget=16M");
    tonn_buffer first = new_buffer(f.stream, 6 * MIB), second = new_buffer(f.stream, 6 * MIB), late;
    request *large = start_waiting(f.stream, NULL, 16 * MIB);
    request *small = start_waiting(new_stream(f.device), NULL, 2 * MIB);
    CHECK_OK(tonn_free(f.stream, first));
    CHECK_FAILS(alloc_in(f.stream, NULL, KIB, 20, &late), TONN_TIMEOUT);
    CHECK_SAYS("earlier request");
    CHECK_OK(tonn_free(f.stream, second));
    CHECK_OK(outcome_of(large));
    CHECK_EQ(stats_of(f.device).waiting_count, 1);
    CHECK_OK(tonn_free(f.stream, large->buffer));
    CHECK_OK(outcome_of(small));
}

CASE(waiting, waiter_holds_up_only_those_that_want_the_same_room)
{
    fixture f = open_target("budget=16M;budget.named=cache=1M");
    tonn_buffer small = new_buffer_in(f.stream, "cache", 300), buffer;
    request *in_cache = start_waiting(f.stream, "cache", MIB);
    CHECK_OK(alloc_in(f.stream, NULL, 8 * MIB, FOR_EVER, &buffer));
    CHECK_OK(tonn_free(f.stream, small));
    CHECK_OK(outcome_of(in_cache));

    CHECK_OK(reserve(f.device, "job", 2 * MIB));
    request *large = start_waiting(f.stream, NULL, 10 * MIB);
    CHECK_OK(alloc_in(f.stream, "job", MIB, FOR_EVER, &small));
    CHECK_OK(tonn_free(default_stream(second_device(&f)), buffer));
    CHECK_OK(outcome_of(large));
}

CASE(waiting, request_behind_one_that_lacks_its_own_budget_holds_up_nobody_else)
{
    fixture f = open_target("budget=16M;budget.named=cache=4M");
    tonn_buffer held = new_buffer_in(f.stream, "cache", 2 * MIB), buffer;
    request *large = start_waiting(f.stream, "cache", 3 * MIB);
    request *small = start_waiting(f.stream, "cache", MIB);
    CHECK_OK(alloc_in(f.stream, NULL, MIB, 1, &buffer));
    CHECK_OK(tonn_free(f.stream, held));
    CHECK_OK(outcome_of(large));
    CHECK_OK(outcome_of(small));
}

CASE(waiting, request_passes_a_larger_one_of_its_budget_once_their_reservation_covers_it)
{
    fixture f = open_target("budget=16M");
    CHECK_OK(tonn_budget_set(f.device, "job/part", TONN_NO_LIMIT));
    CHECK_OK(reserve(f.device, "job", 4 * MIB));
    tonn_alloc_options labelled = {.struct_size = sizeof labelled, .budget = "job", .label = "x"};
    tonn_buffer rest = new_buffer(f.stream, 12 * MIB), held;
    CHECK_OK(tonn_alloc_with(f.stream, 4 * MIB, &labelled, &held));
    request *large = start_waiting(f.stream, "job/part", 8 * MIB);
    request *small[] = {start_waiting(f.stream, "job/part", 2 * MIB),
                        start_waiting(f.stream, "job", 2 * MIB)};
    CHECK_OK(tonn_free(f.stream, held));
    CHECK_OK(outcome_of(small[0]));
    CHECK_OK(outcome_of(small[1]));
    CHECK_OK(tonn_free(f.stream, rest));
    CHECK_OK(outcome_of(large));
}

/* Each request needs the whole device, so one that is served out of turn makes the case hang. A
 * named budget has room for two, so it never blocks the next request. */
CASE(waiting, order_holds_across_budgets_as_some_leave_and_others_come)
{
    static const char *const budgets[] = {NULL, "a", "a/x", "a/y", "b/x/deep", "b"};
    fixture f = open_target("budget=4M;budget.named=a/x=8M,a/y=8M,b/x/deep=8M");
    request *line[64];
    uint64_t seed = 1;
    tonn_buffer held = new_buffer(f.stream, 4 * MIB);
    for (size_t i = 0; i < COUNT(line); i++) {
        const char *budget = budgets[next_random(&seed) % COUNT(budgets)];
        line[i] = start_waiting(new_stream(f.device), budget, 4 * MIB);
        size_t leaver = next_random(&seed) % (3 * i + 1);
        if (leaver > i || !line[leaver])
            continue;
        CHECK_OK(tonn_stream_destroy(line[leaver]->stream));
        CHECK_EQ(outcome_of(line[leaver]), TONN_STALE_HANDLE);
        line[leaver] = NULL;
    }
    for (size_t i = 0; i < COUNT(line); i++) {
        if (!line[i])
            continue;
        CHECK_OK(tonn_free(f.stream, held));
        CHECK_OK(outcome_of(line[i]));
        held = line[i]->buffer;
    }
}

CASE(waiting, free_that_is_not_enough_wakes_nobody)
{
    fixture f = open_target("budget=8M");
    tonn_buffer held = new_buffer(f.stream, 4 * MIB);
    request *waiters[] = {start_waiting(f.stream, NULL, 6 * MIB),
                          start_waiting(f.stream, NULL, KIB)};
    for (int i = 0; i < 200; i++) {
        CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, KIB)));
        nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
    }
    CHECK_OK(tonn_free(f.stream, held));
    for (size_t i = 0; i < COUNT(waiters); i++) {
        CHECK_OK(outcome_of(waiters[i]));
        CHECK_AT_MOST(waiters[i]->sleep_count, 50);
    }
}

CASE(waiting, every_way_of_making_room_wakes_it)
{
    fixture f = open_target("budget=16M;budget.named=cache=4M");
    tonn_buffer held = new_buffer_in(f.stream, "cache", 4 * MIB);
    request *waiter = start_waiting(f.stream, "cache", 4 * MIB);
    CHECK_OK(tonn_budget_set(f.device, "cache", 8 * MIB));
    CHECK_OK(outcome_of(waiter));
    CHECK_OK(tonn_free(f.stream, held));
    CHECK_OK(tonn_free(f.stream, waiter->buffer));

    CHECK_OK(tonn_budget_charge(f.device, NULL, 8 * MIB));
    waiter = start_waiting(f.stream, NULL, 16 * MIB);
    CHECK_OK(tonn_budget_refund(f.device, NULL, 8 * MIB));
    CHECK_OK(outcome_of(waiter));
    CHECK_OK(tonn_free(f.stream, waiter->buffer));

    CHECK_OK(reserve(f.device, "job", 8 * MIB));
    waiter = start_waiting(f.stream, NULL, 16 * MIB);
    CHECK_OK(tonn_budget_remove(f.device, "job"));
    CHECK_OK(outcome_of(waiter));
}

CASE(waiting, ends_when_it_can_no_longer_fit_or_its_stream_goes)
{
    fixture f = open_target("budget.named=cache=4M");
    new_buffer_in(f.stream, "cache", 4 * MIB);
    tonn_stream *brief = new_stream(f.device);
    request *waiter = start_waiting(brief, "cache", MIB);
    CHECK_OK(tonn_stream_destroy(brief));
    CHECK_EQ(outcome_of(waiter), TONN_STALE_HANDLE);
    waiter = start_waiting(f.stream, "cache", 4 * MIB);
    CHECK_OK(tonn_budget_set(f.device, "cache", MIB));
    CHECK_EQ(outcome_of(waiter), TONN_OVER_BUDGET);
}

CASE(waiting, two_that_each_hold_half_time_out_and_too_much_fails_at_once)
{
    fixture f = open_target("budget=16M");
    request *both = case_memory(2 * sizeof *both);
    for (size_t i = 0; i < 2; i++) {
        both[i] = (request){.stream = new_stream(f.device), .bytes = MIB, .timeout_ms = 30};
        new_buffer(both[i].stream, 8 * MIB);
    }
    run_threads(make_request, both, sizeof *both, 2);
    CHECK(both[0].status == TONN_TIMEOUT && both[1].status == TONN_TIMEOUT);
    tonn_buffer buffer;
    CHECK_FAILS(alloc_in(f.stream, NULL, MIB, 1, &buffer), TONN_TIMEOUT);
    CHECK_SAYS("free 1 MiB");
    CHECK_FAILS(alloc_in(f.stream, NULL, 17 * MIB, FOR_EVER, &buffer), TONN_OVER_BUDGET);
    CHECK_EQ(stats_of(f.device).allocation_count, 2);
}

CASE(waiting, placed_request_tries_every_device_before_it_waits)
{
    fixture f = open_target("budget=8M");
    new_buffer(f.stream, 8 * MIB);
    tonn_placement near = {
        .struct_size = sizeof near, .policy = TONN_POLICY_NEAR, .device = f.device};
    tonn_alloc_options patient = {.struct_size = sizeof patient, .timeout_ms = 10};
    tonn_stream *stream;
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_placed(f.context, 8 * MIB, &near, &patient, &stream, &buffer));
    CHECK(tonn_stream_device(stream) == second_device(&f));
    CHECK_FAILS(tonn_alloc_placed(f.context, MIB, &near, &patient, &stream, &buffer), TONN_TIMEOUT);
}

typedef struct scratcher {
    tonn_stream *stream;
    atomic_uint calls;
} scratcher;

static void use_scratch(const tonn_pressure *pressure, void *argument)
{
    (void)pressure;
    scratcher *self = argument;
    tonn_buffer scratch;
    self->calls++;
    if (tonn_alloc(self->stream, KIB, &scratch) == TONN_OK)
        tonn_free(self->stream, scratch);
}

CASE(waiting, two_waiters_do_not_keep_each_other_busy_through_a_callback)
{
    fixture f = open_target("budget.named=left=1M,right=1M");
    scratcher *callback = case_memory(sizeof *callback);
    callback->stream = f.stream;
    CHECK_OK(tonn_reclaim_add(f.device, 0, use_scratch, callback));
    request *both = case_memory(2 * sizeof *both);
    for (size_t i = 0; i < 2; i++) {
        both[i] = (request){
            .stream = f.stream, .budget = i ? "left" : "right", .bytes = MIB, .timeout_ms = 200};
        new_buffer_in(f.stream, both[i].budget, KIB);
    }
    run_threads(make_request, both, sizeof *both, 2);
    CHECK(both[0].status == TONN_TIMEOUT && both[1].status == TONN_TIMEOUT);
    CHECK_AT_MOST(callback->calls, 200);
}

CASE(waiting, close_wakes_all_waiters)
{
    tonn_context *context;
    CHECK_OK(tonn_open("environment=off;backend=emu;budget=4M", &context));
    tonn_stream *stream = default_stream(tonn_device_at(context, 0));
    new_buffer(stream, 4 * MIB);
    request *waiters[4];
    for (size_t i = 0; i < COUNT(waiters); i++)
        waiters[i] = start_waiting(stream, NULL, MIB);
    CHECK_OK(tonn_close(context));
    for (size_t i = 0; i < COUNT(waiters); i++)
        CHECK_EQ(outcome_of(waiters[i]), TONN_CLOSED);
}

enum {
    THREADS = 16,
    SLOTS = 8
};

/* Buffers that only the reclaim callback frees. */
typedef struct store {
    tonn_stream *stream;
    _Atomic uint64_t slots[SLOTS];
    atomic_uint reclaimed;
    atomic_uint failures;
} store;

typedef struct customer {
    store *shared;
    tonn_stream *stream;
    uint64_t seed;
    unsigned contended;
} customer;

static bool swap_slot(store *shared, size_t slot, tonn_buffer in)
{
    tonn_buffer out = {atomic_exchange(&shared->slots[slot], in.id)};
    shared->failures += tonn_free(shared->stream, out) != TONN_OK;
    return out.id != 0;
}

static void clear_slots(const tonn_pressure *pressure, void *argument)
{
    (void)pressure;
    store *shared = argument;
    for (size_t slot = 0; slot < SLOTS; slot++)
        shared->reclaimed += swap_slot(shared, slot, (tonn_buffer){0});
}

static void do_nothing(const tonn_pressure *pressure, void *argument)
{
    (void)pressure;
    (void)argument;
}

static void *shared_around(void *argument)
{
    static const char *const budgets[] = {NULL, "left", "left/inner", "right"};
    customer *self = argument;
    store *shared = self->shared;
    tonn_device *device = tonn_stream_device(self->stream);
    for (int visit = 0; visit < 300; visit++) {
        const char *budget = budgets[next_random(&self->seed) % COUNT(budgets)];
        uint64_t mark = next_random(&self->seed), seen = 0;
        size_t bytes = sizeof mark + mark % (6 * MIB);
        tonn_buffer held, spare;
        tonn_stats stats = {.struct_size = sizeof stats};
        bool failed = alloc_in(self->stream, budget, bytes, FOR_EVER, &held) ||
                      tonn_write(self->stream, held, bytes - sizeof mark, &mark, sizeof mark) ||
                      tonn_reclaim_add(device, 1, do_nothing, self);
        /* Stored before `held` is freed, since that free wakes a waiter, which must find it. */
        if (tonn_alloc(self->stream, bytes / 4, &spare) == TONN_OK)
            swap_slot(shared, mark % SLOTS, spare);
        failed = failed || tonn_reclaim_remove(device, do_nothing, self) ||
                 tonn_read(self->stream, &seen, held, bytes - sizeof mark, sizeof mark) ||
                 tonn_device_stats(device, &stats) || tonn_free(self->stream, held);
        shared->failures += failed || seen != mark;
        self->contended += stats.waiting_count > 0;
    }
    return NULL;
}

CASE(waiting, sixteen_threads_wait_reclaim_and_free_with_no_lost_wake_up)
{
    fixture f = open_target("budget=16M;budget.named=left=10M,left/inner=7M,right=8M");
    store *shared = case_memory(sizeof *shared);
    shared->stream = f.stream;
    CHECK_OK(tonn_reclaim_add(f.device, 0, clear_slots, shared));
    customer *customers = case_memory(THREADS * sizeof *customers);
    for (size_t i = 0; i < THREADS; i++)
        customers[i] = (customer){.shared = shared, .stream = new_stream(f.device), .seed = i};
    run_threads(shared_around, customers, sizeof *customers, THREADS);
    CHECK_EQ(shared->failures, 0);
    unsigned contended = 0;
    for (size_t i = 0; i < THREADS; i++)
        contended += customers[i].contended;
    CHECK(shared->reclaimed > 0 && contended > 0);
    clear_slots(NULL, shared);
    CHECK_EQ(stats_of(f.device).live_bytes + budget_info(f.device, "left").live_bytes, 0);
}
