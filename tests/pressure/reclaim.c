/* Reclaim callbacks. */
#include <string.h>

#include "pressure/pressure.h"

typedef struct hoard {
    tonn_stream *stream;
    tonn_buffer buffers[8];
    size_t count;
    char mark;
    char *log;
    uint64_t wanted_bytes;
    char budget[32];
    tonn_status inner_status;
} hoard;

static void note(const tonn_pressure *pressure, hoard *self)
{
    self->log[strlen(self->log)] = self->mark;
    self->wanted_bytes = pressure->wanted_bytes;
    strncpy(self->budget, pressure->budget ? pressure->budget : "", sizeof self->budget - 1);
}

static void free_one(const tonn_pressure *pressure, void *argument)
{
    hoard *self = argument;
    note(pressure, self);
    if (self->count)
        self->inner_status = tonn_free(self->stream, self->buffers[--self->count]);
}

static hoard *new_hoard(const fixture *f, const char *budget, size_t count, char mark, char *log)
{
    hoard *self = case_memory(sizeof *self);
    *self = (hoard){.stream = f->stream, .mark = mark, .log = log};
    while (self->count < count)
        self->buffers[self->count++] = new_buffer_in(f->stream, budget, 4 * MIB);
    return self;
}

CASE(reclaim, callbacks_run_by_priority_and_only_until_it_fits)
{
    fixture f = open_target("budget=32M");
    char *log = case_memory(512);
    hoard *low = new_hoard(&f, NULL, 4, 'L', log);
    CHECK_OK(tonn_reclaim_add(f.device, -1, free_one, low));
    CHECK_OK(tonn_reclaim_add(f.device, 5, free_one, new_hoard(&f, NULL, 2, 'H', log)));
    CHECK_OK(tonn_reclaim_add(f.device, 5, free_one, new_hoard(&f, NULL, 2, 'M', log)));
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
    hoard *elsewhere = new_hoard(&f, NULL, 8, 'E', log);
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
    hoard *self = argument;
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
    hoard *self = new_hoard(&f, NULL, 4, 'A', log);
    CHECK_OK(tonn_reclaim_add(f.device, 0, allocate_too, self));
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(f.stream, 8 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("cannot allocate 8 MiB");
    CHECK_EQ(self->inner_status, TONN_OVER_BUDGET);
    CHECK(strlen(log) >= 1 && strlen(log) <= 5);
}

static void remove_itself(const tonn_pressure *pressure, void *argument)
{
    hoard *self = argument;
    free_one(pressure, self);
    self->inner_status = tonn_reclaim_remove(pressure->device, remove_itself, self);
}

CASE(reclaim, callback_may_remove_itself)
{
    fixture f = open_target("budget=16M");
    char *log = case_memory(512);
    hoard *self = new_hoard(&f, NULL, 4, 'R', log);
    CHECK_OK(tonn_reclaim_add(f.device, 0, remove_itself, self));
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(f.stream, 8 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_TEXT(log, "R");
    CHECK_EQ(self->inner_status, TONN_OK);
}
