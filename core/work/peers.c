/* The peer matrix. A row is made when first asked for, and an entry when first looked at. */
#include "work/internal.h"

#include <stdlib.h>
#include <string.h>

#include "base/structs.h"
#include "text/text.h"

/* Guarded by the peer_lock of the device whose row it is in. */
typedef struct tonn_peer {
    const char *reason;   /* why there is no access; NULL while there may be */
    char *driver_message; /* what `reason` points to, if it is the driver's */
    uint8_t link;
    bool is_known;
    bool is_tested;
    bool is_enabled;
    bool is_unwanted; /* the application has disabled it */
} peer;

static tonn_status ask_driver(const tonn_device *from, const tonn_device *to, peer *entry)
{
    const tonn_plugin *plugin = from->entry->plugin;
    const tonn_backend *table = &plugin->table;
    if (from == to) {
        *entry = (peer){.link = TONN_LINK_SELF, .is_enabled = true};
    } else if (plugin != to->entry->plugin) {
        entry->reason = "the devices are of different backends";
    } else if (!table->peer_describe || !table->peer_enable || !table->peer_disable) {
        entry->reason = "the backend has no peer access";
    } else {
        tonn_link link = TONN_LINK_NONE;
        bool can_access = false;
        tonn_status status = table->peer_describe(plugin->driver, from->entry->ordinal,
                                                  to->entry->ordinal, &link, &can_access);
        if (status != TONN_OK)
            return tonn_device_explain(from, status, "ask about a peer");
        entry->link = (uint8_t)link;
        entry->reason = can_access ? NULL : "the driver offers no access in this direction";
    }
    entry->is_known = true;
    return TONN_OK;
}

/* Takes peer_lock, unless it fails. */
static tonn_status lock_entry(tonn_device *from, tonn_device *to, const char *caller, peer **out)
{
    tonn_status status = tonn_device_check(from, caller);
    if (status == TONN_OK)
        status = tonn_device_check(to, caller);
    if (status != TONN_OK)
        return status;
    if (from->context != to->context)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the devices are of two contexts", caller);
    tonn_lock_acquire(&from->peer_lock);
    if (!from->peers && !(from->peers = calloc(from->context->device_count, sizeof(peer))))
        status = TONN_FAIL_HOST_MEMORY("the peer matrix");
    else if (!(*out = &from->peers[to->index])->is_known)
        status = ask_driver(from, to, *out);
    if (status != TONN_OK)
        tonn_lock_release(&from->peer_lock);
    return status;
}

void tonn_peer_hold(tonn_device *from)
{
    tonn_lock_acquire(&from->peer_lock);
}

bool tonn_peer_is_enabled(const tonn_device *from, const tonn_device *to)
{
    return from->peers && from->peers[to->index].is_enabled;
}

void tonn_peer_release(tonn_device *from)
{
    tonn_lock_release(&from->peer_lock);
}

tonn_status tonn_peer_describe(tonn_device *from, tonn_device *to, tonn_peer_info *out)
{
    peer *entry = NULL;
    tonn_status status = tonn_struct_clear(out, __func__);
    if (status == TONN_OK)
        status = lock_entry(from, to, __func__, &entry);
    if (status != TONN_OK)
        return status;
    tonn_peer_info info = {.reason = entry->reason,
                           .link = entry->link,
                           .can_access = entry->reason == NULL,
                           .enabled = entry->is_enabled};
    tonn_peer_release(from);
    tonn_struct_store(out, &info, sizeof info);
    return TONN_OK;
}

/* If the link turns out to be unusable, this sets the entry's reason and succeeds. */
static tonn_status enable(tonn_device *from, tonn_device *to, peer *entry, tonn_link_test *test)
{
    const tonn_backend *backend = from->driver.backend;
    tonn_status status = backend->peer_enable(from->driver.device, to->driver.device);
    if (status == TONN_UNSUPPORTED && (entry->driver_message = strdup(tonn_driver_message()))) {
        entry->reason = entry->driver_message;
        return TONN_OK;
    }
    if (status != TONN_OK)
        return tonn_device_explain(from, status, "enable access to a peer");
    if (test)
        status = tonn_link_test_run(test, &entry->is_tested);
    entry->is_enabled = entry->is_tested;
    if (!entry->is_tested)
        (void)backend->peer_disable(from->driver.device, to->driver.device);
    if (!entry->is_tested && status == TONN_OK)
        entry->reason = "the driver offers access, but the link delivered wrong bytes in a test";
    return status;
}

