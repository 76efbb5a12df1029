/* Decides whether a run failed, and describes it. */
#include <inttypes.h>
#include <string.h>

#include "sweep.h"

enum {
    TIMEOUT,
    SIGNAL,
    SANITIZER,
    RACE,
    LEAK,
    STATUS,
    REASON_COUNT
};

unsigned run_failures(const run_log *found, const criteria *expected)
{
    bool has_bad_status = expected->needs_success && found->exit_status > 0 && !found->signal;
    return (found->timed_out ? 1U << TIMEOUT : 0) | (found->signal ? 1U << SIGNAL : 0) |
           (found->sanitizer.count ? 1U << SANITIZER : 0) | (found->races.count ? 1U << RACE : 0) |
           (found->leaks.count > expected->max_leaks ? 1U << LEAK : 0) |
           (has_bad_status ? 1U << STATUS : 0);
}

static void print_reason(const run_log *found, const criteria *expected, unsigned kind)
{
    if (kind == TIMEOUT)
        printf("did not end within %" PRIu32 " s", expected->timeout_s);
    else if (kind == SIGNAL)
        printf("died of signal %d (%s)", found->signal, strsignal(found->signal));
    else if (kind == SANITIZER)
        printf("has a sanitizer's report");
    else if (kind == RACE)
        printf("has a race");
    else if (kind == LEAK)
        printf("has %" PRIu64 " leak%s, where the clean run has %" PRIu64, found->leaks.count,
               plural(found->leaks.count), expected->max_leaks);
    else
        printf("exited with status %d", found->exit_status);
}

static size_t kept_count(const excerpt *kept)
{
    return kept->count < KEPT_LINES ? (size_t)kept->count : KEPT_LINES;
}

static const char *kept_line(const run_log *found, const excerpt *kept, size_t index)
{
    uint64_t first = kept == &found->output ? kept->count - kept_count(kept) : 0;
    return kept->lines[(first + index) % KEPT_LINES];
}

static void print_excerpt(const char *heading, const run_log *found, const excerpt *kept)
{
    for (size_t i = 0; i < kept_count(kept); i++)
        put_line("  %-11s%s", i ? "" : heading, kept_line(found, kept, i));
}

void run_print(const run_log *found, const criteria *expected, const char *repeat)
{
    if (found->allocation)
        printf("With allocation %" PRIu64 " refused, the command ", found->allocation);
    else
        printf("With nothing refused, the command ");
    const char *separator = "";
    for (unsigned kind = 0; kind < REASON_COUNT; kind++) {
        if (!(run_failures(found, expected) & 1U << kind))
            continue;
        fputs(separator, stdout);
        print_reason(found, expected, kind);
        separator = " and ";
    }
    puts(*separator ? "." : "made no allocation.");
    if (found->allocation)
        put_line("  fault:     %s", found->fault[0] ? found->fault : "the run never got that far");
    if (repeat) {
        print_excerpt("output:", found, &found->output);
        print_excerpt("sanitizer:", found, &found->sanitizer);
        print_excerpt("races:", found, &found->races);
        if (run_failures(found, expected) & 1U << LEAK)
            print_excerpt("leaks:", found, &found->leaks);
        put_line("  repeat:    %s", repeat);
    }
    putchar('\n');
    fflush(stdout);
}

static json_t *excerpt_json(const run_log *found, const excerpt *kept)
{
    json_t *lines = json_array();
    for (size_t i = 0; i < kept_count(kept); i++)
        add_item(lines, text_or_null(kept_line(found, kept, i)));
    return lines;
}

json_t *run_json(const run_log *found, const criteria *expected, const char *repeat)
{
    static const char *const names[] = {"timeout", "signal", "sanitizer", "race", "leak", "status"};
    json_t *reasons = json_array();
    for (unsigned kind = 0; kind < REASON_COUNT; kind++)
        if (run_failures(found, expected) & 1U << kind)
            add_item(reasons, json_string(names[kind]));
    return OBJECT({
        {"allocation", number_if(found->allocation != 0, found->allocation)},
        {"reasons", reasons},
        {"fault", text_or_null(found->fault[0] ? found->fault : NULL)},
        {"exit_status", number_if(found->exit_status >= 0, (uint64_t)found->exit_status)},
        {"signal", number_if(found->signal != 0, (uint64_t)found->signal)},
        {"output", excerpt_json(found, &found->output)},
        {"sanitizer", excerpt_json(found, &found->sanitizer)},
        {"races", excerpt_json(found, &found->races)},
        {"leak_count", NUMBER(found->leaks.count)},
        {"leaks", excerpt_json(found, &found->leaks)},
        {"repeat", text_or_null(repeat)},
    });
}
