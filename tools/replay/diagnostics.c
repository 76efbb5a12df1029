/* Tells the user that a file is not a trace, or which of its lines are not replayed. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

#define CONVERTER "tonnage-from-pytorch"

/* A message shows some bytes as \xNN. A word with such bytes is quoted as $'...', in which a shell
 * reads them back. */
static void put_word(FILE *command, const char *word)
{
    bool has_escapes = false;
    for (tonn_span rest = tonn_span_of(word); rest.length > 0;)
        has_escapes |= tonn_escape_next(&rest).is_escape;
    if (!has_escapes) {
        put_shell_word(command, word);
        return;
    }
    fputs("$'", command);
    for (const char *at = word; *at; at++)
        fprintf(command, *at == '\'' || *at == '\\' ? "\\x%02X" : "%c", *at);
    fputc('\'', command);
}

/* If this command was run by its path, the converter is likely not on PATH either. */
static void put_converter(FILE *command, const char *program)
{
    const char *slash = strrchr(program, '/');
    char *beside = formatted("%.*s/" CONVERTER, slash ? (int)(slash - program) : 0, program);
    put_word(command, slash && access(beside, X_OK) == 0 ? beside : CONVERTER);
    free(beside);
}

/* The user's own command, with the trace piped into it. `filter` is NULL for the converter. */
static char *write_pipeline(const arguments *args, const char *filter)
{
    string_stream text;
    FILE *command = string_open(&text);
    const char *path = args->path;
    if (filter)
        fputs(filter, command);
    else
        put_converter(command, args->argv[0]);
    fputs(path[0] == '-' && path[1] ? " ./" : " ", command);
    put_word(command, path);
    fputs(" |", command);
    for (char *const *word = args->argv; *word; word++) {
        fputc(' ', command);
        put_word(command, *word == path ? "-" : *word);
    }
    return string_close(&text);
}

static bool is_named_as_snapshot(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return strcasestr(name, ".pickle") || strcasestr(name, ".pkl") || strcasestr(name, ".json");
}

exit_code explain_bad_trace(const arguments *args, trace_other_file kind, const char *error)
{
    static const char *const descriptions[] = {[TRACE_PICKLE] = "a pickle",
                                               [TRACE_JSON] = "JSON",
                                               [TRACE_HTML] = "a web page",
                                               [TRACE_ZIP] = "a zip archive",
                                               [TRACE_GZIP] = "compressed"};
    const char *path = args->path, *name = strcmp(path, "-") ? path : "standard input";
    if (kind == TRACE_NO_OTHER_FILE)
        return complain("%s", error);
    if (kind == TRACE_RMM_DEBUG_LOG)
        return complain("%s:1: this is RMM's debug log; replay the CSV log that "
                        "rmm.enable_logging() or a logging_resource_adaptor writes",
                        name);
    bool is_zipped_trace = kind == TRACE_GZIP && !is_named_as_snapshot(path);
    char *pipeline = write_pipeline(args, is_zipped_trace ? "zcat" : NULL);
    put_message("%s:1: the file is %s%s, run: %s", name, descriptions[kind],
                is_zipped_trace     ? "; to read it"
                : kind == TRACE_ZIP ? "; unzip a trace or a log, or for a PyTorch memory snapshot"
                                    : ", and no trace; if it is a PyTorch memory snapshot",
                pipeline);
    free(pipeline);
    return EXIT_ERROR;
}

static void warn_of_lines(const trace *read, const trace_tally *tally, const char *warning)
{
    short_text more = short_format("; %" PRIu64 " lines are like that", tally->count);
    short_text bytes = short_format(" (%s in all)", TONN_SIZE(tally->bytes));
    if (tally->count)
        put_message("%s:%" PRIu64 ": %s%s%s", read->name, tally->first_line, warning,
                    tally->count > 1 ? more.text : "", tally->bytes ? bytes.text : "");
}

void warn_of_skipped_lines(const trace *read)
{
    if (read->is_cut_short)
        put_message("%s %s, so its program crashed or is still running; it is replayed as far as "
                    "it goes",
                    read->name,
                    read->is_rmm_log ? "ends in the middle of a row" : "has no end line");
    warn_of_lines(read, &read->other_lines, "this is no row of the RMM log, and is passed over");
    warn_of_lines(read, &read->unknown_frees,
                  "this frees a block that the RMM log does not allocate, so the figures leave "
                  "it out");
    warn_of_lines(read, &read->missing_frees,
                  "this allocates a pointer whose free the RMM log lacks, so the earlier block "
                  "is freed here");
}
