/* Admits or refuses each call, and counts it. */
#include "standins/machine/calls.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "standins/machine/capture.h"
#include "standins/machine/contexts.h"

enum {
    COUNTER_SLOTS = 509, /* far more than there are functions */
    MOST_FAILURES = 8
};

typedef struct counter {
    const char *name;
    uint64_t count;
} counter;

typedef struct failure {
    const char *name; /* NULL if the slot is vacant */
    unsigned skip;
    int code;
} failure;

_Thread_local thread_state this_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t epoch = 1;
static uint64_t thread_count;
static bool has_handlers;
/* These two are read in a forked child, where the lock may be held for ever. */
static atomic_bool started;
static atomic_bool forked;

static struct {
    bool configured;
    bool unloaded;
    counter counters[COUNTER_SLOTS];
    failure failures[MOST_FAILURES];
} run;

void misuse(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s stand-in: %s: %s\n", vendor.name,
            this_thread.call ? this_thread.call : "queued work", text);
    abort();
}

void machine_lock(void)
{
    machine_relock();
    if (!run.configured)
        settings_read();
    run.configured = true;
    if (this_thread.epoch != epoch)
        this_thread =
            (thread_state){.id = ++thread_count, .epoch = epoch, .call = this_thread.call};
}

void machine_relock(void)
{
    pthread_mutex_lock(&lock);
}

void machine_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void machine_wait(pthread_cond_t *condition)
{
    pthread_cond_wait(condition, &lock);
}

static void note_fork(void)
{
    forked = started;
}

void calls_unload(void)
{
    if (forked)
        return;
    machine_relock();
    run.unloaded = true;
    machine_unlock();
}

bool calls_are_unloaded(void)
{
    return run.unloaded;
}

static void start(void)
{
    started = true;
    if (!has_handlers && (atexit(calls_unload) != 0 || pthread_atfork(NULL, NULL, note_fork) != 0))
        misuse("cannot register the exit and fork handlers");
    has_handlers = true;
}

/* Each function passes the same string every time, so its address will do as a key. */
static void count_call(const char *name)
{
    size_t slot = (uintptr_t)name % COUNTER_SLOTS;
    while (run.counters[slot].name && run.counters[slot].name != name)
        slot = (slot + 1) % COUNTER_SLOTS;
    run.counters[slot].name = name;
    run.counters[slot].count++;
}

uint64_t calls_count(const char *name)
{
    uint64_t total = 0;
    for (const counter *c = run.counters; c < run.counters + COUNTER_SLOTS; c++)
        if (c->name && (!name || strcmp(c->name, name) == 0))
            total += c->count;
    return total;
}

void calls_fail(const char *name, unsigned skip, int code)
{
    for (failure *f = run.failures; f < run.failures + MOST_FAILURES; f++)
        if (!f->name) {
            *f = (failure){name, skip, code};
            return;
        }
    misuse("more than %d failures are pending", MOST_FAILURES);
}

void calls_cancel_failures(void)
{
    memset(run.failures, 0, sizeof run.failures);
}

static int planned_failure(const char *name)
{
    for (failure *f = run.failures; f < run.failures + MOST_FAILURES; f++)
        if (f->name && strcmp(f->name, name) == 0 && f->skip-- == 0) {
            f->name = NULL;
            return f->code;
        }
    return OK;
}

static bool includes(unsigned needs, unsigned need)
{
    return (needs & need) == need;
}

static int admit(const char *name, unsigned needs)
{
    int code = run.unloaded ? UNLOADED : planned_failure(name);
    if (!code && includes(needs, NEEDS_DEVICES) && settings.device_count == 0)
        code = NO_DEVICE;
    if (!code && includes(needs, vendor.has_contexts ? NEEDS_RUNTIME : NEEDS_CONTEXT))
        code = context_ensure();
    if (!code && includes(needs, NEEDS_CURRENT))
        code = context_check(context_current());
    if (!code && includes(needs, UNSAFE))
        code = capture_check_unsafe_call();
    return code;
}

bool call_begin(const char *name, unsigned needs)
{
    this_thread.call = name;
    if (this_thread.in_host_function)
        misuse("called from a host function");
    if (forked) {
        if (!vendor.detects_fork)
            misuse("called in a forked child");
        this_thread.refusal = NOT_INITIALIZED;
        return false;
    }
    machine_lock();
    if (!started)
        start();
    count_call(name);
    this_thread.refusal = admit(name, needs);
    if (this_thread.refusal)
        call_end(OK);
    return !this_thread.refusal;
}

int call_end(int code)
{
    this_thread.call = NULL;
    machine_unlock();
    return code;
}

void calls_reset(void)
{
    memset(&run, 0, sizeof run);
    started = false;
    epoch++;
}
