/* Judges a run, and tells of one that failed. */
#include "report.h"

#include <inttypes.h>
#include <string.h>

#include "../output.h"

typedef enum flaw {
    TIMEOUT,
    SIGNAL,
    SANITIZER,
    RACE,
    LEAK,
    STATUS,
    FLAW_COUNT
} flaw;

static const char *const flaw_names[FLAW_COUNT] = {"timeout", "signal", "sanitizer",
                                                   "race",    "leak",   "status"};

static bool has_flaw(const findings *found, const standard *expected, flaw kind)
{
    const bool has[FLAW_COUNT] = {[TIMEOUT] = found->timed_out,
                                  [SIGNAL] = found->signal != 0,
                                  [SANITIZER] = found->sanitizer.count > 0,
                                  [RACE] = found->races.count > 0,
                                  [LEAK] = found->leaks.count > expected->most_leaks,
                                  [STATUS] = expected->needs_success && found->exit_status > 0 &&
                                             !found->signal};
    return has[kind];
}

bool run_has_failed(const findings *found, const standard *expected)
{
    for (flaw kind = 0; kind < FLAW_COUNT; kind++)
        if (has_flaw(found, expected, kind))
            return true;
    return false;
}

static void print_flaw(const findings *found, const standard *expected, flaw kind)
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
               found->leaks.count == 1 ? "" : "s", expected->most_leaks);
    else
        printf("exited with status %d", found->exit_status);
}

static void print_line(const char *heading, const char *text)
{
    printf("  %-11s", heading);
    put_text(stdout, text);
    putchar('\n');
}

static size_t kept_count(const excerpt *kept)
{
    return kept->count < KEPT_LINES ? (size_t)kept->count : KEPT_LINES;
}

static const char *kept_line(const findings *found, const excerpt *kept, size_t index)
{
    uint64_t first = kept == &found->output ? kept->count - kept_count(kept) : 0;
    return kept->lines[(first + index) % KEPT_LINES];
}

static void print_excerpt(const char *heading, const findings *found, const excerpt *kept)
{
    for (size_t i = 0; i < kept_count(kept); i++)
        print_line(i ? "" : heading, kept_line(found, kept, i));
}

void run_print(const findings *found, const standard *expected, const char *repeat_line)
{
    if (found->allocation)
        printf("With allocation %" PRIu64 " refused, the command ", found->allocation);
    else
        printf("With nothing refused, the command ");
    const char *joint = "";
    for (flaw kind = 0; kind < FLAW_COUNT; kind++) {
        if (!has_flaw(found, expected, kind))
            continue;
        fputs(joint, stdout);
        print_flaw(found, expected, kind);
        joint = " and ";
    }
    puts(*joint ? "." : "made no allocation.");
    if (found->allocation)
        print_line("fault:", found->fault[0] ? found->fault : "the run never got that far");
    if (repeat_line) {
        print_excerpt("output:", found, &found->output);
        print_excerpt("sanitizer:", found, &found->sanitizer);
        print_excerpt("races:", found, &found->races);
        if (has_flaw(found, expected, LEAK))
            print_excerpt("leaks:", found, &found->leaks);
        print_line("repeat:", repeat_line);
    }
    putchar('\n');
    fflush(stdout);
}

static json_t *excerpt_json(const findings *found, const excerpt *kept)
{
    json_t *lines = json_array();
    for (size_t i = 0; i < kept_count(kept); i++)
        lines = with_item(lines, text_or_null(kept_line(found, kept, i)));
    return lines;
}

json_t *run_json(const findings *found, const standard *expected, const char *repeat_line)
{
    json_t *reasons = json_array();
    for (flaw kind = 0; kind < FLAW_COUNT; kind++)
        if (has_flaw(found, expected, kind))
            reasons = with_item(reasons, json_string(flaw_names[kind]));
    return with_fields(
        json_object(),
        (field[]){{"allocation", figure_if(found->allocation != 0, found->allocation)},
                  {"reasons", reasons},
                  {"fault", text_or_null(found->fault[0] ? found->fault : NULL)},
                  {"exit_status", figure_if(found->exit_status >= 0, (uint64_t)found->exit_status)},
                  {"signal", figure_if(found->signal != 0, (uint64_t)found->signal)},
                  {"output", excerpt_json(found, &found->output)},
                  {"sanitizer", excerpt_json(found, &found->sanitizer)},
                  {"races", excerpt_json(found, &found->races)},
                  {"leak_count", figure_if(true, found->leaks.count)},
                  {"leaks", excerpt_json(found, &found->leaks)},
                  {"repeat", text_or_null(repeat_line)},
                  {NULL, NULL}});
}
