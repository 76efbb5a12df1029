#include "trial.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) _Noreturn static void fail(const trial *run,
                                                                 const char *format, ...)
{
    printf("The program of seed %" PRIu64 ", with %s\n", run->seed, run->options);
    printf("Memories %d and %d are the host's. Offsets count in the last %d bytes of a buffer.\n",
           SCRATCH, ORDINARY, WINDOW_BYTES);
    for (int i = 0; i < run->expected.call_count; i++)
        call_print(&run->expected.calls[i], i);
    printf("The library's last error: %s\nFAILED, seed %" PRIu64 ": ", tonn_last_error(),
           run->seed);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    fflush(stdout);
    _Exit(EXIT_FAILURE); /* the streams' threads are still running */
}

void trial_open(trial *run)
{
    model_start(&run->expected);
    run->has_raced = false;
    if (player_open(&run->real, run->options) != TONN_OK)
        fail(run, "the context did not open");
}

bool trial_is_emulated(const trial *run, int device)
{
    tonn_device_info info = {.struct_size = sizeof info};
    if (tonn_device_describe(tonn_device_at(run->real.context, (size_t)device), &info) != TONN_OK)
        fail(run, "device %d has no description", device);
    return strcmp(info.backend, "emu") == 0;
}

static void compare_bytes(trial *run, int memory, size_t offset, size_t count)
{
    const int16_t *values = run->expected.memories[memory].values;
    const uint8_t *bytes = run->real.memories[memory].host;
    for (size_t i = offset; i < offset + count; i++) {
        if (values[i] == UNKNOWN)
            continue;
        if (bytes[i] != values[i])
            fail(run, "byte %zu of memory %d is %d, not %d", i, memory, bytes[i], values[i]);
        run->seen.features[BYTES_COMPARED]++;
    }
}

/* Whole names only: tonn_copy is not named by tonn_copy_2d. */
static int count_mentions(const char *message, const char *name)
{
    int count = 0;
    for (const char *at = message; (at = strstr(at, name)) != NULL;) {
        at += strlen(name);
        count += *at != '_' && !isalnum((unsigned char)*at);
    }
    return count;
}

static bool names_conflict(const model *expected, const char *message, call_kind later,
                           conflict earlier)
{
    call_kind what = expected->calls[earlier.call].kind;
    if (count_mentions(message, call_function(later)) == 0 ||
        count_mentions(message, call_function(what)) < (what == later ? 2 : 1))
        return false;
    const model_memory *memory = &expected->memories[earlier.memory];
    char label[40];
    snprintf(label, sizeof label, LABEL_FORMAT, earlier.memory);
    return memory->is_host || expected->calls[memory->allocation].kind == ALLOC ||
           strstr(message, label);
}

static void check_message(const trial *run, const call *made, const verdict *judged)
{
    for (int i = 0; i < judged->conflict_count; i++)
        if (names_conflict(&run->expected, tonn_last_error(), made->kind, judged->conflicts[i]))
            return;
    fail(run, "the message does not name both functions and the label; one conflict is call %d",
         judged->conflicts[0].call);
}

static feature kind_of_race(const model *expected, const verdict *judged)
{
    feature kind = RACES_OVER_HOST_MEMORY;
    for (const conflict *each = judged->conflicts;
         each < judged->conflicts + judged->conflict_count; each++) {
        if (model_is_allocation(expected, *each))
            return RACES_WITH_ALLOCATION;
        if (!expected->memories[each->memory].is_host)
            kind = RACES_OVER_BUFFER;
    }
    return kind;
}

static void count_race(trial *run, const call *made, const verdict *judged)
{
    const model *expected = &run->expected;
    int other = expected->calls[judged->conflicts[0].call].stream;
    size_t *features = run->seen.features;
    run->seen.racy[made->kind]++;
    features[kind_of_race(expected, judged)]++;
    features[RACES_WITH_DESTROYED_STREAM] += run->is_destroyed[other];
    if (made->stream == NONE)
        return;
    int here = expected->stream_devices[made->stream];
    int there = expected->stream_devices[other];
    features[RACES_BETWEEN_DEVICES] += here != there;
    features[RACES_BETWEEN_BACKENDS] +=
        trial_is_emulated(run, here) != trial_is_emulated(run, there);
    features[RACES_AFTER_REUSE] += run->reused_from[made->stream] == other;
}

