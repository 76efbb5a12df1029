#include "runtime/neighbours.h"

#include <stdio.h>

#include "base/numbers.h"
#include "base/text.h"

enum {
    FIRST_POLL_US = 100,
    LONGEST_POLL_US = 4000,
    LONGEST_REST_US = 500000,
    MOST_ROUNDS = 8, /* in which room was made, and somebody else took it first */
    /* A holder delays its answer this long for frees whose work has yet to run. */
    PATIENCE_US = TONN_APPEAL_US / 4,
    PENDING_POLL_US = 1000,
    /* The bell of a ledger that was cut short cannot be rung, so no sleep on it is for ever. */
    LONGEST_SLEEP_US = 1000000
};

/* Guarded by its device's lock. */
typedef struct device_part {
    tonn_stake stake;
    uint64_t patient_until_us; /* 0 if no free was pending at the last ask */
    uint64_t last_asked_us;
} device_part;

struct tonn_neighbours {
    tonn_ledger *ledger;
    tonn_os_thread *trimmer;
    atomic_uint stopping;
    device_part parts[];
};

/* Gives back what is idle if a neighbour has asked. True if the answer waits for queued work. */
static bool serve(tonn_device *device, device_part *part)
{
    uint64_t ask = tonn_stake_open_ask(&part->stake);
    if (!ask)
        return false;
    bool is_pending =
        tonn_pool_trim_finished(&device->pool, tonn_pool_promised_bytes(&device->pool));
    tonn_pool_settle_stake(&device->pool);
    /* Asks in quick succession share one wait, or a stuck stream would slow every one of them. */
    uint64_t now_us = tonn_os_clock_us();
    if (!is_pending)
        part->patient_until_us = 0;
    else if (!part->patient_until_us || now_us > part->last_asked_us + PATIENCE_US)
        part->patient_until_us = now_us + PATIENCE_US;
    part->last_asked_us = now_us;
    if (now_us < part->patient_until_us)
        return true;
    tonn_stake_answer(&part->stake, ask);
    return false;
}

static void run_trimmer(void *argument)
{
    tonn_context *context = argument;
    struct tonn_neighbours *neighbours = context->neighbours;
    atomic_uint *bell = &neighbours->ledger->layout->bell;
    while (!neighbours->stopping) {
        if (tonn_ledger_damage(neighbours->ledger)) {
            tonn_os_wait(&neighbours->stopping, 0, LONGEST_SLEEP_US);
            continue;
        }
        unsigned rung = *bell;
        bool is_pending = false;
        for (size_t i = 0; i < context->device_count; i++) {
            tonn_device *device = &context->devices[i];
            tonn_device_lock(device);
            is_pending |= device->pool.stake && serve(device, &neighbours->parts[i]);
            tonn_device_unlock(device);
        }
        if (!neighbours->stopping)
            tonn_os_wait_shared(bell, rung, is_pending ? PENDING_POLL_US : LONGEST_SLEEP_US);
    }
}

/* True as soon as the stake could grow to `wanted_bytes`; false once all have answered, or the time
 * is up. */
static bool ask_and_wait(tonn_device *device, uint64_t wanted_bytes, uint64_t until_us)
{
    tonn_stake *stake = device->pool.stake;
    uint64_t started_us = tonn_os_clock_us();
    uint64_t ask = tonn_stake_ask(stake);
    for (uint64_t poll_us = FIRST_POLL_US;; poll_us = tonn_min(2 * poll_us, LONGEST_POLL_US)) {
        uint64_t now_us = tonn_os_clock_us();
        bool is_late = now_us >= until_us;
        bool is_awaiting =
            tonn_stake_is_awaiting(stake, ask, is_late && now_us - started_us > TONN_APPEAL_US / 2);
        if (tonn_stake_reach(stake) >= wanted_bytes)
            return true;
        if (!is_awaiting || is_late || device->is_closing)
            return false;
        tonn_signal_wait(&device->relieved, &device->port.lock,
                         (unsigned)tonn_min(poll_us, until_us - now_us));
    }
}

bool tonn_appeal_make(tonn_device *device, tonn_appeal *appeal)
{
    tonn_stake *stake = device->pool.stake;
    bool was_for_others = stake->has_refused;
    stake->has_refused = false;
    if (!was_for_others || appeal->rounds >= MOST_ROUNDS ||
        tonn_os_clock_us() < appeal->rested_at_us) {
        appeal->rounds = 0;
        return false;
    }
    if (!appeal->until_us)
        appeal->until_us = tonn_os_clock_us() + TONN_APPEAL_US;
    tonn_error_restore(&stake->earlier_error);
    /* With no room made, one more try sees what this process freed, and tells who holds what now.
     */
    bool has_room = ask_and_wait(device, stake->wanted_bytes, appeal->until_us);
    appeal->rounds = has_room ? appeal->rounds + 1 : MOST_ROUNDS;
    if (!has_room) {
        appeal->rest_us = tonn_min(2 * appeal->rest_us + LONGEST_POLL_US, LONGEST_REST_US);
        appeal->rested_at_us = tonn_os_clock_us() + appeal->rest_us;
    }
    return true;
}

