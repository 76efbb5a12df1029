/* The values of emu.hostile and of the emulator's faults. */
#include "config/emulation.h"

#include "text/sizes.h"

unsigned tonn_hostile_modes(tonn_span item)
{
    if (tonn_span_is(item, "on"))
        return TONN_HOSTILE_DELAY | TONN_HOSTILE_POISON | TONN_HOSTILE_GUARD;
    if (tonn_span_is(item, "delay"))
        return TONN_HOSTILE_DELAY;
    if (tonn_span_is(item, "poison"))
        return TONN_HOSTILE_POISON;
    return tonn_span_is(item, "guard") ? TONN_HOSTILE_GUARD : 0;
}

/* Cuts `mark` and what follows it off `text`. False if there is no such mark. */
static bool cut(tonn_span *text, const char *mark, tonn_span *after)
{
    size_t at = tonn_span_find(*text, mark);
    if (at == text->length)
        return false;
    *after = tonn_span_trim(tonn_span_from(*text, at + 1));
    *text = tonn_span_trim((tonn_span){text->at, at});
    return true;
}

/* "1", or "emu:1" as selectors spell it. */
static const char *parse_device(tonn_span text, uint64_t *out)
{
    tonn_span backend = text;
    tonn_span ordinal;
    if (cut(&backend, ":", &ordinal) && tonn_span_is(backend, "emu"))
        text = ordinal;
    /* Or "1@1,000" would lose two devices. */
    if (text.length > 1 && text.at[0] == '0' && tonn_is_digit(text.at[1]))
        return "starts with a zero; write numbers with no commas in them";
    return tonn_parse_count(text, out) ? NULL : "does not give an emulated device's number";
}

static const char *cut_moment(tonn_span *item, tonn_fault *out)
{
    *out = (tonn_fault){0};
    tonn_span count;
    return !cut(item, "@", &count) || tonn_parse_count(count, &out->operation_count)
               ? NULL
               : "lacks a whole number of operations after the @";
}

const char *tonn_parse_loss(tonn_span item, tonn_fault *out)
{
    const char *reason = cut_moment(&item, out);
    return reason ? reason : parse_device(item, &out->device);
}

const char *tonn_parse_taking(tonn_span item, tonn_fault *out)
{
    const char *reason = cut_moment(&item, out);
    if (reason)
        return reason;
    if (!cut(&item, "=", &out->amount) || out->amount.length == 0)
        return "needs a device, an = and an amount";
    uint64_t bytes;
    reason = parse_device(item, &out->device);
    return reason ? reason : tonn_parse_amount(out->amount, 0, &bytes);
}

const char *tonn_parse_corruption(tonn_span item, tonn_fault *out)
{
    *out = (tonn_fault){0};
    tonn_span peer;
    if (!cut(&item, ">", &peer))
        return "needs a > between two devices; in a shell, quote it";
    const char *reason = parse_device(item, &out->device);
    if (!reason)
        reason = parse_device(peer, &out->peer);
    return !reason && out->device == out->peer ? "links a device to itself" : reason;
}
