#include "runtime/registry.h"

#include <string.h>

#include "record/recorder.h"

enum {
    TAG_COUNT = 1 << TONN_TAG_BITS
};

static tonn_lock lock;
static tonn_signal visit_ended;
static tonn_context *contexts;
static bool watches_forks;
static atomic_bool records; /* some context has */
static bool in_use[TAG_COUNT];
static uint32_t last_claimed;

/* Tags go round, so that a closed context's come back as late as they can. 0 if there is no run. */
static uint32_t claim_tags(size_t count)
{
    size_t run = 0;
    for (uint32_t step = 1; step < 2 * TAG_COUNT; step++) {
        uint32_t tag = (last_claimed + step) % TAG_COUNT;
        run = tag == 0 || in_use[tag] ? 0 : run + 1;
        if (run == count) {
            uint32_t first = tag + 1 - (uint32_t)count;
            last_claimed = tag;
            memset(&in_use[first], true, count);
            return first;
        }
    }
    return 0;
}

static void before_fork(void)
{
    tonn_lock_acquire(&lock);
}

static void in_parent(void)
{
    tonn_lock_release(&lock);
}

/* The fast paths test nothing but the lock, so it is left held for good. */
static void in_child(void)
{
    for (tonn_context *context = contexts; context; context = context->next_of_process) {
        context->is_inherited = true;
        for (size_t i = 0; i < context->device_count; i++)
            (void)tonn_lock_try(&context->devices[i].driver.lock);
    }
    tonn_lock_release(&lock);
}

bool tonn_registry_add(tonn_context *context)
{
    tonn_lock_acquire(&lock);
    watches_forks = watches_forks || tonn_os_watch_forks(before_fork, in_parent, in_child);
    context->first_tag = watches_forks ? claim_tags(context->device_count) : 0;
    if (context->first_tag) {
        context->next_of_process = contexts;
        contexts = context;
    }
    tonn_lock_release(&lock);
    return context->first_tag != 0;
}

void tonn_registry_remove(tonn_context *context)
{
    if (!context->first_tag)
        return;
    tonn_lock_acquire(&lock);
    tonn_context **link = &contexts;
    while (*link != context)
        link = &(*link)->next_of_process;
    *link = context->next_of_process;
    memset(&in_use[context->first_tag], false, context->device_count);
    tonn_lock_release(&lock);
}

void tonn_registry_visit(void (*visit)(tonn_device *device, void *argument), void *argument)
{
    tonn_lock_acquire(&lock);
    for (tonn_context *context = contexts; context; context = context->next_of_process) {
        if (context->is_inherited || context->refuses_visits)
            continue;
        context->visit_count++;
        tonn_lock_release(&lock);
        for (size_t i = 0; i < context->device_count; i++)
            if (context->devices[i].is_open)
                visit(&context->devices[i], argument);
        tonn_lock_acquire(&lock);
        context->visit_count--;
        tonn_signal_raise(&visit_ended);
    }
    tonn_lock_release(&lock);
}

void tonn_registry_end_visits(tonn_context *context)
{
    tonn_lock_acquire(&lock);
    context->refuses_visits = true;
    while (context->visit_count)
        tonn_signal_wait(&visit_ended, &lock, 0);
    tonn_lock_release(&lock);
}

void tonn_registry_set_recorder(tonn_context *context, tonn_recorder *recorder)
{
    if (!context->first_tag) {
        context->recorder = recorder;
        return;
    }
    tonn_lock_acquire(&lock);
    context->recorder = recorder;
    records = records || recorder;
    tonn_lock_release(&lock);
}

TONN_AT_EXIT static void end_recordings(void)
{
    if (!records)
        return;
    tonn_lock_acquire(&lock);
    for (const tonn_context *context = contexts; context; context = context->next_of_process)
        if (context->recorder && !context->is_inherited)
            tonn_recorder_end(context->recorder);
    tonn_lock_release(&lock);
}
