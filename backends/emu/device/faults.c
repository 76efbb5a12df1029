#include "emu/device/faults.h"

#include "emu/device/fault_options.h"
#include "emu/device/state.h"
#include "emu/host/fail.h"
#include "text/sizes.h"
#include "util/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

typedef enum {
    LOSE_DEVICE,
    TAKE_MEMORY,
    CORRUPT_LINK,
    KIND_COUNT
} fault_kind;

static const struct {
    const char *key;
    const char *(*parse)(tonn_span item, tonn_emu_fault_item *out);
} kinds[KIND_COUNT] = {[LOSE_DEVICE] = {"emu.lose_device", tonn_emu_parse_lose_device},
                       [TAKE_MEMORY] = {"emu.take_memory", tonn_emu_parse_take_memory},
                       [CORRUPT_LINK] = {"emu.corrupt_link", tonn_emu_parse_corrupt_link}};

typedef struct {
    fault_kind kind;
    uint64_t device;
    uint64_t operation_count;
    uint64_t peer;
    uint64_t bytes;
} fault;

/* Immutable once loaded. */
struct tonn_emu_faults {
    size_t count;
    fault items[];
};

/* Empty if the option is off. */
static tonn_span list_of(const tonn_backend_host *host, fault_kind kind)
{
    const char *text = host->option(host, kinds[kind].key);
    tonn_span list = tonn_span_of(text ? text : "");
    return tonn_span_is(list, "off") ? tonn_span_of("") : list;
}

/* The item's syntax has been checked. This checks it against the machine. */
static tonn_status read_fault(const tonn_backend_host *host, tonn_driver *driver, fault_kind kind,
                              tonn_span item, fault *out)
{
    tonn_emu_fault_item given;
    size_t device_count = driver->machine.device_count;
    const char *reason = kinds[kind].parse(item, &given);
    if (!reason && tonn_max(given.device, given.peer) >= device_count)
        return host->fail(TONN_BAD_CONFIG,
                          "%s: %s names device %" PRIu64 ", but the last emulated "
                          "device is %zu",
                          kinds[kind].key, TONN_QUOTE(item), tonn_max(given.device, given.peer),
                          device_count - 1);
    *out = (fault){kind, given.device, given.operation_count, given.peer, 0};
    if (!reason && kind == TAKE_MEMORY) {
        uint64_t total_bytes = driver->machine.specs[given.device].info.total_bytes;
        reason = tonn_parse_amount(given.amount, total_bytes, &out->bytes);
        if (!reason && out->bytes > total_bytes)
            reason = "takes more memory than the device has";
    }
    if (!reason && kind == CORRUPT_LINK &&
        !tonn_emu_route_of(&driver->machine, given.device, given.peer).can_access)
        reason = "names a link that the emulated machine does not have";
    return reason
               ? host->fail(TONN_BAD_CONFIG, "%s: %s %s", kinds[kind].key, TONN_QUOTE(item), reason)
               : TONN_OK;
}

tonn_status tonn_emu_faults_load(const tonn_backend_host *host, tonn_driver *driver,
                                 tonn_emu_faults **out)
{
    *out = NULL;
    size_t count = 0;
    tonn_span item;
    for (fault_kind kind = 0; kind < KIND_COUNT; kind++)
        for (tonn_span rest = list_of(host, kind); tonn_span_split(&rest, ",", &item);)
            count += item.length > 0;
    if (count == 0)
        return TONN_OK;
    tonn_emu_faults *faults = calloc(1, sizeof *faults + count * sizeof faults->items[0]);
    if (!faults)
        return tonn_emu_no_host_memory(host, "the emulated faults");
    tonn_status status = TONN_OK;
    for (fault_kind kind = 0; kind < KIND_COUNT; kind++)
        for (tonn_span rest = list_of(host, kind); tonn_span_split(&rest, ",", &item);)
            if (status == TONN_OK && item.length > 0)
                status = read_fault(host, driver, kind, item, &faults->items[faults->count++]);
    if (status == TONN_OK)
        *out = faults;
    else
        free(faults);
    return status;
}

void tonn_emu_count_operation(tonn_driver_device *device)
{
    if (device->driver->faults)
        device->operation_count++;
}

/* The next fault of a kind that is in effect on the device. `after` is NULL for the first. */
static const fault *next_active(const tonn_driver_device *device, fault_kind kind,
                                const fault *after)
{
    const tonn_emu_faults *faults = device->driver->faults;
    if (!faults)
        return NULL;
    for (const fault *each = after ? after + 1 : faults->items;
         each < faults->items + faults->count; each++)
        if (each->kind == kind && each->device == device->ordinal &&
            each->operation_count <= device->operation_count)
            return each;
    return NULL;
}

tonn_status tonn_emu_check_alive(const tonn_driver_device *device)
{
    const fault *loss = next_active(device, LOSE_DEVICE, NULL);
    return loss ? device->host->fail(TONN_DEVICE_LOST,
                                     "emulated device %zu was lost after %" PRIu64
                                     " operation%s, as emu.lose_device asks",
                                     device->ordinal, loss->operation_count,
                                     loss->operation_count == 1 ? "" : "s")
                : TONN_OK;
}

uint64_t tonn_emu_taken_bytes(const tonn_driver_device *device)
{
    uint64_t bytes = 0;
    for (const fault *each = NULL; (each = next_active(device, TAKE_MEMORY, each));)
        bytes += each->bytes;
    return bytes;
}

bool tonn_emu_link_corrupts(const tonn_driver_device *from, const tonn_driver_device *to)
{
    for (const fault *each = NULL; (each = next_active(from, CORRUPT_LINK, each));)
        if (each->peer == to->ordinal)
            return true;
    return false;
}
