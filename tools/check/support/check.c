/* The comparisons behind the CHECK macros, and their failure messages. */
#include "support/check.h"

#include <inttypes.h>
#include <string.h>

#define PLANTED "planted_by_the_test"

void check_range(const char *file, int line, const char *what, uint64_t actual, uint64_t bound,
                 bool at_least, bool at_most)
{
    if ((at_least && actual < bound) || (at_most && actual > bound)) {
        const char *relation = at_least ? "at least " : "at most ";
        case_fail(file, line, "%s is %" PRIu64 ", not %s%" PRIu64, what, actual,
                  at_least && at_most ? "" : relation, bound);
    }
}

void check_text(const char *file, int line, const char *what, const char *actual,
                const char *expected, bool whole)
{
    if (!actual)
        case_fail(file, line, "%s is NULL, without \"%s\"", what, expected);
    if (whole ? strcmp(actual, expected) != 0 : !strstr(actual, expected))
        case_fail(file, line, "%s is \"%s\", %s \"%s\"", what, actual, whole ? "not" : "without",
                  expected);
}

/* Sets a known last error, so that an old message cannot pass for that of the checked call. */
void check_plant_error(void)
{
    tonn_context *context;
    tonn_open("environment=off;" PLANTED "=1", &context);
    CHECK_SAYS(PLANTED);
}

void check_status(const char *file, int line, const char *call, tonn_status actual,
                  tonn_status expected)
{
    const char *message = tonn_last_error();
    if (actual != expected)
        case_fail(file, line, "%s gave %s, not %s: %s", call, tonn_status_name(actual),
                  tonn_status_name(expected), actual == TONN_OK ? "no error" : message);
    if (actual != TONN_OK && (strstr(message, PLANTED) || !strchr(message, ' ')))
        case_fail(file, line, "%s failed without setting its own message", call);
}

bool all_bytes_are(const void *memory, size_t bytes, unsigned char value)
{
    const unsigned char *byte = memory;
    return bytes == 0 || (byte[0] == value && memcmp(byte, byte + 1, bytes - 1) == 0);
}
