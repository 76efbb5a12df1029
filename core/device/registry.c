/* The contexts of this process, and the tags of their pools. */
#include "device/device.h"

enum {
    TAG_COUNT = 1 << TONN_TAG_BITS
};

static tonn_lock lock;
static tonn_signal visit_ended;
static tonn_context *contexts;
static bool watches_forks;
static atomic_bool has_exit_handlers;
static bool in_use[TAG_COUNT];
static uint32_t last_claimed;

/* Read with no lock. A reader looks at `pool` only if `context` is its own, which is then open. */
static struct {
    const tonn_context *_Atomic context;
    tonn_pool *pool;
} owners[TAG_COUNT];

/* Tags go round, so that those of a closed context come back as late as they can. */
uint32_t tonn_tag_claim(void)
{
    uint32_t found = 0;
    tonn_lock_acquire(&lock);
    for (uint32_t step = 1; !found && step <= TAG_COUNT; step++) {
        uint32_t tag = (last_claimed + step) % TAG_COUNT;
        found = in_use[tag] ? 0 : tag;
    }
    if (found) {
        in_use[found] = true;
        last_claimed = found;
    }
    tonn_lock_release(&lock);
    return found;
}

void tonn_tag_assign(uint32_t tag, tonn_context *context, tonn_pool *pool)
{
    owners[tag].pool = pool;
    owners[tag].context = context;
}

void tonn_tag_release(uint32_t tag)
{
    tonn_lock_acquire(&lock);
    owners[tag].context = NULL;
    in_use[tag] = false;
    tonn_lock_release(&lock);
}

tonn_pool *tonn_buffer_pool(const tonn_context *context, tonn_buffer buffer)
{
    uint32_t tag = tonn_id_tag(buffer.id);
    return owners[tag].context == context ? owners[tag].pool : NULL;
}

tonn_device *tonn_buffer_device(const tonn_context *context, tonn_buffer buffer)
{
    const tonn_pool *pool = tonn_buffer_pool(context, buffer);
    return pool ? tonn_pool_device(pool) : NULL;
}

static void before_fork(void)
{
    tonn_lock_acquire(&lock);
}

static void in_parent(void)
{
    tonn_lock_release(&lock);
}

/* The fast path tests nothing but the device's lock, so the child keeps that held for good. */
static void in_child(void)
{
    for (tonn_context *context = contexts; context; context = context->registry.next) {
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
    if ((context->registry.is_listed = watches_forks)) {
        context->registry.next = contexts;
        contexts = context;
    }
    tonn_lock_release(&lock);
    return context->registry.is_listed;
}

void tonn_registry_remove(tonn_context *context)
{
    if (!context->registry.is_listed)
        return;
    tonn_lock_acquire(&lock);
    tonn_context **link = &contexts;
    while (*link != context)
        link = &(*link)->registry.next;
    *link = context->registry.next;
    tonn_lock_release(&lock);
}

void tonn_registry_visit(void (*visit)(tonn_device *device, void *argument), void *argument)
{
    tonn_lock_acquire(&lock);
    for (tonn_context *context = contexts; context; context = context->registry.next) {
        if (context->is_inherited || context->registry.refuses_visits)
            continue;
        context->registry.visit_count++;
        tonn_lock_release(&lock);
        for (size_t i = 0; i < context->device_count; i++)
            if (context->devices[i].is_open)
                visit(&context->devices[i], argument);
        tonn_lock_acquire(&lock);
        context->registry.visit_count--;
        tonn_signal_raise(&visit_ended);
    }
    tonn_lock_release(&lock);
}

void tonn_registry_end_visits(tonn_context *context)
{
    if (!context->registry.is_listed)
        return;
    tonn_lock_acquire(&lock);
    context->registry.refuses_visits = true;
    while (context->registry.visit_count)
        tonn_signal_wait(&visit_ended, &lock, 0);
    tonn_lock_release(&lock);
}

void tonn_registry_set_exit_handler(tonn_context *context, void (*handler)(tonn_context *context))
{
    if (!context->registry.is_listed)
        return;
    tonn_lock_acquire(&lock);
    context->registry.at_exit = handler;
    has_exit_handlers = true;
    tonn_lock_release(&lock);
}

TONN_AT_EXIT static void run_exit_handlers(void)
{
    if (!has_exit_handlers)
        return;
    tonn_lock_acquire(&lock);
    for (tonn_context *context = contexts; context; context = context->registry.next)
        if (context->registry.at_exit && !context->is_inherited)
            context->registry.at_exit(context);
    tonn_lock_release(&lock);
}
