/* Checks each call of a trial, and what is left after the close. */
#include "trial.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "heap.h"
#include "support/clock.h"
#include "tensor/dlpack_abi.h"

enum {
    MESSAGE_BYTES = 1024,
    SETTLE_MS = 1000
};

/* What a failed call must leave as it was, summed over the devices. */
typedef struct counts {
    uint64_t live_bytes;
    uint64_t peak_live_bytes;
    uint64_t allocation_count;
    uint64_t host_live_bytes;
    tonn_arena_info arena; /* but for its cache */
} counts;

static counts counts_before;
static char message_before[MESSAGE_BYTES];
static bool has_reported;

static fault *fault_of(const trial *run)
{
    return run->source == TRIAL_HOST ? &heap_fault : &spy.fault;
}

void trial_fail(const trial *run, const char *format, ...)
{
    fprintf(stderr, "%s: ", run->totals->call);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    for (spy_call call = 0; call < SPY_CALL_COUNT; call++)
        if (RELAXED_GET(spy.failures[call]))
            fprintf(stderr, " [%s failed]", spy_call_name(call));
    fputc('\n', stderr);
    _Exit(1);
}

void trial_begin(trial *run)
{
    spy.trigger = run->call;
    spy.fails_as_full = run->source == TRIAL_FULL;
    RELAXED_SET(fault_of(run)->calls, 0);
    RELAXED_SET(fault_of(run)->first, run->nth);
    RELAXED_SET(fault_of(run)->last, run->span == TRIAL_ONCE ? run->nth : UINT64_MAX);
}

static void count_arena(const trial *run, counts *sum)
{
    tonn_arena_info info = {.struct_size = sizeof info};
    if (tonn_arena_describe(run->arena, &info) != TONN_OK)
        trial_fail(run, "the arena has no description: %s", tonn_last_error());
    info.reserved_bytes = 0;
    if (!run->may_yield)
        sum->arena = info;
    else if (info.state == TONN_ARENA_PAUSED)
        sum->live_bytes += info.live_bytes;
}

/* The pool gives memory back on a thread of its own, and counts it just after the driver does. */
static tonn_stats settled_stats(const trial *run, size_t index)
{
    for (int64_t since_ms = now_ms();; pause_us(200)) {
        tonn_stats stats = {.struct_size = sizeof stats};
        if (tonn_device_stats(tonn_device_at(run->context, index), &stats) != TONN_OK)
            trial_fail(run, "there are no statistics: %s", tonn_last_error());
        uint64_t held = RELAXED_GET(spy.devices[index].held_bytes);
        uint64_t peak = RELAXED_GET(spy.devices[index].peak_held_bytes);
        if (stats.reserved_bytes == held && peak <= stats.budget_bytes)
            return stats;
        if (now_ms() - since_ms > SETTLE_MS)
            trial_fail(run,
                       "device %zu counts %" PRIu64 " bytes reserved of %" PRIu64
                       "; the driver has %" PRIu64 " and had %" PRIu64,
                       index, stats.reserved_bytes, stats.budget_bytes, held, peak);
    }
}

static counts take_counts(const trial *run)
{
    counts sum = {0};
    if (run->arena)
        count_arena(run, &sum);
    for (size_t i = 0; run->context && i < tonn_device_count(run->context); i++) {
        tonn_stats stats = settled_stats(run, i);
        sum.live_bytes += stats.live_bytes;
        sum.peak_live_bytes += run->may_move ? 0 : stats.peak_live_bytes;
        sum.allocation_count += stats.allocation_count;
        sum.host_live_bytes += stats.host_live_bytes;
    }
    return sum;
}

/* Sets a known last error, so that an old message cannot pass for the next call's. */
static void note_call(trial *run, const char *call)
{
    snprintf(run->totals->call, sizeof run->totals->call, "%s", call);
    tonn_device_stats(NULL, NULL);
    snprintf(message_before, sizeof message_before, "%s", tonn_last_error());
}

void trial_before_call(trial *run, const char *call)
{
    counts_before = take_counts(run);
    note_call(run, call);
}

