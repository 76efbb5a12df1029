#include "emu/kernel/report.h"

#include "util/compiler.h"
#include "util/numbers.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct {
    char text[400];
} phrase;

static TONN_PRINTF(1, 2) phrase say(const char *format, ...)
{
    phrase made;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

static phrase name_item(const tonn_emu_runtime *runtime, const unsigned long *id)
{
    if (runtime->global_size[2] > 1)
        return say("work-item (%lu, %lu, %lu)", id[0], id[1], id[2]);
    return runtime->global_size[1] > 1 ? say("work-item (%lu, %lu)", id[0], id[1])
                                       : say("work-item %lu", id[0]);
}

static uint64_t distance(uintptr_t address, uintptr_t start, uint64_t bytes)
{
    const uint64_t offset = address - start;
    return (int64_t)offset < 0 ? -offset : tonn_sub_or_zero(offset + 1, bytes);
}

/* The range that an address was most likely reached from, or NULL. */
static const tonn_emu_range *nearest_range(const tonn_emu_checker *checker, uintptr_t address,
                                           uint64_t *least)
{
    const tonn_emu_range *nearest = NULL;
    for (size_t i = 0; i < checker->range_count; i++) {
        const tonn_emu_range *range = &checker->ranges[i];
        const uint64_t away = distance(address, range->mirror, range->bytes);
        if (away < tonn_min(*least, range->reach)) {
            *least = away;
            nearest = range;
        }
    }
    return nearest;
}

/* The same for the user's variables, which lie close together. */
static const tonn_emu_variable *nearest_variable(const tonn_emu_checker *checker, uintptr_t address,
                                                 uint64_t *least)
{
    const tonn_emu_variable *nearest = NULL;
    for (size_t i = 0; i < checker->layout->variable_count; i++) {
        const tonn_emu_variable *variable = &checker->layout->variables[i];
        const uint64_t away = distance(
            address, (uintptr_t)checker->library->base + variable->offset, variable->bytes);
        if (away < tonn_min(*least, TONN_MIB) && variable->is_users) {
            *least = away;
            nearest = variable;
        }
    }
    return nearest;
}

static phrase locate_in_range(const tonn_emu_range *range, tonn_emu_access access)
{
    const int64_t offset = (int64_t)(access.address - range->mirror);
    if (!range->mirror)
        return say("through a null pointer, at offset %" PRId64 "; argument %zu is the zero buffer",
                   offset, range->argument);
    const bool is_inside = !distance(access.address, range->mirror, range->bytes) &&
                           access.bytes <= range->bytes - (uint64_t)offset;
    return say("%s its argument %zu%s: at offset %" PRId64 " of a range of %" PRIu64 " bytes",
               is_inside ? "in" : "outside", range->argument,
               is_inside ? ", which points to const" : "", offset, range->bytes);
}

static phrase locate(const tonn_emu_checker *checker, tonn_emu_access access)
{
    const tonn_emu_workspace *workspace = checker->workspace;
    if (distance(access.address, (uintptr_t)workspace->stacks, workspace->stacks_bytes) < TONN_MIB)
        return say("outside a private variable");
    uint64_t least = UINT64_MAX;
    const tonn_emu_range *range = nearest_range(checker, access.address, &least);
    const tonn_emu_variable *variable = nearest_variable(checker, access.address, &least);
    if (variable)
        return say("%s the %s variable %s: at offset %" PRId64 " of its %" PRIu64 " bytes",
                   least || variable->kernel.length || !(access.access & TONN_EMU_STORES)
                       ? "outside"
                       : "in",
                   variable->kernel.length ? "__local" : "__constant", TONN_QUOTE(variable->name),
                   (int64_t)(access.address - (uintptr_t)checker->library->base - variable->offset),
                   variable->bytes);
    if (range)
        return locate_in_range(range, access);
    return say("at the address 0x%" PRIxPTR ", far outside all its buffers", access.address);
}

static phrase describe(const tonn_emu_checker *checker)
{
    const tonn_emu_runtime *runtime = checker->library->runtime;
    const tonn_emu_access access = checker->refused;
    const long value = (long)runtime->value;
    switch (runtime->stop) {
    case TONN_EMU_BAD_ACCESS:
        return say("%s %" PRIu64 " byte%s %s", access.access & TONN_EMU_STORES ? "wrote" : "read",
                   access.bytes, access.bytes == 1 ? "" : "s", locate(checker, access).text);
    case TONN_EMU_MISALIGNED:
        return say("used a misaligned pointer to %.100s, whose address is %lu modulo 16",
                   runtime->text, runtime->value % 16);
    case TONN_EMU_BAD_INDEX:
        return say("used the index %ld, outside an array of the type %.100s", value, runtime->text);
    case TONN_EMU_BAD_SHIFT:
        return say("shifted a value of the type %.100s by %ld bits, on which GPUs disagree",
                   runtime->text, value);
    case TONN_EMU_DIVIDED_BY_ZERO:
        return say("divided an integer by zero");
    case TONN_EMU_QUOTIENT_OVERFLOWED:
        return say("divided the most negative integer by -1");
    default:
        return say("left a function without returning its value");
    }
}

tonn_status tonn_emu_report_stop(const tonn_backend_host *host, const tonn_emu_checker *checker)
{
    const tonn_emu_runtime *runtime = checker->library->runtime;
    return host->fail(TONN_DRIVER_ERROR, "%s%s %s",
                      runtime->line ? say("on line %u, ", runtime->line).text : "",
                      name_item(runtime, runtime->global_id).text, describe(checker).text);
}

static phrase describe_position(const tonn_emu_runtime *runtime, tonn_emu_position position)
{
    const phrase item = name_item(runtime, position.global_id);
    return position.stop == TONN_EMU_ENDED
               ? say("%s ended", item.text)
               : say("%s waited at a barrier on line %u", item.text, position.line);
}

tonn_status tonn_emu_report_divergence(const tonn_backend_host *host,
                                       const tonn_emu_runtime *runtime, tonn_emu_position other)
{
    return host->fail(TONN_DRIVER_ERROR,
                      "%s, while %s; all the work-items of a group must reach the same barriers",
                      describe_position(runtime, other).text,
                      describe_position(runtime, tonn_emu_position_of(runtime)).text);
}
