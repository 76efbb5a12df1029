/* A context's membership of a shared budget, and the threads that listen to the other members.
 */
#include "trim/answer.h"

#include <stdio.h>
#include <string.h>

#include "text/text.h"
#include "util/numbers.h"

enum {
    FIRST_POLL_US = 50,
    LONGEST_POLL_US = 2000,
    /* If the ledger's file is truncated, nothing can wake a thread that sleeps on it. So every
     * sleep has a timeout. */
    LONGEST_SLEEP_US = 1000000
};

/* Guarded by its device's lock. The quota's pointer into the ledger never changes, and needs no
 * lock. */
typedef struct device_part {
    tonn_shared_quota quota;
    tonn_trimmer trimmer;
} device_part;

/* A thread that looks at each shared device whenever a word of the ledger changes. */
typedef struct listener {
    tonn_context *context;
    atomic_uint *word;
    bool (*look)(tonn_device *, device_part *); /* true to be called again soon */
    atomic_uint thread_id;                      /* 0 until it runs */
    atomic_uint stopping;
    tonn_os_thread *thread;
} listener;

struct tonn_other_processes {
    tonn_ledger *ledger;
    listener trimming;
    listener pausing; /* apart from the trimming, since a pause may copy for many seconds */
    /* This thread waits for no driver and no lock, so others can tell a slow process from a stopped
     * one. */
    listener heartbeat;
    device_part parts[];
};

static bool trim(tonn_device *device, device_part *part)
{
    tonn_device_lock(device);
    bool is_put_off = tonn_trimmer_serve(device, &part->trimmer);
    tonn_device_unlock(device);
    return is_put_off;
}

static bool pause_arena(tonn_device *device, device_part *part)
{
    (void)part;
    tonn_device_lock(device);
    tonn_trimmer_serve_pause(device);
    tonn_device_unlock(device);
    return false;
}

static bool beat(tonn_device *device, device_part *part)
{
    part->quota.slot->heartbeat++;
    if (tonn_lock_try(&device->driver.lock)) {
        tonn_trimmer_report(device, &part->quota,
                            device->context->other_processes->trimming.stopping);
        tonn_device_unlock(device);
    }
    return false;
}

static void run_listener(void *argument)
{
    listener *self = argument;
    tonn_context *context = self->context;
    struct tonn_other_processes *others = context->other_processes;
    self->thread_id = tonn_os_this_thread();
    tonn_os_wake_all(&self->thread_id);
    for (uint64_t poll_us = FIRST_POLL_US; !self->stopping;) {
        if (tonn_ledger_damage(others->ledger)) {
            tonn_os_wait(&self->stopping, 0, LONGEST_SLEEP_US);
            continue;
        }
        unsigned seen = *self->word;
        bool polls = false;
        for (size_t i = 0; i < context->device_count; i++)
            if (others->parts[i].quota.slot)
                polls |= self->look(&context->devices[i], &others->parts[i]);
        if (!self->stopping)
            tonn_os_wait_shared(self->word, seen, polls ? (unsigned)poll_us : LONGEST_SLEEP_US);
        poll_us = polls ? tonn_min(2 * poll_us, LONGEST_POLL_US) : FIRST_POLL_US;
    }
}

static bool start_listener(listener *self, tonn_context *context, atomic_uint *word,
                           bool (*look)(tonn_device *, device_part *))
{
    self->context = context;
    self->word = word;
    self->look = look;
    self->thread = tonn_os_thread_start(run_listener, self);
    return self->thread != NULL;
}

static bool start_listeners(tonn_context *context)
{
    struct tonn_other_processes *others = context->other_processes;
    tonn_ledger_layout *layout = others->ledger->layout;
    listener *heartbeat = &others->heartbeat;
    if (!start_listener(&others->trimming, context, &layout->trim_signal, trim) ||
        !start_listener(&others->pausing, context, &layout->arena_signal, pause_arena) ||
        !start_listener(heartbeat, context, &layout->ping, beat))
        return false;
    while (!heartbeat->thread_id)
        tonn_os_wait(&heartbeat->thread_id, 0, 0);
    for (size_t i = 0; i < context->device_count && !tonn_ledger_damage(others->ledger); i++)
        if (others->parts[i].quota.slot)
            others->parts[i].quota.slot->heartbeat_thread = heartbeat->thread_id;
    return true;
}

static void stop_listener(listener *self)
{
    self->stopping = 1;
    if (!self->thread)
        return;
    tonn_os_wake_all(&self->stopping);
    tonn_ledger_notify(self->context->other_processes->ledger, self->word);
    tonn_os_thread_join(self->thread);
    self->thread = NULL;
}

/* A device's identity in the ledger. Ordinals depend on which devices each process may see, so only
 * emulated devices go by them. */
