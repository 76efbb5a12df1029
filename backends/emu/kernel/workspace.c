#include "emu/kernel/workspace.h"

#include "emu/host/backing.h"
#include "util/numbers.h"

static uint64_t with_shadow(uint64_t stacks_bytes)
{
    return stacks_bytes + stacks_bytes / 8;
}

static void release_stacks(tonn_emu_workspace *workspace)
{
    if (workspace->stacks)
        tonn_emu_block_destroy(workspace->stacks, with_shadow(workspace->stacks_bytes));
    workspace->stacks = NULL;
    workspace->stacks_bytes = 0;
}

bool tonn_emu_workspace_reserve(tonn_emu_workspace *workspace, uint64_t stacks_bytes)
{
    if (stacks_bytes <= workspace->stacks_bytes)
        return true;
    release_stacks(workspace);
    stacks_bytes = tonn_round_up(stacks_bytes, 8 * TONN_MIB);
    if (!(workspace->stacks = tonn_emu_block_create_near(0, with_shadow(stacks_bytes))))
        return false;
    workspace->stacks_bytes = stacks_bytes;
    workspace->shadow = (signed char *)workspace->stacks + stacks_bytes;
    return true;
}

void tonn_emu_workspace_tidy(tonn_emu_workspace *workspace, bool is_abandoned)
{
    if (is_abandoned)
        release_stacks(workspace);
    for (size_t i = 0; i < TONN_EMU_MOST_PARAMETERS; i++)
        tonn_emu_mirror_trim(&workspace->mirrors[i]);
}

void tonn_emu_workspace_destroy(tonn_emu_workspace *workspace)
{
    release_stacks(workspace);
    for (size_t i = 0; i < TONN_EMU_MOST_PARAMETERS; i++)
        tonn_emu_mirror_release(&workspace->mirrors[i]);
    free(workspace);
}
