/* Compares, and words the failures. */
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

/* So that an earlier failure's sentence cannot pass for that of the call being checked. */
void check_plant_error(void)
{
    tonn_context *context;
    tonn_open("environment=off;" PLANTED "=1", &context);
    CHECK_SAYS(PLANTED);
}

void check_status(const char *file, int line, const char *call, tonn_status actual,
                  tonn_status expected)
{
    const char *sentence = tonn_last_error();
    if (actual != expected)
        case_fail(file, line, "%s gave %s, not %s: %s", call, tonn_status_name(actual),
                  tonn_status_name(expected), actual == TONN_OK ? "no error" : sentence);
    if (actual != TONN_OK && (strstr(sentence, PLANTED) || !strchr(sentence, ' ')))
        case_fail(file, line, "%s failed without a sentence of its own", call);
}

bool all_bytes_are(const void *memory, size_t bytes, unsigned char value)
{
    const unsigned char *byte = memory;
    return bytes == 0 || (byte[0] == value && memcmp(byte, byte + 1, bytes - 1) == 0);
}