static bool is_fitting(const trial *run, tonn_status status)
{
    if (status == TONN_OVER_BUDGET)
        return run->may_yield;
    if (run->source == TRIAL_HOST)
        return status == TONN_OUT_OF_HOST_MEMORY;
    if (status == TONN_UNAVAILABLE) /* the backend that was asked for did not open */
        return run->context == NULL;
    if (status == TONN_OUT_OF_MEMORY || status == TONN_OUT_OF_HOST_MEMORY)
        return run->source == TRIAL_FULL;
    return status == TONN_DRIVER_ERROR;
}

static void check_message(const trial *run, tonn_status status)
{
    const char *message = tonn_last_error();
    bool is_new = strcmp(message, message_before) != 0;
    if (status == TONN_OK && is_new)
        trial_fail(run, "it succeeded, yet changed the last error to \"%s\"", message);
    if (status != TONN_OK && (!is_new || !strchr(message, ' ')))
        trial_fail(run, "it gave %s and no message", tonn_status_name(status));
    if (status == TONN_DRIVER_ERROR && !strstr(message, "was made to fail"))
        trial_fail(run, "the driver's words are missing from \"%s\"", message);
}

static void check_cause(const trial *run, tonn_status status)
{
    const char *name = tonn_status_name(status);
    if (RELAXED_GET(fault_of(run)->fires) == 0)
        trial_fail(run, "it gave %s though nothing had failed: %s", name, tonn_last_error());
    if (!is_fitting(run, status))
        trial_fail(run, "%s does not fit what failed: %s", name, tonn_last_error());
}

bool trial_after_call(trial *run, tonn_status status, tonn_status expected, bool outputs_are_clear)
{
    check_message(run, status);
    if (status != TONN_OK) {
        if (!outputs_are_clear)
            trial_fail(run, "it failed and left its outputs set: %s", tonn_last_error());
        counts now = take_counts(run);
        if (memcmp(&now, &counts_before, sizeof now) != 0)
            trial_fail(run, "it failed and changed the live counts: %s", tonn_last_error());
    }
    if (status == expected)
        return true;
    check_cause(run, status);
    /* A failed wait is reported at a later sync, and the work after it is no longer ordered. */
    if (strstr(tonn_last_error(), "that it waited for has failed")) {
        has_reported = true;
        trial_end(run);
    }
    if (has_reported)
        trial_fail(run, "it gave %s after the fault was over: %s", tonn_status_name(status),
                   tonn_last_error());
    has_reported = true;
    if (run->span == TRIAL_PERMANENT)
        trial_end(run);
    RELAXED_SET(fault_of(run)->last, 0);
    return false;
}

static void check_leaks(const trial *run, bool unmap_failed)
{
    /* Pages that the driver refuses to unmap cannot be given back, nor can their range. */
    if (unmap_failed) {
        RELAXED_SET(spy.live[SPY_mappings], 0);
        RELAXED_SET(spy.live[SPY_pages], 0);
        RELAXED_SET(spy.live[SPY_ranges], 0);
    }
    if (spy_leak())
        trial_fail(run, "the driver still has %s", spy_leak());
    if (heap_live_threads())
        trial_fail(run, "%zu threads were not joined", heap_live_threads());
    if (heap_live_blocks() && !unmap_failed)
        trial_fail(run, "%zu blocks of host memory leaked", heap_live_blocks());
}

void trial_end(trial *run)
{
    if (run->export)
        run->export->deleter(run->export);
    /* The close must continue after a failed wait, so from here on such a wait lets the work finish
     * first. */
    RELAXED_SET(spy.waits_finish, true);
    uint64_t failed_unmaps = RELAXED_GET(spy.failures[SPY_pages_unmap]);
    note_call(run, "tonn_close");
    tonn_status status = tonn_close(run->context);
    check_message(run, status);
    if (status != TONN_OK)
        check_cause(run, status);
    check_leaks(run, RELAXED_GET(spy.failures[SPY_pages_unmap]) != failed_unmaps);

    run->totals->fired += RELAXED_GET(fault_of(run)->fires) > 0;
    run->totals->reported += has_reported;
    _Exit(0); /* a leak checker's pass at exit would take longer than the trial */
}
