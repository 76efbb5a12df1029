/* Bytes that count against budgets and are no buffer: reservations and charges. */
#include "budget/internal.h"
#include "text/text.h"
#include "util/numbers.h"

#define RESERVE "tonn_budget_reserve"

/* What one device had before, for undoing. No budget is removed while budget_lock is held, so the
 * pointer stays valid. */
typedef struct undo {
    tonn_budget *budget;
    uint64_t reservation_bytes;
    size_t budget_count;
} undo;

static void set_reservation(tonn_device *device, tonn_budget *budget, uint64_t bytes)
{
    tonn_budget_set_reservation(&device->limits.budgets, budget, bytes);
    tonn_pool_settle_quota(device->pool);
    if (bytes)
        tonn_streams_update_fast_path(device);
    tonn_device_wake_waiters(device);
}

static tonn_status admit(tonn_device *device, tonn_budget *budget, uint64_t bytes)
{
    tonn_trim_request trim_request = {0};
    uint64_t weight = tonn_max(tonn_budget_load(budget), budget->reservation_bytes);
    const tonn_pool_request more = {
        .bytes = tonn_sub_or_zero(bytes, weight), .budget = budget->parent, .is_supply = true};
    tonn_status status;
    do
        status = tonn_pool_admit_reservation(device->pool, budget, bytes);
    while (bytes <= budget->limit_bytes &&
           tonn_should_retry(device->pool, &more, &trim_request, status));
    return status;
}

/* Opens a device whose limit has yet to be measured, so that nothing is promised against a
 * guess. */
static tonn_status check_device(tonn_device *device, const char *caller)
{
    tonn_status status = tonn_device_check(device, caller);
    return status == TONN_OK && device->awaits_headroom ? tonn_device_open(device) : status;
}

/* It never lowers a reservation: another thread could take the room, and a failure could then not
 * be undone. */
static tonn_status raise_to(const tonn_reservation *part, const char *name, undo *before)
{
    tonn_device *device = part->device;
    tonn_device_lock(device);
    before->budget_count = device->limits.budgets.count;
    tonn_status status = tonn_budget_make(device, name, RESERVE, &before->budget);
    if (status == TONN_OK) {
        before->reservation_bytes = before->budget->reservation_bytes;
        if (part->bytes > before->reservation_bytes &&
            (status = admit(device, before->budget, part->bytes)) == TONN_OK)
            set_reservation(device, before->budget, part->bytes);
    }
    if (status != TONN_OK)
        tonn_budgets_roll_back(device, before->budget_count);
    tonn_device_unlock(device);
    return status;
}

static tonn_status check_parts(const tonn_reservation *parts, size_t count)
{
    tonn_status status = TONN_OK;
    for (size_t i = 0; status == TONN_OK && i < count; i++) {
        if ((status = check_device(parts[i].device, RESERVE)) != TONN_OK)
            return status;
        if (parts[i].device->context != parts[0].device->context)
            return TONN_FAIL(TONN_INVALID_ARGUMENT, RESERVE ": the devices are of two contexts");
        for (size_t earlier = 0; earlier < i; earlier++)
            if (parts[earlier].device == parts[i].device)
                return TONN_FAIL(TONN_INVALID_ARGUMENT, RESERVE ": %s is listed twice",
                                 parts[i].device->name);
        status = tonn_check_size(parts[i].bytes, RESERVE);
    }
    return status;
}

tonn_status tonn_budget_reserve(const char *name, const tonn_reservation *parts, size_t part_count)
{
    if (!name || (part_count && !parts))
        return TONN_FAIL_NULL(name ? "parts" : "name");
    tonn_status status = check_parts(parts, part_count);
    if (status != TONN_OK || !part_count)
        return status;
    undo *before = calloc(part_count, sizeof *before);
    if (!before)
        return TONN_FAIL_HOST_MEMORY("a reservation");
    tonn_lock *lock = &parts[0].device->context->budget_lock;
    tonn_lock_acquire(lock);
    size_t raised = 0;
    while (raised < part_count &&
           (status = raise_to(&parts[raised], name, &before[raised])) == TONN_OK)
        raised++;
    for (size_t i = 0; i < raised; i++) {
        tonn_device *device = parts[i].device;
        tonn_device_lock(device);
        set_reservation(device, before[i].budget,
                        status == TONN_OK ? parts[i].bytes : before[i].reservation_bytes);
        if (status == TONN_OK)
            tonn_on_change(device, "aside", parts[i].bytes, before[i].budget);
        else
            tonn_budgets_roll_back(device, before[i].budget_count);
        tonn_device_unlock(device);
    }
    tonn_lock_release(lock);
    free(before);
    return status;
}

/* Takes the lock, unless it fails. */
static tonn_status lock_account(tonn_device *device, const char *name, uint64_t bytes,
                                const char *caller, tonn_budget **budget, uint64_t **charged)
{
    tonn_status status = check_device(device, caller);
    if (status != TONN_OK || (status = tonn_check_size(bytes, caller)) != TONN_OK)
        return status;
    tonn_device_lock(device);
    if ((status = tonn_budget_find(device, name, caller, budget)) != TONN_OK)
        tonn_device_unlock(device);
    *charged = *budget ? &(*budget)->charged_bytes : &device->limits.budgets.unnamed_charged_bytes;
    return status;
}

tonn_status tonn_budget_charge(tonn_device *device, const char *name, uint64_t bytes)
{
    tonn_budget *budget = NULL;
    uint64_t *charged = NULL;
    tonn_status status = lock_account(device, name, bytes, __func__, &budget, &charged);
    if (status != TONN_OK)
        return status;
    tonn_trim_request trim_request = {0};
    const tonn_pool_request request = {.bytes = bytes, .budget = budget, .is_supply = true};
    if (budget)
        budget->holds++;
    do
        status = bytes ? tonn_pool_charge(device->pool, budget, bytes) : TONN_OK;
    while (tonn_should_retry(device->pool, &request, &trim_request, status));
    if (budget)
        budget->holds--;
    if (status == TONN_OK) {
        *charged += bytes;
        tonn_on_change(device, "charge", bytes, budget);
    }
    tonn_device_wake_waiters(device);
    tonn_device_unlock(device);
    return status;
}

tonn_status tonn_budget_refund(tonn_device *device, const char *name, uint64_t bytes)
{
    tonn_budget *budget = NULL;
    uint64_t *charged = NULL;
    tonn_status status = lock_account(device, name, bytes, __func__, &budget, &charged);
    if (status != TONN_OK)
        return status;
    if (bytes > *charged) {
        status =
            TONN_FAIL(TONN_INVALID_ARGUMENT, "cannot refund %s on %s: only %s was charged there",
                      TONN_SIZE(bytes), device->name, TONN_SIZE(*charged));
    } else {
        *charged -= bytes;
        tonn_on_change(device, "refund", bytes, budget);
        tonn_pool_refund(device->pool, budget, bytes);
        tonn_device_wake_waiters(device);
    }
    tonn_device_unlock(device);
    return status;
}
