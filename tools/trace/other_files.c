/* Recognizes, by its first line, a file that was given as a trace but is something else. */
#include <string.h>
#include <strings.h>

#include "reader.h"

static bool starts_with_any(const char *text, const char *const *marks)
{
    for (; *marks; marks++)
        if (strncmp(text, *marks, strlen(*marks)) == 0)
            return true;
    return false;
}

/* From protocol 2 a pickle states its protocol. An earlier one opens its dictionary or list. */
static bool is_pickle(const char *text)
{
    static const char *const marks[] = {"(dp", "(lp", "(dV", "(l(", "}q", "]q", "}(", "](", NULL};
    return (text[0] == '\x80' && text[1] >= 2 && text[1] < '\t') || starts_with_any(text, marks);
}

static bool is_json(const char *text)
{
    return (text[0] == '{' || text[0] == '[') && strchr("\"{}]", text[1 + strspn(text + 1, " \t")]);
}

trace_other_file other_file_of(const char *text)
{
    text += strspn(text, " \t");
    if (is_pickle(text))
        return TRACE_PICKLE;
    if (strncmp(text, "\x1F\x8B", 2) == 0)
        return TRACE_GZIP;
    if (strncmp(text, "PK\3\4", 4) == 0)
        return TRACE_ZIP;
    if (strncasecmp(text, "<!DOCTYPE html", strlen("<!DOCTYPE html")) == 0)
        return TRACE_HTML;
    if (strstr(text, "----- RMM LOG"))
        return TRACE_RMM_DEBUG_LOG;
    return is_json(text) ? TRACE_JSON : TRACE_NO_OTHER_FILE;
}
