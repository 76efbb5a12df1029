#include "account.h"

#include <tonnage/tonnage.h>

#include "backend.h"
#include "buffer/buffer.h"
#include "context.h"
#include "session.h"
#include "trim/trim.h"
#include "util/numbers.h"

/* A sub-device's memory is its root's. The count of steps guards against a driver's cycle. */
static bool find_root(cl_device_id id, listed_device *out)
{
    for (int steps = 0; id && steps < 16; steps++) {
        if (backend_find(id, out))
            return true;
        if (next.clGetDeviceInfo(id, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &id, NULL))
            break;
    }
    static atomic_bool has_said;
    session_say_once(&has_said, "one of the program's devices is not counted: it is older than "
                                "OpenCL 1.2, or the first ICD loader does not list it");
    return false;
}

/* NULL also if the option `devices` leaves it out. */
static tonn_device *find_device(tonn_context *context, cl_device_id id, listed_device *listed)
{
    tonn_device *device = NULL;
    if (find_root(id, listed))
        (void)tonn_device_by_ordinal(context, BACKEND_NAME, (int)listed->ordinal, &device);
    return device;
}

/* UINT64_MAX without a budget. */
static uint64_t budget_of(tonn_device *device, const listed_device *listed)
{
    tonn_stats stats = {.struct_size = sizeof stats};
    bool has_budget =
        tonn_device_stats(device, &stats) == TONN_OK && stats.budget_bytes < listed->total_bytes;
    return has_budget ? stats.budget_bytes : UINT64_MAX;
}

static tonn_status allocate(tonn_device *device, const memory_request *request, device_charge *out)
{
    tonn_site_text place;
    const tonn_alloc_options options = {.struct_size = sizeof options,
                                        .label =
                                            context_label(request->label, request->site, &place),
                                        .dedicated = 1};
    tonn_status status = tonn_device_stream(device, &out->stream);
    return status != TONN_OK ? status
                             : tonn_alloc_at(out->stream, (size_t)request->bytes, &options,
                                             "the program", request->site, &out->buffer);
}

static void free_buffer(const device_charge *charge)
{
    if (charge->buffer.id)
        (void)tonn_free(charge->stream, charge->buffer);
}

static cl_int error_for(tonn_status status, const memory_request *request,
                        const listed_device *listed)
{
    if (status == TONN_OK)
        return CL_SUCCESS;
    if (status == TONN_OUT_OF_HOST_MEMORY)
        return CL_OUT_OF_HOST_MEMORY;
    static atomic_bool has_said;
    if (tonn_is_refusal(status) || status == TONN_INVALID_ARGUMENT)
        context_log_refusal(tonn_last_error());
    else
        session_say_once(&has_said, "%s", tonn_last_error());
    return request->bytes > listed->largest_allocation_bytes ? CL_INVALID_BUFFER_SIZE
                                                             : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

static cl_int charge_device(tonn_device *device, const listed_device *listed,
                            const memory_request *request, device_charge *out)
{
    *out = (device_charge){
        .usage = {listed->ordinal, request->bytes, .is_library = caller_is_library}};
    tonn_status status = caller_is_library ? TONN_OK : allocate(device, request, out);
    if (status == TONN_OK)
        status = usage_add(&out->usage, budget_of(device, listed));
    cl_int error = error_for(status, request, listed);
    if (error != CL_SUCCESS)
        free_buffer(out);
    return error;
}

static bool has_ordinal(const device_charge *charges, size_t count, size_t ordinal)
{
    for (size_t i = 0; i < count; i++)
        if (charges[i].usage.ordinal == ordinal)
            return true;
    return false;
}

cl_int account_charge(const cl_device_id *devices, size_t *count, const memory_request *request,
                      device_charge *out)
{
    size_t device_count = *count;
    *count = 0;
    tonn_context *context = context_enter(caller_is_library ? NEED_BUDGETS : NEED_ALL);
    /* The program must not run without the limits that were asked for. The library judges the
     * options for itself. */
    if (!context)
        return context_has_failed() && !caller_is_library ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                                                          : CL_SUCCESS;
    cl_int error = CL_SUCCESS;
    for (size_t i = 0; error == CL_SUCCESS && i < device_count; i++) {
        listed_device listed;
        tonn_device *device = find_device(context, devices[i], &listed);
        if (!device || has_ordinal(out, *count, listed.ordinal))
            continue;
        error = charge_device(device, &listed, request, &out[*count]);
        *count += error == CL_SUCCESS;
    }
    context_leave();
    return error;
}

void account_refund(device_charge *charges, size_t count)
{
    bool is_open = count && context_enter(NEED_NOTHING);
    for (size_t i = 0; i < count; i++) {
        usage_release(&charges[i].usage);
        if (is_open)
            free_buffer(&charges[i]);
    }
    if (is_open)
        context_leave();
}

bool account_describe(cl_device_id id, uint64_t *budget_bytes, uint64_t *free_bytes)
{
    tonn_context *context = context_enter(NEED_LEDGER);
    if (!context)
        return false;
    listed_device listed;
    tonn_device *device = find_device(context, id, &listed);
    uint64_t budget = device ? budget_of(device, &listed) : UINT64_MAX;
    if (budget != UINT64_MAX) {
        /* An allocation of the size that is reported must fit after rounding. */
        uint64_t unit = device->entry->info.alignment_bytes;
        uint64_t own = tonn_sub_or_zero(budget, usage_library_bytes(listed.ordinal));
        tonn_device_lock(device);
        uint64_t left = tonn_sub_or_zero(tonn_min(own, tonn_other_processes_room(device, false)),
                                         device->limits.reserved_bytes);
        tonn_device_unlock(device);
        *budget_bytes = tonn_round_down(budget, unit);
        *free_bytes = tonn_round_down(left, unit);
    }
    context_leave();
    return budget != UINT64_MAX;
}
