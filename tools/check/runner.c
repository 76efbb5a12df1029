/* Runs the jobs in workers. Jobs that share no device run side by side. A failure may have damaged
 * the driver's state, so the case after it always gets a new worker. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "child.h"
#include "common/progress.h"
#include "internal.h"

enum {
    MAX_HANGS = 3 /* each takes the whole timeout */
};

typedef enum step {
    STEP_OPEN,
    STEP_CASE,
    STEP_EXIT
} step;

/* Runs one job at a time. */
typedef struct worker_slot {
    job *job; /* NULL if the slot is free */
    run *run;
    const test_case *entry; /* NULL after the job's last case */
    step step;
    bool cannot_open;
    child *worker;
} worker_slot;

typedef struct device_state {
    bool is_busy;
    bool cannot_open;
    unsigned hang_counts[2]; /* with slabs, and remapping */
} device_state;

typedef struct runner {
    job_list *list;
    uint32_t timeout_s;
    device_state *devices;
    size_t started_count;
    size_t finished_case_count;
    worker_slot slots[MAX_CHILDREN];
    child workers[MAX_CHILDREN];
    packet reply;
} runner;

static void find_case(const runner *self, worker_slot *slot, const test_case *from)
{
    const run *last = &slot->job->runs[slot->job->run_count - 1];
    bool needs_pair = last->device != last->peer;
    slot->entry = next_case(from, self->list->patterns, needs_pair);
    if (!slot->entry && slot->run != last) {
        slot->run++;
        slot->entry = next_case(case_first(), self->list->patterns, needs_pair);
    }
}

static void finish_case(runner *self, worker_slot *slot)
{
    self->finished_case_count++;
    find_case(self, slot, slot->entry->next);
}

static void skip_case(runner *self, worker_slot *slot, const char *reason)
{
    report_skip(self->list->report, reason);
    slot->run->sum.skipped++;
    finish_case(self, slot);
}

static void fail_step(runner *self, worker_slot *slot, const char *reason)
{
    child_kill(slot->worker);
    const char *name = slot->step == STEP_CASE   ? slot->entry->identifier
                       : slot->step == STEP_OPEN ? "process/opens_the_devices"
                                                 : "process/exits_cleanly";
    report_failure(self->list->report, name, run_location(self->list, slot->run), reason,
                   slot->worker->output);
    slot->run->sum.failed++;
    if (slot->step == STEP_CASE)
        finish_case(self, slot);
    if (slot->step == STEP_OPEN) {
        slot->cannot_open = true;
        self->devices[slot->run->device].cannot_open |= slot->run->device == slot->run->peer;
    }
}

static const char *reason_to_give_up(const runner *self, const worker_slot *slot)
{
    const device_state *a = &self->devices[slot->run->device], *b = &self->devices[slot->run->peer];
    if (children_are_interrupted())
        return "the check was interrupted";
    if (slot->cannot_open || a->cannot_open || b->cannot_open)
        return "a device could not be opened";
    if (a->hang_counts[slot->run->remaps] >= MAX_HANGS ||
        b->hang_counts[slot->run->remaps] >= MAX_HANGS)
        return "too many earlier cases hung on the device";
    return NULL;
}

static void send_command(runner *self, worker_slot *slot)
{
    slot->step = slot->worker->pid ? STEP_CASE : STEP_OPEN;
    if (slot->step == STEP_OPEN && !child_start(slot->worker, self->timeout_s)) {
        fail_step(self, slot, short_format("cannot start a process: %s", strerror(errno)).text);
        return;
    }
    char *options = run_options(self->list, slot->run);
    child_send(slot->worker, slot->step == STEP_OPEN ? COMMAND_OPEN : COMMAND_RUN, options,
               slot->entry->identifier);
    free(options);
}

static void set_busy(runner *self, const job *of, bool is_busy)
{
    self->devices[of->runs->device].is_busy = self->devices[of->runs->peer].is_busy = is_busy;
}

/* Afterwards the slot either waits for its worker or is free. */
static void advance(runner *self, worker_slot *slot)
{
    while (slot->entry) {
        const char *reason = reason_to_give_up(self, slot);
        if (reason) {
            skip_case(self, slot, reason);
            continue;
        }
        send_command(self, slot);
        if (slot->worker->pid)
            return;
    }
    if (slot->worker->pid) {
        slot->step = STEP_EXIT;
        child_stop(slot->worker);
    } else {
        set_busy(self, slot->job, false);
        slot->job = NULL;
    }
}

static void take_result(runner *self, worker_slot *slot)
{
    const packet *result = &self->reply;
    if (result->type == RESULT_SKIPPED && slot->step == STEP_CASE) {
        skip_case(self, slot, result->fields[0]);
    } else if (result->type == RESULT_SKIPPED &&
               !slot->job->runs[slot->job->run_count - 1].remaps) {
        /* The driver refuses pages, and the user did not ask for pool.remap=on. */
        while (slot->entry && slot->run->remaps)
            skip_case(self, slot, result->fields[0]);
    } else if (result->type != RESULT_PASSED) {
        fail_step(self, slot, result->fields[0]);
    } else if (slot->step == STEP_CASE) {
        self->list->report->sum.passed++;
        slot->run->sum.passed++;
        finish_case(self, slot);
    }
}

static void poll_slot(runner *self, worker_slot *slot)
{
    child_state state = child_poll(slot->worker, &self->reply);
    if (state == CHILD_BUSY)
        return;
    if (state == CHILD_HUNG) {
        self->devices[slot->run->device].hang_counts[slot->run->remaps]++;
        if (slot->run->peer != slot->run->device)
            self->devices[slot->run->peer].hang_counts[slot->run->remaps]++;
    }
    if (state == CHILD_REPLIED)
        take_result(self, slot);
    else if (state != CHILD_EXITED)
        fail_step(self, slot, slot->worker->error);
    advance(self, slot);
}

static void fill_slot(runner *self, size_t index)
{
    worker_slot *slot = &self->slots[index];
    const job *end = self->list->jobs + self->list->job_count;
    for (job *next = self->list->jobs; !slot->job && next < end; next++) {
        if (next->is_started || self->devices[next->runs->device].is_busy ||
            self->devices[next->runs->peer].is_busy)
            continue;
        next->is_started = true;
        self->started_count++;
        set_busy(self, next, true);
        *slot = (worker_slot){.job = next, .run = next->runs, .worker = &self->workers[index]};
        find_case(self, slot, case_first());
        advance(self, slot);
    }
}

/* A worker keeps a core busy, since CUDA spins while it waits. */
static size_t count_slots(void)
{
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : MAX_CHILDREN;
    return count < MAX_CHILDREN ? (size_t)count : MAX_CHILDREN;
}

void jobs_run(job_list *list, uint32_t timeout_s)
{
    runner *self = or_exit(calloc(1, sizeof *self));
    self->list = list;
    self->timeout_s = timeout_s;
    self->devices = or_exit(calloc(list->report->tables[DEVICES].row_count, sizeof *self->devices));
    size_t slot_count = count_slots();
    for (bool is_working = true; is_working;) {
        children_wait(self->workers, slot_count);
        is_working = false;
        for (size_t i = 0; i < slot_count; i++) {
            if (self->slots[i].job)
                poll_slot(self, &self->slots[i]);
            fill_slot(self, i);
            is_working |= self->slots[i].job || self->started_count < list->job_count;
        }
        progress_show("checking: %zu of %zu cases, %zu failed", self->finished_case_count,
                      list->case_count, list->report->sum.failed);
    }
    progress_clear();
    free(self->devices);
    free(self);
}
