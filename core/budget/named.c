/* A device's named budgets. */
#include "budget/internal.h"

#include <string.h>

#include "base/structs.h"
#include "config/budget_names.h"
#include "util/numbers.h"

enum {
    MOST_BUDGETS = 4096
};

static tonn_budget *look_up(const tonn_budgets *all, tonn_span name)
{
    for (size_t i = 0; i < all->count; i++)
        if (tonn_span_is(name, all->items[i]->name))
            return all->items[i];
    return NULL;
}

tonn_status tonn_budget_find(tonn_device *device, const char *name, const char *caller,
                             tonn_budget **out)
{
    const tonn_budgets *all = &device->limits.budgets;
    /* Try the exact spelling first, which is usual and much quicker. */
    for (size_t i = 0; name && i < all->count; i++)
        if (strcmp((*out = all->items[i])->name, name) == 0)
            return TONN_OK;
    *out = name ? look_up(all, tonn_span_of(name)) : NULL;
    if (*out || !name)
        return TONN_OK;
    return TONN_FAIL(TONN_INVALID_ARGUMENT,
                     "%s: %s has no budget %s; make it with tonn_budget_set or budget.named",
                     caller, device->name, TONN_QUOTE(tonn_span_of(name)));
}

static tonn_status add(tonn_device *device, tonn_span name, tonn_budget *parent, tonn_budget **out)
{
    tonn_budgets *all = &device->limits.budgets;
    if (all->count == MOST_BUDGETS)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "cannot make the budget %s: %s has %d already; remove some",
                         TONN_QUOTE(name), device->name, MOST_BUDGETS);
    tonn_budget **items =
        tonn_array_grow(all->items, all->count, &all->capacity, sizeof(tonn_budget *));
    if (items)
        all->items = items;
    tonn_budget *budget = items ? calloc(1, sizeof *budget + name.length + 1) : NULL;
    if (!budget)
        return TONN_FAIL_HOST_MEMORY("a budget");
    budget->parent = parent;
    budget->limit_bytes = TONN_NO_LIMIT;
    memcpy(budget->name, name.at, name.length);
    if (parent) {
        parent->holds++;
        budget->next_sibling = parent->first_child;
        parent->first_child = budget;
    }
    *out = items[all->count++] = budget;
    return TONN_OK;
}

static void take_out(tonn_device *device, size_t index)
{
    tonn_budgets *all = &device->limits.budgets;
    tonn_budget *budget = all->items[index];
    tonn_budget_set_reservation(all, budget, 0);
    if (budget->parent) {
        budget->parent->holds--;
        budget->parent->allocation_count += budget->allocation_count;
        tonn_budget **link = &budget->parent->first_child;
        while (*link != budget)
            link = &(*link)->next_sibling;
        *link = budget->next_sibling;
    }
    while (budget->first_stream)
        tonn_stream_join_budget(budget->first_stream, NULL);
    memmove(all->items + index, all->items + index + 1,
            (--all->count - index) * sizeof(tonn_budget *));
    free(budget);
    tonn_device_wake_waiters(device);
}

void tonn_budgets_roll_back(tonn_device *device, size_t count)
{
    const tonn_budgets *all = &device->limits.budgets;
    for (size_t i = all->count; i-- > count;)
        if (!all->items[i]->holds && !all->items[i]->live_bytes)
            take_out(device, i);
}

static tonn_status make(tonn_device *device, tonn_span name, tonn_budget **out)
{
    size_t count_before = device->limits.budgets.count;
    tonn_status status = TONN_OK;
    *out = NULL;
    for (size_t end = 1; status == TONN_OK && end <= name.length; end++) {
        if (end < name.length && name.at[end] != '/')
            continue;
        tonn_budget *parent = *out;
        if (!(*out = look_up(&device->limits.budgets, (tonn_span){name.at, end})))
            status = add(device, (tonn_span){name.at, end}, parent, out);
    }
    if (status != TONN_OK)
        tonn_budgets_roll_back(device, count_before);
    return status;
}

tonn_status tonn_budget_make(tonn_device *device, const char *name, const char *caller,
                             tonn_budget **out)
{
    const char *reason = tonn_check_budget_name(tonn_span_of(name));
    if (reason)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the budget %s %s", caller,
                         TONN_QUOTE(tonn_span_of(name)), reason);
    return make(device, tonn_span_of(name), out);
}

tonn_status tonn_budgets_configure(tonn_device *device)
{
    tonn_status status = TONN_OK;
    const char *entry;
    for (size_t i = 0; status == TONN_OK &&
                       (entry = tonn_options_item(device->context->options, "budget.named", i));
         i++) {
        tonn_span name;
        uint64_t limit_bytes;
        tonn_budget *budget = NULL;
        (void)tonn_parse_named_budget(tonn_span_of(entry), device->usable_bytes, &name,
                                      &limit_bytes);
        status = make(device, name, &budget);
        if (status == TONN_OK && budget)
            budget->limit_bytes = limit_bytes;
    }
    return status == TONN_INVALID_ARGUMENT ? TONN_BAD_CONFIG : status;
}

