/* Dividing the host's memory among the stages that draw on it. */
#include "plan/internal.h"

#include "placement/fraction.h"
#include "util/numbers.h"

bool tonn_stage_draws_on_host(const tonn_stage *stage)
{
    return stage->device && stage->device->accounts[TONN_MEMORY_DEVICE].is_on_host;
}

/* Of `bytes` more on a stage, those that would be the host's. */
static uint64_t host_part(const tonn_stage *stage, uint64_t bytes)
{
    return tonn_stage_draws_on_host(stage)
               ? tonn_host_account_part(&stage->device->accounts[TONN_MEMORY_DEVICE], bytes)
               : 0;
}

/* Gives the bins of a tier shares of `room` by their capacities. Returns what is left. */
static uint64_t divide_in_tier(const tonn_plan *plan, tonn_tier tier, uint64_t room, tonn_bin *bins)
{
    uint64_t wanted = 0;
    for (size_t i = 0; i < plan->stage_count; i++)
        wanted += bins[i].tier == tier ? host_part(&plan->stages[i], bins[i].capacity_bytes) : 0;
    for (size_t i = 0; wanted > room && i < plan->stage_count; i++) {
        uint64_t part =
            bins[i].tier == tier ? host_part(&plan->stages[i], bins[i].capacity_bytes) : 0;
        bins[i].capacity_bytes -= part - tonn_fraction_of((tonn_fraction){room, wanted}, part);
    }
    return tonn_sub_or_zero(room, wanted);
}

bool tonn_plan_divide_host(const tonn_plan *plan, const tonn_stage_info *placed, tonn_bin *bins)
{
    const tonn_host_account *account = NULL;
    size_t sharer_count = 0;
    uint64_t needed = 0, room;
    for (size_t i = 0; i < plan->stage_count; i++) {
        const tonn_stage *stage = &plan->stages[i];
        if (!tonn_stage_draws_on_host(stage))
            continue;
        account = &stage->device->accounts[TONN_MEMORY_DEVICE];
        sharer_count++;
        needed += host_part(stage, placed ? placed[i].padded_bytes : bins[i].capacity_bytes);
    }
    /* Measuring each has trimmed the others, so all their idle cache is in the host's figure. */
    if (sharer_count < 2 || !tonn_host_account_room(account, &room) || needed <= room)
        return false;
    for (tonn_tier tier = 0; tier < TONN_TIER_COUNT; tier++)
        room = divide_in_tier(plan, tier, room, bins);
    return true;
}
