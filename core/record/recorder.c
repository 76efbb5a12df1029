#include "record/recorder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/lock.h"
#include "base/os_sharing.h"
#include "base/os_watching.h"
#include "record/transcript.h"
#include "text/text.h"

#define HEADER_MARK "version 1\nrecorded "
#define NO_MEMORY "the host had no memory left"

enum {
    FLUSH_PERIOD_US = 50000,
    MOST_NUMBERED_FILES = 1000000
};

typedef struct device_ring {
    tonn_trace_ring ring;
    tonn_trace_device device;
    struct device_ring *next;
} device_ring;

struct tonn_recorder {
    tonn_os_thread *thread;
    atomic_uint wake_count;
    atomic_bool is_stopping;
    char path[TONN_OS_PATH_BYTES];

    /* Guards the members below, and the removal of frames. No other lock is taken under it. */
    tonn_lock lock;
    tonn_os_output output;
    device_ring *rings;
    bool has_begun;
    bool has_ended;
    char reason[128];
    tonn_transcript transcript;
};

static void stop_with_error(tonn_recorder *recorder, const char *reason)
{
    if (reason && !recorder->has_ended) {
        snprintf(recorder->reason, sizeof recorder->reason, "%s", reason);
        recorder->has_ended = true;
    }
}

static void write_out(tonn_recorder *recorder, const char *text, size_t length)
{
    if (!recorder->has_ended)
        stop_with_error(recorder, tonn_os_output_write(&recorder->output, text, length));
}

static void begin(tonn_recorder *recorder)
{
    static const char header[] = HEADER_MARK TONN_VERSION "\n";
    recorder->has_begun = true;
    stop_with_error(recorder, tonn_os_output_truncate(&recorder->output));
    write_out(recorder, header, sizeof header - 1);
}

static void drain(tonn_recorder *recorder, device_ring *source)
{
    tonn_transcript *transcript = &recorder->transcript;
    uint64_t put = atomic_load(&source->ring.put);
    while (!recorder->has_ended && atomic_load(&source->ring.taken) < put) {
        if (!recorder->has_begun)
            begin(recorder);
        if (!tonn_transcribe(transcript, &source->ring, &source->device, put))
            stop_with_error(recorder, NO_MEMORY);
        write_out(recorder, transcript->text, transcript->length);
    }
    atomic_store(&source->ring.taken, put);
}

static void flush(tonn_recorder *recorder, bool is_last)
{
    tonn_lock_acquire(&recorder->lock);
    for (device_ring *each = recorder->rings; each; each = each->next)
        drain(recorder, each);
    /* If no device was used, an earlier recording is kept. An empty file is not a valid trace,
     * though, so it gets a header. */
    if (is_last && !recorder->has_begun && tonn_os_output_is_empty(&recorder->output))
        begin(recorder);
    if (is_last && recorder->has_begun)
        write_out(recorder, "end\n", strlen("end\n"));
    recorder->has_ended |= is_last;
    tonn_lock_release(&recorder->lock);
}

void tonn_recorder_flush(tonn_recorder *recorder)
{
    flush(recorder, false);
}

void tonn_recorder_run_out_of_memory(tonn_recorder *recorder)
{
    flush(recorder, false);
    tonn_lock_acquire(&recorder->lock);
    stop_with_error(recorder, NO_MEMORY);
    tonn_lock_release(&recorder->lock);
}

void tonn_recorder_end(tonn_recorder *recorder)
{
    flush(recorder, true);
    tonn_os_output_release(&recorder->output);
}

void tonn_recorder_wake(tonn_recorder *recorder)
{
    atomic_fetch_add(&recorder->wake_count, 1);
    tonn_os_wake_one(&recorder->wake_count);
}

static void run(void *argument)
{
    tonn_recorder *recorder = argument;
    for (unsigned seen = 0; !atomic_load(&recorder->is_stopping);) {
        tonn_os_wait(&recorder->wake_count, seen, FLUSH_PERIOD_US);
        seen = atomic_load(&recorder->wake_count);
        tonn_recorder_flush(recorder);
    }
}