uint64_t tonn_neighbours_room(tonn_device *device, bool ask)
{
    tonn_stake *stake = device->pool.stake;
    if (!stake)
        return UINT64_MAX;
    uint64_t most_bytes = device->pool.settings.limit_bytes;
    if (ask && tonn_stake_reach(stake) < most_bytes)
        (void)ask_and_wait(device, most_bytes, tonn_os_clock_us() + TONN_APPEAL_US);
    return tonn_stake_reach(stake);
}

/* Ordinals depend on what each process is let see, so only emulation goes by them. */
static tonn_ledger_device identify(const tonn_listing *listing)
{
    const tonn_driver_device_info *info = &listing->info;
    const char *backend = listing->plugin->name;
    tonn_ledger_device device = {0};
    snprintf(device.backend, sizeof device.backend, "%.63s", backend);
    snprintf(device.name, sizeof device.name, "%.127s", info->name);
    if (info->type == TONN_DEVICE_EMULATED) {
        snprintf(device.label, sizeof device.label, "%.40s:%zu", backend, listing->ordinal);
        return device;
    }
    snprintf(device.uuid, sizeof device.uuid, "%s", listing->uuid);
    for (size_t i = 0; info->pci_address[i]; i++)
        device.pci_address[i] = tonn_lower(info->pci_address[i]);
    if (listing->uuid[0] || info->pci_address[0])
        snprintf(device.label, sizeof device.label, "%s",
                 listing->uuid[0] ? listing->uuid : info->pci_address);
    else
        snprintf(device.label, sizeof device.label, "%.15s:%.55s", backend, info->name);
    return device;
}

static tonn_status take_seats(tonn_context *context, const uint64_t *limits)
{
    struct tonn_neighbours *neighbours = context->neighbours;
    for (size_t i = 0; i < context->device_count; i++) {
        if (limits[i] == TONN_AMOUNT_UNSET)
            continue;
        tonn_ledger_device identity = identify(context->devices[i].listing);
        tonn_stake *stake = &neighbours->parts[i].stake;
        tonn_status status = tonn_stake_join(stake, neighbours->ledger, &identity, limits[i]);
        if (status != TONN_OK)
            return status;
        context->devices[i].pool.stake = stake;
    }
    return TONN_OK;
}

tonn_status tonn_neighbours_check(const tonn_options *options)
{
    bool has_name = !tonn_options_is(options, "budget.shared", "");
    if (has_name != tonn_options_is(options, "budget.shared_limit", ""))
        return TONN_OK;
    const char *given = has_name ? "budget.shared" : "budget.shared_limit";
    return TONN_FAIL(TONN_BAD_CONFIG, "cannot use %s from %s without %s: set both, or neither",
                     given, tonn_options_origin(options, given),
                     has_name ? "budget.shared_limit" : "budget.shared");
}

tonn_status tonn_neighbours_join(tonn_context *context, const uint64_t *limits)
{
    const tonn_options *options = context->options;
    const char *name = tonn_options_text(options, "budget.shared");
    if (!name[0])
        return TONN_OK;
    struct tonn_neighbours *neighbours =
        calloc(1, sizeof *neighbours + context->device_count * sizeof(device_part));
    if (!(context->neighbours = neighbours))
        return TONN_FAIL_HOST_MEMORY("a shared budget");
    tonn_status status = tonn_ledger_enter(tonn_options_text(options, "budget.shared_folder"), name,
                                           &neighbours->ledger);
    if (status != TONN_OK)
        return status;
    status = take_seats(context, limits);
    tonn_ledger_release_door(neighbours->ledger);
    if (status == TONN_OK && !(neighbours->trimmer = tonn_os_thread_start(run_trimmer, context)))
        return TONN_FAIL_HOST_MEMORY("the thread that serves a shared budget");
    return status;
}

void tonn_neighbours_stop(tonn_context *context)
{
    struct tonn_neighbours *neighbours = context->neighbours;
    if (!neighbours || !neighbours->trimmer)
        return;
    neighbours->stopping = 1;
    tonn_os_wake_all(&neighbours->stopping);
    tonn_ledger_ring(neighbours->ledger);
    tonn_os_thread_join(neighbours->trimmer);
}

void tonn_neighbours_leave(tonn_context *context)
{
    if (context->neighbours)
        tonn_ledger_close(context->neighbours->ledger, true);
    free(context->neighbours);
}