/* Takes budget_lock and the device's, unless it fails. */
static tonn_status begin_change(tonn_device *device, const char *name, const char *caller)
{
    tonn_status status = tonn_device_check(device, caller);
    if (status != TONN_OK)
        return status;
    if (!name)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: name is NULL", caller);
    tonn_lock_acquire(&device->context->budget_lock);
    tonn_device_lock(device);
    return TONN_OK;
}

static tonn_status end_change(tonn_device *device, tonn_status status)
{
    tonn_device_unlock(device);
    tonn_lock_release(&device->context->budget_lock);
    return status;
}

tonn_status tonn_budget_set(tonn_device *device, const char *name, uint64_t limit_bytes)
{
    tonn_status status = begin_change(device, name, __func__);
    if (status != TONN_OK)
        return status;
    tonn_budget *budget = NULL;
    status = tonn_budget_make(device, name, __func__, &budget);
    if (status == TONN_OK && budget) {
        budget->limit_bytes = limit_bytes;
        tonn_budget_update_peaks(budget);
        tonn_on_change(device, "limit", limit_bytes, budget);
        tonn_device_wake_waiters(device);
    }
    return end_change(device, status);
}

tonn_status tonn_budget_remove(tonn_device *device, const char *name)
{
    tonn_status status = begin_change(device, name, __func__);
    if (status != TONN_OK)
        return status;
    tonn_budget *budget = NULL;
    status = tonn_budget_find(device, name, __func__, &budget);
    if (!budget)
        return end_change(device, status);
    if (budget->live_bytes || budget->holds)
        return end_change(
            device,
            TONN_FAIL(TONN_INVALID_ARGUMENT, "cannot remove the budget \"%s\" of %s: it holds %s",
                      budget->name, device->name,
                      budget->live_bytes
                          ? TONN_SIZE(budget->live_bytes)
                          : "another budget, an empty growing buffer, the buffers of a paused "
                            "arena or a graph, or a request that is under way"));
    size_t index = 0;
    while (device->limits.budgets.items[index] != budget)
        index++;
    tonn_on_budget_removal(device, budget);
    take_out(device, index);
    return end_change(device, TONN_OK);
}

tonn_status tonn_stream_set_budget(tonn_stream *stream, const char *name)
{
    tonn_status status = tonn_stream_lock_if_open(stream, __func__);
    if (status != TONN_OK)
        return status;
    tonn_budget *budget = NULL;
    status = tonn_budget_find(stream->device, name, __func__, &budget);
    if (status == TONN_OK)
        tonn_stream_join_budget(stream, budget);
    tonn_device_unlock(stream->device);
    return status;
}

/* NOLINTNEXTLINE(misc-no-recursion): budgets nest at most 16 deep */
static uint64_t allocations_within(const tonn_budget *budget)
{
    uint64_t count = budget->allocation_count;
    for (const tonn_budget *child = budget->first_child; child; child = child->next_sibling)
        count += allocations_within(child);
    return count;
}

static void describe(const tonn_limits *limits, const tonn_budget *budget, tonn_budget_info *out)
{
    tonn_budget_info info = {.limit_bytes = budget->limit_bytes,
                             .live_bytes = budget->live_bytes,
                             .peak_live_bytes = budget->peak_bytes,
                             .charged_bytes = budget->charged_bytes,
                             .reservation_bytes = budget->reservation_bytes,
                             .remaining_bytes =
                                 tonn_budget_remaining(budget, tonn_limits_remaining_bytes(limits)),
                             .allocation_count = allocations_within(budget),
                             .refusal_count = budget->refusal_count};
    memcpy(info.name, budget->name, strlen(budget->name));
    tonn_struct_store(out, &info, sizeof info);
}

static tonn_status lock_to_describe(tonn_device *device, tonn_budget_info *out, const char *caller)
{
    tonn_status status = tonn_struct_clear(out, caller);
    if (status == TONN_OK && (status = tonn_device_check(device, caller)) == TONN_OK)
        tonn_device_lock(device);
    return status;
}

tonn_status tonn_budget_describe(tonn_device *device, const char *name, tonn_budget_info *out)
{
    tonn_status status = lock_to_describe(device, out, __func__);
    if (status != TONN_OK)
        return status;
    tonn_budget *budget = NULL;
    status = name ? tonn_budget_find(device, name, __func__, &budget) : TONN_FAIL_NULL("name");
    if (budget)
        describe(&device->limits, budget, out);
    tonn_device_unlock(device);
    return status;
}

size_t tonn_budget_count(tonn_device *device)
{
    if (!device || device->context->is_inherited)
        return 0;
    tonn_device_lock(device);
    size_t count = device->limits.budgets.count;
    tonn_device_unlock(device);
    return count;
}

tonn_status tonn_budget_describe_at(tonn_device *device, size_t index, tonn_budget_info *out)
{
    tonn_status status = lock_to_describe(device, out, __func__);
    if (status != TONN_OK)
        return status;
    const tonn_budgets *all = &device->limits.budgets;
    status = tonn_check_index(index, all->count, __func__);
    if (status == TONN_OK)
        describe(&device->limits, all->items[index], out);
    tonn_device_unlock(device);
    return status;
}
