/* Reads a run's output and logs, line by line. */
#include <ctype.h>
#include <string.h>

#include "sweep.h"

static void keep_last(excerpt *kept, const char *line)
{
    snprintf(kept->lines[kept->count++ % KEPT_LINES], LINE_BYTES, "%s", line);
}

static void keep_first(excerpt *kept, const char *line)
{
    if (kept->count < KEPT_LINES)
        keep_last(kept, line);
    else
        kept->count++;
}

/* Matches "==7==ERROR: AddressSanitizer: ...", or "main.c:4:9: runtime error: ...". */
static bool starts_a_report(const char *line)
{
    const char *at = strstr(line, ": runtime error: ");
    if (at && at > line && isdigit((unsigned char)at[-1]))
        return true;
    at = strstr(line, "ERROR: ");
    if (!at && !(at = strstr(line, "WARNING: ")))
        return false;
    const char *name = strchr(at, ' ') + 1;
    size_t length = strcspn(name, " :");
    size_t ending = strlen("Sanitizer");
    return length > ending && strncmp(name + length - ending, "Sanitizer:", ending + 1) == 0;
}

void read_sanitizer_line(run_log *found, const char *line)
{
    if (found->sanitizer.count || starts_a_report(line))
        keep_first(&found->sanitizer, line);
}

void read_output_line(run_log *found, const char *line)
{
    read_sanitizer_line(found, line);
    keep_last(&found->output, line);
}

static const char *after(const char *line, const char *prefix)
{
    return strncmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}

void read_log_line(run_log *found, const char *line)
{
    const char *text;
    if ((text = after(line, "tonnage: leak: ")))
        keep_first(&found->leaks, text);
    else if ((text = after(line, "tonnage: race: ")))
        keep_first(&found->races, text);
    else if ((text = after(line, "tonnage: fault: ")))
        snprintf(found->fault, sizeof found->fault, "%s", text);
}

static void end_line(run_log *found, line_reader *reader)
{
    if (found->partial_bytes && found->partial[found->partial_bytes - 1] == '\r')
        found->partial_bytes--;
    found->partial[found->partial_bytes] = '\0';
    found->partial_bytes = 0;
    reader(found, found->partial);
}

void run_log_feed(run_log *found, line_reader *reader, const char *bytes, size_t count)
{
    if (count == 0 && found->partial_bytes)
        end_line(found, reader);
    for (size_t i = 0; i < count; i++) {
        if (bytes[i] == '\n')
            end_line(found, reader);
        else if (bytes[i] && found->partial_bytes < LINE_BYTES - 1)
            found->partial[found->partial_bytes++] = bytes[i];
    }
}
