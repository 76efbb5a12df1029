/* Reclaim callbacks. */
#include <string.h>

#include "pressure/pressure.h"

typedef struct evictable {
    tonn_stream *stream;
    tonn_buffer buffers[8];
    size_t count;
    char mark;
    char *log;
    uint64_t wanted_bytes;
    char budget[32];
    tonn_status inner_status;
} evictable;

static void note(const tonn_pressure *pressure, evictable *self)
{
    self->log[strlen(self->log)] = self->mark;
    self->wanted_bytes = pressure->wanted_bytes;
    strncpy(self->budget, pressure->budget ? pressure->budget : "", sizeof self->budget - 1);
}

static void free_one(const tonn_pressure *pressure, void *argument)
{
    evictable *self = argument;
    note(pressure, self);
    if (self->count)
        self->inner_status = tonn_free(self->stream, self->buffers[--self->count]);
}

static evictable *new_evictable(const fixture *f, const char *budget, size_t count, char mark,
                                char *log)
{
    evictable *self = case_memory(sizeof *self);
    *self = (evictable){.stream = f->stream, .mark = mark, .log = log};
    while (self->count < count)
        self->buffers[self->count++] = new_buffer_in(f->stream, budget, 4 * MIB);
    return self;
}

CASE(reclaim, callbacks_run_by_priority_and_only_until_it_fits)
{
    fixture f = open_target("budget=32M");
    char *log = case_memory(512);
    evictable *low = new_evictable(&f, NULL, 4, 'L', log);
    CHECK_OK(tonn_reclaim_add(f.device, -1, free_one, low));
    CHECK_OK(tonn_reclaim_add(f.device, 5, free_one, new_evictable(&f, NULL, 2, 'H', log)));
    CHECK_OK(tonn_reclaim_add(f.device, 5, free_one, new_evictable(&f, NULL, 2, 'M', log)));
    check_plant_error();
    const char *earlier = case_format("%s", tonn_last_error());
    new_buffer(f.stream, 20 * MIB);
    CHECK_TEXT(tonn_last_error(), earlier);
    CHECK_TEXT(log, "HHHMMML");
    CHECK(low->count == 3 && low->wanted_bytes == 4 * MIB && low->inner_status == TONN_OK);
}

CASE(reclaim, retries_stop_when_nothing_is_gained_in_the_full_budget)
{
    fixture f = open_target("budget.named=cache=4M");
    char *log = case_memory(512);
    evictable *elsewhere = new_evictable(&f, NULL, 8, 'E', log);
    new_buffer_in(f.stream, "cache", 3 * MIB);
    CHECK_OK(tonn_reclaim_add(f.device, 0, free_one, elsewhere));
    tonn_buffer buffer;
    CHECK_FAILS(alloc_in(f.stream, "cache", 2 * MIB, 0, &buffer), TONN_OVER_BUDGET);
    CHECK_TEXT(elsewhere->budget, "cache");
    CHECK_FAILS(alloc_in(f.stream, "cache", 5 * MIB, 0, &buffer), TONN_OVER_BUDGET);
    CHECK_OK(tonn_reclaim_remove(f.device, free_one, elsewhere));
    CHECK_FAILS(alloc_in(f.stream, "cache", 2 * MIB, 0, &buffer), TONN_OVER_BUDGET);
    CHECK_TEXT(log, "E");
    CHECK_FAILS(tonn_reclaim_remove(f.device, free_one, elsewhere), TONN_STALE_HANDLE);
}

static void allocate_too(const tonn_pressure *pressure, void *argument)
{
    evictable *self = argument;
    tonn_buffer buffer;
    note(pressure, self);
    self->inner_status = alloc_in(self->stream, NULL, 4 * MIB, UINT64_MAX, &buffer);
    if (tonn_alloc(self->stream, KIB, &buffer) == TONN_OK)
        tonn_free(self->stream, buffer);
}

