#include "source/messages.h"

#include "source/cxx.h"
#include "text/text.h"
#include "util/compiler.h"

#include <stdio.h>
#include <stdlib.h>

/* "FILE:LINE: KIND: TEXT" */
typedef struct {
    const char *place; /* NULL if it is not a line of the user's */
    const char *error; /* NULL for a note */
} diagnostic;

/* These words come from the prelude, and mean nothing to the user. */
static void remove_noise(char *log)
{
    static const char *const noise[] = {"tonn::tonn_user::", "tonn::",        "tonn_kernel_",
                                        "tonn_describe_",    "tonn_declare_", TONN_WORD_PREFIX};
    char *kept = log;
    while (*log) {
        size_t i = 0;
        while (i < TONN_COUNT_OF(noise) && strncmp(log, noise[i], strlen(noise[i])) != 0)
            i++;
        if (i < TONN_COUNT_OF(noise))
            log += strlen(noise[i]);
        else
            *kept++ = *log++;
    }
    *kept = '\0';
}

/* Leaves only the message of a static_assert, which is either in quotes or after a colon. */
static const char *without_condition(char *text)
{
    if (strncmp(text, "static_assert", 13) != 0 && strncmp(text, "static assertion", 16) != 0)
        return text;
    char *quote = strchr(text, '"'), *colon = strstr(text, ": ");
    if (!quote)
        return colon ? colon + 2 : text;
    quote[1 + strcspn(quote + 1, "\"")] = '\0';
    return quote + 1;
}

/* NVRTC writes "FILE(LINE): " and "at line LINE of FILE". This makes both "FILE:LINE: ", in place.
 */
static char *in_clangs_form(char *line)
{
    char *open = line + strcspn(line, "( "), *note = strstr(line, " at line ");
    size_t digits = *open == '(' ? strspn(open + 1, "0123456789") : 0;
    if (digits && strncmp(open + 1 + digits, "): ", 3) == 0) {
        *open = ':';
        memmove(open + 1 + digits, open + 2 + digits, strlen(open + 1 + digits));
    } else if (note && strstr(note, " of source")) {
        const unsigned long number = strtoul(note + strlen(" at line "), NULL, 10);
        (void)snprintf(line, strlen(line), "source:%lu: ", number);
    }
    return line;
}

/* An excerpt starts with a space. NVRTC's own header starts with an underscore, and NVRTC 12.0
 * leaves out the name of a file that it has just given. */
static diagnostic parse(char *line, const char *folder)
{
    char *end = strstr(line, ": ");
    if (!end || end == line || strchr(" _:", *line) || !tonn_is_digit(end[-1]) ||
        !memchr(line, ':', (size_t)(end - line)))
        return (diagnostic){0};
    *end = '\0';
    char *text = strstr(end + 2, ": ");
    const bool is_error = text && text - end >= 7 && strncmp(text - 5, "error", 5) == 0;
    return (diagnostic){strncmp(line, folder, strlen(folder)) == 0 ? NULL : line,
                        is_error ? without_condition(text + 2) : NULL};
}

tonn_messages tonn_messages_pick(char *log, const char *folder, const char *remark)
{
    tonn_messages picked = {0};
    remove_noise(log);
    const char *unplaced = NULL;
    for (char *line; (line = strsep(&log, "\n"));) {
        const diagnostic found = parse(in_clangs_form(line), folder);
        unplaced = found.error ? found.error : unplaced;
        if (!found.place || !unplaced)
            continue;
        const size_t used = strlen(picked.text);
        (void)snprintf(picked.text + used, sizeof picked.text - used, "%.60s: error: %.260s%s\n",
                       found.place, unplaced, remark);
        unplaced = NULL;
    }
    return picked;
}
