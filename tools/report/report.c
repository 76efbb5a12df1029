/* tonnage report: replays a trace, and writes where its memory went as a page or as JSON. */
#include <stdlib.h>
#include <string.h>

#include "common/progress.h"
#include "common/replace.h"
#include "page.h"

typedef struct report_request {
    replay_request replay;
    const char *page_path;
    const char *second_page_path; /* an error */
    const char *ambiguous; /* a value of -o that could be a page, but was taken as an option */
} report_request;

static report_request request = {.replay.passes = 1};

static const flag flags[] = {
    {"output", "FILE", "the page to write; - is standard output; -o FILE does the same",
     .text = &request.page_path},
    {"device", "SELECTOR", DEVICE_FLAG_HELP, .text = &request.replay.device},
    {0},
};

/* A misspelt option must not become the name of a file. So a value with = in it names the page
 * only if it ends in .html and does not start with an option's key. */
static bool takes_output(const char *value)
{
    const char *dot = strrchr(value, '.');
    bool is_html = dot && (strcasecmp(dot, ".html") == 0 || strcasecmp(dot, ".htm") == 0);
    short_text key = short_format("%.*s", (int)strcspn(value, " ="), value);
    if (strchr(value, '=') && (!is_html || find_option(NULL, key.text, &(tonn_option_info){0}))) {
        request.ambiguous = is_html ? value : request.ambiguous;
        return false;
    }
    *(request.page_path ? &request.second_page_path : &request.page_path) = value;
    return true;
}

static exit_code check_page_path(const arguments *args, const char *path)
{
    if (request.second_page_path)
        return complain("\"%s\" and \"%s\" both name the page to write, and an option is key=value",
                        path, request.second_page_path);
    if (!path && request.ambiguous)
        return complain("-o %s could be an option or the page to write; name the page with "
                        "--output",
                        request.ambiguous);
    if (!path)
        return args->json ? EXIT_OK : complain("report needs -o FILE.html, --json or both");
    if (!*path || strncmp(path, "--", 2) == 0)
        return complain("-o needs a file, or - for standard output");
    if (strcmp(path, "-") == 0)
        return args->json ? complain("--json and the page cannot share standard output") : EXIT_OK;
    if (would_overwrite_trace(args, path))
        return complain("%s is the trace itself; give the page another name", path);
    return EXIT_OK;
}

static exit_code write_findings(const findings *found, const char *path, bool as_json)
{
    if (path) {
        string_stream page;
        draw_page(string_open(&page), found);
        if (replace_file(path, &page) != EXIT_OK)
            return EXIT_ERROR;
    }
    if (as_json)
        print_findings_json(found);
    else if (path && strcmp(path, "-") != 0)
        put_line("wrote %s", path);
    return found->run->code;
}

static exit_code run_report(const arguments *args)
{
    if (check_page_path(args, request.page_path) != EXIT_OK)
        return EXIT_ERROR;
    replay_setup setup;
    sample_list samples = {0};
    run_result run = {.code = setup_open(args, request.replay, &setup)};
    if (run.code == EXIT_OK) {
        run_trace(&(run_config){&setup, .observe = sample_list_add, .observer = &samples}, &run);
        progress_clear();
        outcome_explain(&setup, &run);
    }
    if (run.code != EXIT_ERROR) {
        findings *found = findings_gather(&setup, &run, &samples);
        run.code = write_findings(found, request.page_path, args->json);
        findings_free(found);
    }
    spool_free(&samples.records);
    setup_close(&setup);
    return run.code;
}

const subcommand report_subcommand = {
    .name = "report",
    .usage = "TRACE -o FILE.html [FLAGS]",
    .summary = "draw where a trace's memory went",
    .help = "Replays a trace, and draws its memory over time, its address map and its largest\n"
            "holders on one HTML page. TRACE is as for replay.\n",
    .examples = "    tonnage report run.trace -o run.html\n"
                "    tonnage report run.trace -o budget=8GiB --json\n",
    .input = TRACE_INPUT,
    .flags = flags,
    .takes_output = takes_output,
    .run = run_report,
};