CASE(reclaim, refused_allocation_inside_a_callback_neither_recurses_nor_waits)
{
    fixture f = open_target("budget=18M");
    char *log = case_memory(512);
    evictable *self = new_evictable(&f, NULL, 4, 'A', log);
    CHECK_OK(tonn_reclaim_add(f.device, 0, allocate_too, self));
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(f.stream, 8 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("cannot allocate 8 MiB");
    CHECK_EQ(self->inner_status, TONN_OVER_BUDGET);
    CHECK(strlen(log) >= 1 && strlen(log) <= 5);
}

static void remove_itself(const tonn_pressure *pressure, void *argument)
{
    evictable *self = argument;
    free_one(pressure, self);
    self->inner_status = tonn_reclaim_remove(pressure->device, remove_itself, self);
}

CASE(reclaim, callback_may_remove_itself)
{
    fixture f = open_target("budget=16M");
    char *log = case_memory(512);
    evictable *self = new_evictable(&f, NULL, 4, 'R', log);
    CHECK_OK(tonn_reclaim_add(f.device, 0, remove_itself, self));
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(f.stream, 8 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_TEXT(log, "R");
    CHECK_EQ(self->inner_status, TONN_OK);
}

enum {
    ENTRIES = 1024,
    ENTRY_BYTES = 4096,
    MOST_CALLS = 8 * ENTRIES /* a callback gives up after this many, so that an endless loop fails
                                and does not hang */
};

/* Fills a budget of 4 MiB, and gives up one entry a call. */
typedef struct cache {
    tonn_stream *stream;
    tonn_buffer entries[ENTRIES];
    size_t count;
    size_t call_count;
    size_t thefts_left;
    bool thief_refills; /* it puts what it takes into the cache */
    bool delegates;     /* it evicts on another thread */
} cache;

static cache *new_cache(const fixture *f, const char *budget)
{
    cache *self = case_memory(sizeof *self);
    self->stream = f->stream;
    CHECK_OK(tonn_stream_set_budget(f->stream, budget));
    while (self->count < ENTRIES)
        self->entries[self->count++] = new_buffer(f->stream, ENTRY_BYTES);
    return self;
}

static void *evict(void *argument)
{
    cache *self = argument;
    (void)tonn_free(self->stream, self->entries[--self->count]);
    return NULL;
}

static void *steal(void *argument)
{
    cache *self = argument;
    tonn_buffer stolen;
    if (tonn_alloc(self->stream, ENTRY_BYTES, &stolen) == TONN_OK && self->thief_refills)
        self->entries[self->count++] = stolen;
    return NULL;
}

static void evict_one(const tonn_pressure *pressure, void *argument)
{
    (void)pressure;
    cache *self = argument;
    if (!self->count || ++self->call_count > MOST_CALLS)
        return;
    if (self->delegates)
        run_threads(evict, self, sizeof *self, 1);
    else
        evict(self);
    if (self->thefts_left) {
        self->thefts_left--;
        run_threads(steal, self, sizeof *self, 1);
    }
}

CASE(reclaim, callback_is_asked_for_as_long_as_it_gains)
{
    for (uint64_t timeout_ms = 0; timeout_ms < 2; timeout_ms++) {
        fixture f = open_target("budget=4M");
        cache *self = new_cache(&f, NULL);
        tonn_buffer buffer;
        CHECK_OK(tonn_reclaim_add(f.device, 0, evict_one, self));
        CHECK_OK(alloc_in(f.stream, NULL, 4 * MIB, timeout_ms, &buffer));
        CHECK_EQ(self->call_count, ENTRIES);
    }
}

CASE(reclaim, room_that_another_thread_takes_first_is_a_gain_all_the_same)
{
    for (int delegates = 0; delegates < 2; delegates++) {
        fixture f = open_target("budget.named=cache=4M");
        cache *self = new_cache(&f, "cache");
        size_t thefts = self->thefts_left = delegates ? 3 : 50;
        self->delegates = delegates;
        CHECK_OK(tonn_reclaim_add(f.device, 0, evict_one, self));
        new_buffer(f.stream, 10 * ENTRY_BYTES);
        CHECK_EQ(self->call_count, thefts + 10);
    }
}

CASE(reclaim, asking_ends_if_another_thread_always_takes_the_room_back)
{
    fixture f = open_target("budget.named=cache=4M");
    cache *self = new_cache(&f, "cache");
    self->thefts_left = SIZE_MAX;
    self->thief_refills = true;
    CHECK_OK(tonn_reclaim_add(f.device, 0, evict_one, self));
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(f.stream, MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("free 1 MiB");
    CHECK_AT_MOST(self->call_count, ENTRIES + 8);
}

static void refill_one(const tonn_pressure *pressure, void *argument)
{
    (void)pressure;
    cache *self = argument;
    self->thief_refills = true;
    steal(self);
}

static void evict_and_refill(const tonn_pressure *pressure, void *argument)
{
    evict_one(pressure, argument);
    refill_one(pressure, argument);
}

/* Evicts only from a full cache, so that it stops making progress and a new round could begin. */
static void evict_in_turns(const tonn_pressure *pressure, void *argument)
{
    cache *self = argument;
    if (self->count == ENTRIES)
        evict_one(pressure, self);
}

CASE(reclaim, callbacks_that_allocate_what_they_free_gain_nothing)
{
    fixture f = open_target("budget.named=cache=4M");
    cache *self = new_cache(&f, "cache");
    tonn_buffer buffer;
    CHECK_OK(tonn_reclaim_add(f.device, 0, evict_and_refill, self));
    CHECK_FAILS(tonn_alloc(f.stream, MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_EQ(self->call_count, 1);
    CHECK_OK(tonn_reclaim_remove(f.device, evict_and_refill, self));
    CHECK_OK(tonn_reclaim_add(f.device, 1, refill_one, self));
    CHECK_OK(tonn_reclaim_add(f.device, 0, evict_in_turns, self));
    CHECK_FAILS(tonn_alloc(f.stream, MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_AT_MOST(self->call_count, 4);
}

static void evict_from_the_third_call(const tonn_pressure *pressure, void *argument)
{
    cache *self = argument;
    if (self->call_count < 2)
        self->call_count++;
    else
        evict_one(pressure, self);
}

CASE(reclaim, waiter_asks_again_though_nothing_is_freed)
{
    fixture f = open_target("budget.named=cache=4M");
    CHECK_OK(tonn_reclaim_add(f.device, 0, evict_from_the_third_call, new_cache(&f, "cache")));
    tonn_buffer buffer;
    CHECK_OK(alloc_in(f.stream, NULL, MIB, UINT64_MAX, &buffer));
}