/* Replaces %p, %n and %% in `name`. False if the path is too long. Sets `*is_numbered` on a %n. */
static bool expand_name(const char *name, uint64_t number, char path[TONN_OS_PATH_BYTES],
                        bool *is_numbered)
{
    enum {
        NUMBER_BYTES = 24
    };
    size_t length = 0;
    for (; *name && length + NUMBER_BYTES < TONN_OS_PATH_BYTES; name++) {
        char code = (char)(*name == '%' && name[1] && strchr("pn%", name[1]) ? *++name : 0);
        *is_numbered |= code == 'n';
        if (code == 'p' || code == 'n')
            length += (size_t)snprintf(path + length, NUMBER_BYTES, "%" PRIu64,
                                       code == 'p' ? tonn_os_this_process().id : number);
        else
            path[length++] = *name;
    }
    path[length] = '\0';
    return !*name;
}

static const char *claim_file(tonn_recorder *recorder, const char *name)
{
    const char *reason = tonn_os_output_exists;
    for (uint64_t n = 1; reason == tonn_os_output_exists && n <= MOST_NUMBERED_FILES; n++) {
        bool is_numbered = false;
        if (!expand_name(name, n, recorder->path, &is_numbered))
            return "it is longer than a path can be";
        reason = tonn_os_output_claim(recorder->path, is_numbered ? NULL : HEADER_MARK,
                                      &recorder->output);
    }
    return reason;
}

tonn_status tonn_recorder_open(const char *name, tonn_recorder **out)
{
    *out = NULL;
    if (tonn_switch_is_off(tonn_span_of(name)))
        return TONN_OK;
    if (tonn_switch_is_on(tonn_span_of(name)))
        return TONN_FAIL(TONN_BAD_CONFIG,
                         "cannot use record=%s: it takes a file, as in record=run.trace", name);
    tonn_recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder)
        return TONN_FAIL_HOST_MEMORY("a recording");
    const char *reason = claim_file(recorder, name);
    if (!reason && (recorder->thread = tonn_os_thread_start(run, recorder))) {
        *out = recorder;
        return TONN_OK;
    }
    tonn_status status =
        reason ? TONN_FAIL(TONN_BAD_CONFIG,
                           "cannot record to %s: %s; give record another file, in which %%p is "
                           "the process id and %%n a new number",
                           TONN_QUOTE(tonn_span_of(recorder->path)), reason)
               : TONN_FAIL_HOST_MEMORY("a recording's thread");
    return tonn_recorder_close(recorder, status);
}

tonn_trace_ring *tonn_recorder_add_ring(tonn_recorder *recorder, size_t device_index)
{
    device_ring *added = aligned_alloc(_Alignof(device_ring), sizeof *added);
    if (!added)
        return NULL;
    atomic_init(&added->ring.put, 0);
    atomic_init(&added->ring.taken, 0);
    added->ring.pause_at = 0;
    added->ring.recorder = recorder;
    added->device = (tonn_trace_device){.index = device_index};
    tonn_lock_acquire(&recorder->lock);
    added->next = recorder->rings;
    recorder->rings = added;
    tonn_lock_release(&recorder->lock);
    return &added->ring;
}

tonn_status tonn_recorder_close(tonn_recorder *recorder, tonn_status earlier)
{
    if (!recorder)
        return earlier;
    atomic_store(&recorder->is_stopping, true);
    tonn_recorder_wake(recorder);
    if (recorder->thread)
        tonn_os_thread_join(recorder->thread);
    tonn_recorder_end(recorder);
    tonn_os_output_close(&recorder->output);
    if (earlier == TONN_OK && recorder->reason[0])
        earlier = TONN_FAIL(TONN_UNAVAILABLE, "the recording in %s stops early: %s",
                            TONN_QUOTE(tonn_span_of(recorder->path)), recorder->reason);
    for (device_ring *each = recorder->rings, *next; each; each = next) {
        next = each->next;
        tonn_trace_device_destroy(&each->device);
        free(each);
    }
    free(recorder);
    return earlier;
}
