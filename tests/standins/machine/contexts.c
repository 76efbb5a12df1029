/* Makes, binds and ends contexts. */
#include "standins/machine/contexts.h"

#include <stdlib.h>
#include <string.h>

#include "standins/machine/events.h"
#include "standins/machine/memory.h"
#include "standins/machine/modules.h"
#include "standins/machine/streams.h"

device_state devices[MOST_DEVICES];
standin_usage abandoned;

static context *contexts;
static context *primaries[MOST_DEVICES];

uint64_t device_free_bytes(int device)
{
    uint64_t taken = devices[device].used_bytes + devices[device].foreign_bytes;
    return taken < settings.total_bytes[device] ? settings.total_bytes[device] - taken : 0;
}

int device_claim(int device, uint64_t bytes)
{
    if (bytes > device_free_bytes(device))
        return OUT_OF_MEMORY;
    devices[device].used_bytes += bytes;
    return OK;
}

void device_fail(int device, int code)
{
    for (context *c = contexts; c; c = c->next)
        if (c->device == device && c->active && !c->fault)
            c->fault = code;
}

static context *new_context(int device, bool primary)
{
    context *c = new_zeroed(sizeof *c);
    *c = (context){.device = device, .primary = primary, .next = contexts};
    return contexts = c;
}

context *context_primary(int device)
{
    if (!primaries[device])
        primaries[device] = new_context(device, true);
    return primaries[device];
}

context *context_find(const void *handle)
{
    context *c = contexts;
    while (c && c != handle)
        c = c->next;
    return c;
}

static int activate(context *c)
{
    if (c->active)
        return OK;
    int code = device_claim(c->device, settings.context_bytes);
    if (code)
        return code;
    c->active = true;
    devices[c->device].contexts_made++;
    devices[c->device].context_count++;
    return OK;
}

static void deactivate(context *c)
{
    queue_drain(c);
    streams_abandon(c);
    events_abandon(c);
    memory_abandon(c);
    modules_abandon(c);
    for (context *other = contexts; other; other = other->next)
        for (int i = 0; i < MOST_PEERS; i++)
            if (other == c || other->peers[i] == c)
                other->peers[i] = NULL;
    c->active = false;
    c->fault = OK;
    devices[c->device].used_bytes -= settings.context_bytes;
    devices[c->device].context_count--;
}

/* The runtime never lets go of a primary context that it has made current itself. */
static int hold_for_runtime(context *c)
{
    int code = activate(c);
    if (!code)
        c->held_by_runtime = true;
    return code;
}

context *context_current(void)
{
    if (!vendor.has_contexts)
        return context_primary(this_thread.device);
    return this_thread.depth ? this_thread.stack[this_thread.depth - 1] : NULL;
}

int device_current(void)
{
    const context *c = context_current();
    return c ? c->device : this_thread.device;
}

int device_set(int device)
{
    if (!is_device(device))
        return INVALID_DEVICE;
    int code = vendor.has_contexts ? hold_for_runtime(context_primary(device)) : OK;
    if (code)
        return code;
    this_thread.device = device;
    return vendor.has_contexts ? context_set_current(context_primary(device)) : OK;
}

int context_check(const context *c)
{
    return !c ? INVALID_CONTEXT : !c->active ? CONTEXT_DESTROYED : c->fault;
}

int context_ensure(void)
{
    context *c = context_current();
    int code = OK;
    if (!c)
        code = device_set(this_thread.device);
    else if (c->primary && !c->active)
        code = hold_for_runtime(c);
    return code ? code : context_check(context_current());
}

int context_push(void *handle)
{
    context *c = context_find(handle);
    if (!c || (!c->primary && !c->active))
        misuse("%p is no live context", handle);
    if (this_thread.depth == MOST_STACKED_CONTEXTS)
        misuse("the thread has pushed %d contexts and popped none", MOST_STACKED_CONTEXTS);
    this_thread.stack[this_thread.depth++] = c;
    return OK;
}