static tonn_ledger_device identify(const tonn_device_entry *entry)
{
    const tonn_driver_device_info *info = &entry->info;
    const char *backend = entry->plugin->name;
    tonn_ledger_device device = {0};
    /* The drivers under a portable backend may each give one card a UUID of their own. */
    bool is_portable = entry->plugin->table.flags & TONN_BACKEND_PORTABLE;
    snprintf(device.backend, sizeof device.backend, "%.63s", backend);
    if (is_portable && info->driver[0]) {
        snprintf(device.backend, sizeof device.backend, "%.31s:%.31s", backend, info->driver);
        device.backend[strcspn(device.backend, " ")] = '\0'; /* drop the driver's version */
    }
    snprintf(device.name, sizeof device.name, "%.127s", info->name);
    if (info->type == TONN_DEVICE_EMULATED) {
        snprintf(device.label, sizeof device.label, "%.40s:%zu", backend, entry->ordinal);
        return device;
    }
    snprintf(device.uuid, sizeof device.uuid, "%s", entry->uuid);
    for (size_t i = 0; info->pci_address[i]; i++)
        device.pci_address[i] = tonn_lower(info->pci_address[i]);
    if (info->count_without_domain == 1)
        memset(device.pci_address, '?', strcspn(device.pci_address, ":"));
    if (entry->uuid[0] || info->pci_address[0])
        snprintf(device.label, sizeof device.label, "%s",
                 entry->uuid[0] ? entry->uuid : info->pci_address);
    else
        snprintf(device.label, sizeof device.label, "%.15s:%.55s", backend, info->name);
    return device;
}

static tonn_status take_slots(tonn_context *context, const uint64_t *limits)
{
    struct tonn_other_processes *others = context->other_processes;
    for (size_t i = 0; i < context->device_count; i++) {
        if (limits[i] == TONN_AMOUNT_UNSET)
            continue;
        tonn_ledger_device identity = identify(context->devices[i].entry);
        tonn_shared_quota *quota = &others->parts[i].quota;
        tonn_status status = tonn_quota_join(quota, others->ledger, &identity, limits[i]);
        if (status != TONN_OK)
            return status;
        context->devices[i].limits.quota = quota;
    }
    return TONN_OK;
}

tonn_status tonn_other_processes_check(const tonn_options *options)
{
    bool has_name = !tonn_options_is(options, "budget.shared", "");
    if (has_name != tonn_options_is(options, "budget.shared_limit", ""))
        return TONN_OK;
    const char *given = has_name ? "budget.shared" : "budget.shared_limit";
    return TONN_FAIL(TONN_BAD_CONFIG, "cannot use %s from %s without %s: set both, or neither",
                     given, tonn_options_origin(options, given),
                     has_name ? "budget.shared_limit" : "budget.shared");
}

tonn_status tonn_other_processes_join(tonn_context *context, const uint64_t *limits)
{
    const tonn_options *options = context->options;
    const char *name = tonn_options_text(options, "budget.shared");
    if (!name[0])
        return TONN_OK;
    struct tonn_other_processes *others =
        calloc(1, sizeof *others + context->device_count * sizeof(device_part));
    if (!(context->other_processes = others))
        return TONN_FAIL_HOST_MEMORY("a shared budget");
    tonn_status status = tonn_ledger_enter(tonn_options_text(options, "budget.shared_folder"), name,
                                           &others->ledger);
    if (status != TONN_OK)
        return status;
    status = take_slots(context, limits);
    tonn_ledger_release_join_lock(others->ledger);
    if (status == TONN_OK && !start_listeners(context))
        return TONN_FAIL_HOST_MEMORY("the threads that serve a shared budget");
    return status;
}

void tonn_other_processes_stop(tonn_context *context)
{
    struct tonn_other_processes *others = context->other_processes;
    if (!others)
        return;
    stop_listener(&others->pausing);
    stop_listener(&others->trimming);
    /* The heartbeat goes on while the memory is freed. If an export will keep that memory, it stops
     * now. */
    if (context->reference_count > 1)
        stop_listener(&others->heartbeat);
    /* Wait for any report that began before the stop, since it may still be reading the limits.
     * Withdraw the offers too, since nothing would pause them now. */
    for (size_t i = 0; i < context->device_count; i++) {
        tonn_device_lock(&context->devices[i]);
        tonn_arenas_publish(&context->devices[i]);
        tonn_device_unlock(&context->devices[i]);
    }
}

void tonn_other_processes_leave(tonn_context *context)
{
    struct tonn_other_processes *others = context->other_processes;
    if (!others)
        return;
    stop_listener(&others->heartbeat);
    tonn_ledger_close(others->ledger, true);
    free(others);
}