static bool share_bytes(const tonn_buffer_info *first, const tonn_buffer_info *second)
{
    return first->memory == second->memory && first->offset < second->offset + second->bytes &&
           second->offset < first->offset + first->bytes;
}

/* Notes a new buffer that reuses one whose free the program has not waited for. The pool's own wait
 * then orders the two streams, which could hide later races between them. */
static void note_reuse(trial *run, const call *made)
{
    const model *expected = &run->expected;
    tonn_buffer_info *place = &run->places[made->subject];
    *place = (tonn_buffer_info){.struct_size = sizeof *place};
    if (tonn_buffer_describe(run->real.context, run->real.memories[made->subject].buffer, place) !=
        TONN_OK)
        fail(run, "the new buffer has no description");
    for (int i = expected->call_count - 1; i >= 0; i--) {
        const call *earlier = &expected->calls[i];
        if (earlier->kind != FREE || earlier->status != TONN_OK ||
            !share_bytes(place, &run->places[earlier->subject]))
            continue;
        if (!model_is_after(expected, made->stream, i)) {
            run->reused_from[made->stream] = earlier->stream;
            run->seen.features[UNORDERED_REUSES]++;
        }
        return;
    }
}

static void follow_success(trial *run, const call *made, const verdict *judged)
{
    if (judged->needs_order)
        run->seen.ordered[made->kind]++;
    run->seen.features[THIRD_STREAM_ORDERS] += judged->needs_third_stream;
    run->seen.features[HOST_FUNCTION_WAIVERS] += judged->needs_waiver;
    if (made->kind == READ)
        compare_bytes(run, made->spans[0].memory, made->spans[0].offset, made->spans[0].row_bytes);
    if (made->kind == ALLOC || made->kind == ALLOC_WITH)
        note_reuse(run, made);
    if (made->kind == STREAM_CREATE || made->kind == DEVICE_STREAM ||
        made->kind == STREAM_DESTROY) {
        run->is_destroyed[made->stream] = made->kind == STREAM_DESTROY;
        run->reused_from[made->stream] = NONE;
    }
}

tonn_status trial_call(trial *run, call next)
{
    if (run->expected.call_count == MOST_CALLS)
        fail(run, "the program is too long for the test");
    verdict judged;
    model_judge(&run->expected, &next, &judged);
    if (next.kind == HOST_FREE && judged.status == TONN_OK)
        compare_bytes(run, next.subject, 0, WINDOW_BYTES);
    player_call(&run->real, &next);
    model_apply(&run->expected, &next);
    run->seen.features[CALLS]++;
    bool allocates = next.kind == ALLOC || next.kind == ALLOC_WITH;
    if (allocates && run->is_tight && next.status == TONN_OVER_BUDGET)
        return next.status;
    if (next.status != judged.status && judged.status == TONN_RACE)
        fail(run, "a miss: the last call races with call %d over memory %d",
             judged.conflicts[0].call, judged.conflicts[0].memory);
    if (next.status != judged.status)
        fail(run, "the last call should give %s", tonn_status_name(judged.status));
    if (next.status == TONN_RACE) {
        run->has_raced = true;
        check_message(run, &next, &judged);
        count_race(run, &next, &judged);
    } else if (next.status == TONN_OK) {
        follow_success(run, &next, &judged);
    } else {
        run->seen.features[STALE_CALLS]++;
    }
    return next.status;
}

void trial_close(trial *run)
{
    tonn_status status = tonn_close(run->real.context);
    if (status != TONN_OK) /* a sync does not report a race that a call has already returned */
        fail(run, "tonn_close gave %s", tonn_status_name(status));
    compare_bytes(run, ORDINARY, 0, WINDOW_BYTES);
    run->seen.features[run->has_raced ? RACY_PROGRAMS : CLEAN_PROGRAMS]++;
}