int context_pop(void **out)
{
    if (!this_thread.depth)
        return INVALID_CONTEXT;
    this_thread.depth--;
    if (out)
        *out = this_thread.stack[this_thread.depth];
    return OK;
}

int context_set_current(void *handle)
{
    context_pop(NULL);
    return handle ? context_push(handle) : OK;
}

int context_retain_primary(int device, void **out)
{
    if (!is_device(device))
        return INVALID_DEVICE;
    context *c = context_primary(device);
    int code = activate(c);
    if (code)
        return code;
    c->reference_count++;
    *out = c;
    return OK;
}

int context_release_primary(int device)
{
    if (!is_device(device))
        return INVALID_DEVICE;
    context *c = context_primary(device);
    if (!c->reference_count && c->held_by_runtime)
        misuse("the only reference to device %d's primary context is the runtime's", device);
    if (!c->reference_count)
        return INVALID_CONTEXT;
    if (--c->reference_count == 0 && !c->held_by_runtime)
        deactivate(c);
    return OK;
}

int context_create(int device, void **out)
{
    if (!is_device(device))
        return INVALID_DEVICE;
    context *c = new_context(device, false);
    int code = activate(c);
    if (code)
        return code;
    c->reference_count = 1;
    *out = c;
    return context_push(c);
}

int context_destroy(void *handle)
{
    context *c = context_find(handle);
    if (!c || c->primary)
        return INVALID_CONTEXT;
    if (!c->active)
        misuse("the context %p is destroyed twice", handle);
    c->reference_count = 0;
    deactivate(c);
    return context_current() == c ? context_pop(NULL) : OK;
}

/* With NULL, finds a vacant slot. MOST_PEERS if there is none. */
static int peer_slot(const context *from, const context *to)
{
    int slot = 0;
    while (slot < MOST_PEERS && from->peers[slot] != to)
        slot++;
    return slot;
}

bool peer_is_enabled(const context *from, const context *to)
{
    return peer_slot(from, to) < MOST_PEERS;
}

int peer_enable(context *to, unsigned flags)
{
    context *from = context_current();
    if (flags)
        return INVALID_VALUE;
    if (!to || !to->active || to == from)
        return INVALID_CONTEXT;
    if (!has_pair(settings.peers, from->device, to->device))
        return PEER_UNSUPPORTED;
    if (peer_is_enabled(from, to))
        return PEER_ALREADY_ENABLED;
    int slot = peer_slot(from, NULL);
    if (slot == MOST_PEERS)
        return TOO_MANY_PEERS;
    from->peers[slot] = to;
    return OK;
}

int peer_enable_device(int device, unsigned flags)
{
    if (!is_device(device) || device == device_current())
        return INVALID_DEVICE;
    int code = hold_for_runtime(context_primary(device));
    return code ? code : peer_enable(context_primary(device), flags);
}

int peer_disable(const context *to)
{
    context *from = context_current();
    if (!to || !to->active)
        return to && !vendor.has_contexts ? PEER_NOT_ENABLED : INVALID_CONTEXT;
    if (!peer_is_enabled(from, to))
        return PEER_NOT_ENABLED;
    from->peers[peer_slot(from, to)] = NULL;
    return OK;
}

void contexts_count(standin_usage *usage)
{
    for (const context *c = contexts; c; c = c->next) {
        usage->context_references += c->reference_count;
        for (int i = 0; i < MOST_PEERS; i++)
            usage->peer_links += c->peers[i] != NULL;
    }
}

void contexts_reset(void)
{
    for (context *c = contexts; c; c = c->next)
        if (c->active)
            deactivate(c);
    while (contexts) {
        context *c = contexts;
        contexts = c->next;
        free(c);
    }
    memset(primaries, 0, sizeof primaries);
    memset(devices, 0, sizeof devices);
    abandoned = (standin_usage){0};
}
