#include "emu/device/fault_options.h"

#include "text/sizes.h"

/* A device is "1", or "emu:1" as in a selector. */
static tonn_span without_backend(tonn_span device)
{
    tonn_span backend = device, ordinal;
    return tonn_span_cut(&backend, ":", &ordinal) && tonn_span_is(backend, "emu") ? ordinal
                                                                                  : device;
}

static const char *parse_device(tonn_span text, uint64_t *out)
{
    text = without_backend(text);
    /* Otherwise "1@1,000" would lose devices 1 and 0. */
    if (text.length > 1 && text.at[0] == '0' && tonn_is_digit(text.at[1]))
        return "starts with a zero; write numbers with no commas in them";
    return tonn_parse_count(text, out) ? NULL : "does not give an emulated device's number";
}

/* Removes "@COUNT" from the item, if it is there. */
static const char *cut_operation_count(tonn_span *item, tonn_emu_fault_item *out)
{
    *out = (tonn_emu_fault_item){0};
    tonn_span count;
    return !tonn_span_cut(item, "@", &count) || tonn_parse_count(count, &out->operation_count)
               ? NULL
               : "lacks a whole number of operations after the @";
}

const char *tonn_emu_parse_lose_device(tonn_span item, tonn_emu_fault_item *out)
{
    const char *reason = cut_operation_count(&item, out);
    return reason ? reason : parse_device(item, &out->device);
}

const char *tonn_emu_parse_take_memory(tonn_span item, tonn_emu_fault_item *out)
{
    const char *reason = cut_operation_count(&item, out);
    if (reason)
        return reason;
    if (!tonn_span_cut(&item, "=", &out->amount) || out->amount.length == 0)
        return "needs a device, an = and an amount";
    reason = parse_device(item, &out->device);
    return reason ? reason : tonn_parse_amount(out->amount, 0, &(uint64_t){0});
}

const char *tonn_emu_parse_corrupt_link(tonn_span item, tonn_emu_fault_item *out)
{
    *out = (tonn_emu_fault_item){0};
    tonn_span peer;
    if (!tonn_span_cut(&item, ">", &peer))
        return "needs a > between two devices; in a shell, quote it";
    const char *reason = parse_device(item, &out->device);
    if (!reason)
        reason = parse_device(peer, &out->peer);
    return !reason && out->device == out->peer ? "links a device to itself" : reason;
}

static const char *check_lost_device(tonn_span item)
{
    return tonn_emu_parse_lose_device(item, &(tonn_emu_fault_item){0});
}

/* The "1" of "emu:1@100". Each device has one spelling, since a leading zero is refused. */
static tonn_span lost_ordinal(tonn_span item)
{
    tonn_span_cut(&item, "@", &(tonn_span){0});
    return without_backend(item);
}

tonn_value_error tonn_emu_check_lose_device(tonn_span list)
{
    return tonn_check_set(list, check_lost_device, lost_ordinal,
                          "names a device that an earlier entry names too");
}

static const char *check_taken_memory(tonn_span item)
{
    return tonn_emu_parse_take_memory(item, &(tonn_emu_fault_item){0});
}

tonn_value_error tonn_emu_check_take_memory(tonn_span list)
{
    return tonn_check_list(list, check_taken_memory);
}

static const char *check_link(tonn_span item)
{
    return tonn_emu_parse_corrupt_link(item, &(tonn_emu_fault_item){0});
}

tonn_value_error tonn_emu_check_corrupt_link(tonn_span list)
{
    return tonn_check_set(list, check_link, NULL, "is listed twice");
}