static tonn_status connect(tonn_device *from, tonn_device *to, peer *entry)
{
    if (entry->is_enabled || entry->reason)
        return TONN_OK;
    tonn_link_test *test = NULL;
    tonn_status status = tonn_device_open(from);
    if (status == TONN_OK)
        status = tonn_device_open(to);
    if (status == TONN_OK && !entry->is_tested)
        status = tonn_link_test_begin(from, to, &test);
    if (status == TONN_OK)
        status = enable(from, to, entry, test);
    tonn_link_test_end(test);
    return status;
}

/* Asks the driver, and enables the link, as needed. If that fails, the copy is staged instead. */
static bool acquire_unsettled(tonn_device *from, tonn_device *to)
{
    tonn_error_message earlier = tonn_error_save();
    peer *entry = NULL;
    bool is_usable = false;
    if (lock_entry(from, to, "tonn_copy", &entry) == TONN_OK) {
        is_usable = !entry->is_unwanted && connect(from, to, entry) == TONN_OK && entry->is_enabled;
        if (!is_usable)
            tonn_peer_release(from);
    }
    tonn_error_restore(&earlier);
    return is_usable;
}

bool tonn_peer_acquire(tonn_device *from, tonn_device *to)
{
    tonn_peer_hold(from);
    const peer *entry = from->peers ? &from->peers[to->index] : NULL;
    if (entry && entry->is_enabled && !entry->is_unwanted)
        return true;
    bool is_out_of_use = entry && (entry->is_unwanted || entry->reason);
    tonn_peer_release(from);
    return !is_out_of_use && acquire_unsettled(from, to);
}

tonn_status tonn_peer_enable(tonn_device *from, tonn_device *to)
{
    peer *entry = NULL;
    tonn_status status = lock_entry(from, to, __func__, &entry);
    if (status != TONN_OK)
        return status;
    status = connect(from, to, entry);
    if (status == TONN_OK && entry->reason)
        status = TONN_FAIL(TONN_UNSUPPORTED,
                           "%s cannot reach the memory of %s: %s; tonn_copy works all the same",
                           from->name, to->name, entry->reason);
    if (status == TONN_OK)
        entry->is_unwanted = false;
    tonn_peer_release(from);
    return status;
}

/* Waits twice. The first, long wait releases peer_lock, so that other links stay in use. The second
 * covers work that was submitted meanwhile. */
static tonn_status disconnect(tonn_device *from, tonn_device *to, peer *entry)
{
    tonn_peer_release(from);
    tonn_status status = tonn_streams_await_peer_work(from);
    tonn_peer_hold(from);
    if (status == TONN_OK && entry->is_enabled && entry->is_unwanted &&
        (status = tonn_streams_await_peer_work(from)) == TONN_OK &&
        (status = from->driver.backend->peer_disable(from->driver.device, to->driver.device)) ==
            TONN_OK)
        entry->is_enabled = false;
    return tonn_device_explain(from, status, "disable access to a peer");
}

tonn_status tonn_peer_disable(tonn_device *from, tonn_device *to)
{
    peer *entry = NULL;
    tonn_status status = lock_entry(from, to, __func__, &entry);
    if (status != TONN_OK)
        return status;
    entry->is_unwanted = from != to;
    if (from != to && entry->is_enabled && (status = disconnect(from, to, entry)) != TONN_OK)
        entry->is_unwanted = !entry->is_enabled;
    tonn_peer_release(from);
    return status;
}

void tonn_peers_destroy(tonn_device *device)
{
    for (size_t i = 0; device->peers && i < device->context->device_count; i++)
        free(device->peers[i].driver_message);
    free(device->peers);
}
