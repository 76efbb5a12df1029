/* Which checks the options ask for, and on which devices. */
#include "observe/internal.h"
#include "text/text.h"

enum {
    RACES = 1 << 0,
    POISON = 1 << 1,
    GUARD = 1 << 2,
    DELAY = 1 << 3 /* which only the emulator can do */
};

static unsigned checks_named(tonn_span item)
{
    return tonn_span_is(item, "on")       ? RACES | POISON | GUARD
           : tonn_span_is(item, "races")  ? RACES
           : tonn_span_is(item, "poison") ? POISON
           : tonn_span_is(item, "guard")  ? GUARD
           : tonn_span_is(item, "delay")  ? DELAY
                                          : 0;
}

static unsigned checks_in(const tonn_options *options, const char *key)
{
    const char *text = tonn_options_text(options, key);
    unsigned checks = 0;
    for (tonn_span item, rest = tonn_span_of(text ? text : ""); tonn_span_split(&rest, ",", &item);)
        checks |= checks_named(item);
    return checks;
}

static bool is_set(const tonn_options *options, const char *key)
{
    const tonn_backend_host *host = tonn_options_host(options);
    uint32_t rank;
    return host->option_origin(host, key, &rank) && rank;
}

static bool emulates(const tonn_context *context)
{
    for (size_t i = 0; i < context->device_count; i++)
        if (tonn_device_is_emulated(&context->devices[i]))
            return true;
    return false;
}

/* For check=auto with no emulated device. Beside backend=auto, the emulator's keys are meant for
 * the machines that fall back on it, and must not slow those that have a card. Beside a list of
 * real backends they can only be meant for those. */
static unsigned checks_of_emulator_keys(tonn_context *context)
{
    const tonn_options *options = context->options;
    unsigned checks = checks_in(options, "emu.hostile") & ~(unsigned)RACES;
    if (is_set(options, "emu.check") && tonn_options_is(options, "emu.check", "on"))
        checks |= RACES;
    if (checks && tonn_options_is(options, "backend", "auto")) {
        tonn_note_unchecked(context, TONN_UNCHECKED_EMULATOR_KEYS);
        return 0;
    }
    if (checks & DELAY)
        tonn_note_unchecked(context, TONN_UNCHECKED_DELAY);
    return checks;
}

bool tonn_checks_choose(tonn_context *context)
{
    const tonn_options *options = context->options;
    bool is_auto = tonn_options_is(options, "check", "auto");
    const bool guards = (checks_in(options, "emu.hostile") | checks_in(options, "check")) & GUARD;
    for (size_t i = 0; i < context->device_count; i++)
        context->devices[i].guards_inputs = guards && tonn_device_is_emulated(&context->devices[i]);
    if (is_auto && emulates(context)) {
        context->observers->checks_were_asked = is_set(options, "emu.check");
        return tonn_options_is(options, "emu.check", "on");
    }
    unsigned checks = is_auto ? checks_of_emulator_keys(context) : checks_in(options, "check");
    context->observers->checks_were_asked = checks != 0;
    context->observers->prints_unchecked = checks && !is_set(options, "log");
    /* The emulator reads the option itself, and has its own poison and guard. */
    for (size_t i = 0; i < context->device_count; i++) {
        tonn_device *device = &context->devices[i];
        device->poisons = checks & POISON && !tonn_device_is_emulated(device);
        device->guards = checks & GUARD && !tonn_device_is_emulated(device);
    }
    return (checks & RACES) && context->device_count;
}
