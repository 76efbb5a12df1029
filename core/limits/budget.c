#include "limits/budget.h"

#include <assert.h>

#include "util/numbers.h"

static uint64_t unused_reservation(const tonn_budget *budget)
{
    return tonn_sub_or_zero(budget->reservation_bytes, tonn_budget_load(budget));
}

static uint64_t passed_on(const tonn_budget *budget, uint64_t bytes)
{
    return tonn_sub_or_zero(bytes, unused_reservation(budget));
}

static uint64_t room_in(const tonn_budget *budget)
{
    return tonn_sub_or_zero(budget->limit_bytes, tonn_budget_load(budget));
}

uint64_t tonn_budget_demand(const tonn_budget *budget, uint64_t bytes, const tonn_budget *around)
{
    for (; budget && budget != around; budget = budget->parent)
        bytes = passed_on(budget, bytes);
    return budget == around ? bytes : 0;
}

tonn_obstacle tonn_budget_obstacle(tonn_budget *budget, uint64_t bytes, uint64_t device_room)
{
    for (; budget && bytes; budget = budget->parent) {
        if (bytes > room_in(budget))
            return (tonn_obstacle){budget, tonn_budget_load(budget) + bytes - budget->limit_bytes};
        bytes = passed_on(budget, bytes);
    }
    return (tonn_obstacle){NULL, tonn_sub_or_zero(bytes, device_room)};
}

uint64_t tonn_budget_remaining(const tonn_budget *budget, uint64_t device_room)
{
    if (!budget)
        return device_room;
    return tonn_min(room_in(budget), unused_reservation(budget) +
                                         tonn_budget_remaining(budget->parent, device_room));
}

/* What is set aside in a budget, as its parent sees it. */
static uint64_t aside_from_outside(const tonn_budget *budget)
{
    return budget->aside_bytes + unused_reservation(budget);
}

/* The sums wrap around, so a change may be negative. */
static void carry_up(tonn_budgets *all, tonn_budget *budget, uint64_t live, uint64_t aside)
{
    for (; budget; budget = budget->parent) {
        uint64_t before = aside_from_outside(budget);
        budget->live_bytes += live;
        budget->aside_bytes += aside;
        assert((int64_t)budget->live_bytes >= 0 && (int64_t)budget->aside_bytes >= 0);
        aside = aside_from_outside(budget) - before;
    }
    all->aside_bytes += aside;
}

void tonn_budget_add(tonn_budgets *all, tonn_budget *budget, int64_t bytes)
{
    carry_up(all, budget, (uint64_t)bytes, 0);
}

void tonn_budget_set_reservation(tonn_budgets *all, tonn_budget *budget, uint64_t bytes)
{
    uint64_t before = aside_from_outside(budget);
    all->reservation_count -= budget->reservation_bytes != 0;
    all->reservation_count += bytes != 0;
    budget->reservation_bytes = bytes;
    carry_up(all, budget->parent, 0, aside_from_outside(budget) - before);
}

void tonn_budget_update_peaks(tonn_budget *budget)
{
    for (; budget; budget = budget->parent) {
        budget->peak_bytes = tonn_max(budget->peak_bytes, budget->live_bytes);
        budget->fast_limit_bytes = tonn_min(budget->peak_bytes, budget->limit_bytes);
    }
}
