/* Whose memory a device has, and how much of it is free. */
#include "device/device.h"

#include "base/os_memory.h"
#include "util/numbers.h"

#define MOST_AUTO_HEADROOM_BYTES (2 * TONN_GIB)

/* Fractions, given by their divisors. */
enum {
    AUTO_HEADROOM_OF_HOST = 50,
    /* Drivers round their totals, and keep a little back. */
    SLACK_OF_HEAP = 8,
    SLACK_OF_HOST = 128
};

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

static bool is_larger_than_host(const tonn_driver_device_info *info, const tonn_os_memory *host)
{
    return info->total_bytes > host->total_bytes + host->total_bytes / SLACK_OF_HOST;
}

/* How much of an integrated GPU's memory the firmware has kept from the host. An APU has both a
 * carve-out and GTT, which is the host's memory; its driver's total shows which it allocates from.
 * ROCm takes the larger of the two, and only one. */
static uint64_t carve_out_of(const tonn_driver_device_info *info, const tonn_os_memory *host)
{
    uint64_t total = info->total_bytes;
    tonn_os_gpu_memory gpu;
    if (!tonn_os_gpu_memory_read("", info->pci_address, &gpu))
        return is_larger_than_host(info, host) ? total : 0;
    uint64_t vram = gpu.vram_bytes, gtt = gpu.gtt_bytes;
    if (distance(total, vram + gtt) <= tonn_min(vram, gtt) / SLACK_OF_HEAP)
        return vram;
    bool is_vram = total <= vram && vram - total <= vram / SLACK_OF_HEAP;
    return is_vram && (total != gtt || total == vram) ? total : 0;
}

static void open_account(tonn_host_account *account, const tonn_options *options,
                         const tonn_os_memory *host, bool commits_on_touch)
{
    account->is_on_host = true;
    account->ignores_host = tonn_options_is(options, "host.headroom", "off");
    account->is_guarded = !account->ignores_host;
    account->commits_on_touch = commits_on_touch;
    account->headroom_bytes =
        tonn_options_is(options, "host.headroom", "auto")
            ? tonn_min(host->limit_bytes / AUTO_HEADROOM_OF_HOST, MOST_AUTO_HEADROOM_BYTES)
            : tonn_options_amount(options, "host.headroom", host->limit_bytes);
}

void tonn_free_memory_set_up(tonn_device *device)
{
    const tonn_driver_device_info *info = &device->entry->info;
    tonn_os_memory host;
    device->usable_bytes = info->total_bytes;
    /* An emulated device takes none of the host's memory into account, whatever machine it
     * plays. */
    if (tonn_device_is_emulated(device) || info->type == TONN_DEVICE_EMULATED ||
        !tonn_os_memory_read("", &host))
        return;
    const tonn_options *options = device->context->options;
    bool is_cpu = info->type == TONN_DEVICE_CPU;
    open_account(&device->pinned_accounts[TONN_MEMORY_DEVICE], options, &host, is_cpu);
    if (!info->unified_memory && !is_cpu)
        return;
    open_account(&device->accounts[TONN_MEMORY_MANAGED], options, &host, true);
    uint64_t carve_out = is_cpu ? 0 : carve_out_of(info, &host);
    if (carve_out >= info->total_bytes)
        return;
    tonn_host_account *own = &device->accounts[TONN_MEMORY_DEVICE];
    open_account(own, options, &host, is_cpu);
    own->carve_out_bytes = carve_out;
    own->is_called_often = info->frees_promptly;
    /* A CPU driver that claims more than the host has was told to overcommit, so do not stop it. */
    if (is_cpu && is_larger_than_host(info, &host))
        own->is_guarded = false;
    else
        device->usable_bytes = tonn_min(info->total_bytes, carve_out + host.limit_bytes);
}

void tonn_contents_limit_set_up(tonn_context *context)
{
    tonn_contents_limit *limit = &context->contents_limit;
    tonn_lock_acquire(&context->set_up_lock);
    if (!limit->account.is_on_host) {
        /* Where the host's memory is not known, a percentage sets no limit. */
        tonn_os_memory host;
        if (tonn_os_memory_read("", &host))
            open_account(&limit->account, context->options, &host, true);
        else
            host.limit_bytes = INT64_MAX;
        limit->account.is_on_host = true;
        limit->limit_bytes =
            tonn_options_amount(context->options, "arena.host_limit", host.limit_bytes);
    }
    tonn_lock_release(&context->set_up_lock);
}

/* Lowers `bytes` to the driver's figure, if it has one. */
static bool ask_driver(const tonn_device_entry *entry, uint64_t *bytes)
{
    const tonn_plugin *plugin = entry->plugin;
    uint64_t told = 0;
    bool is_known =
        plugin->table.device_free_bytes &&
        plugin->table.device_free_bytes(plugin->driver, entry->ordinal, &told) == TONN_OK;
    *bytes = is_known ? tonn_min(*bytes, told) : *bytes;
    return is_known;
}

bool tonn_device_free_bytes(const tonn_device *device, uint64_t *out)
{
    const tonn_device_entry *entry = device->entry;
    const tonn_host_account *account = &device->accounts[TONN_MEMORY_DEVICE];
    uint64_t of_host;
    *out = entry->info.total_bytes;
    if (!account->is_on_host || !tonn_host_account_room(account, &of_host))
        return ask_driver(entry, out);
    uint64_t held = account->held_bytes;
    *out = tonn_min(tonn_sub_or_zero(*out, held),
                    tonn_sub_or_zero(account->carve_out_bytes, held) + of_host);
    /* Some drivers count the page cache as used, though an allocation reclaims it. */
    if (entry->info.free_is_limit)
        ask_driver(entry, out);
    return true;
}
