/* Option strings, and the sizes, amounts and selectors in them. */
#include <stdlib.h>
#include <string.h>

#include "config/selector.h"
#include "fuzz.h"
#include "loaded_options.h"
#include "text/sizes.h"

/* The C library is the second opinion. */
static void check_size(tonn_span text)
{
    uint64_t bytes;
    const char *reason = tonn_parse_size(text, &bytes);
    if (reason) {
        REQUIRE(*reason && bytes == 0);
        return;
    }
    char *copy = fuzz_string(text), *unit;
    long double expected = strtold(copy, &unit);
    const char *prefixes = "kmgt", *letter = strpbrk(unit, "kmgtKMGT");
    bool has_prefix = letter && !strpbrk(unit, "yY");
    for (const char *at = prefixes; has_prefix && at <= strchr(prefixes, tonn_lower(*letter)); at++)
        expected *= tonn_lower(letter[1]) == 'b' ? 1000 : 1024;
    REQUIRE(bytes <= INT64_MAX && bytes <= expected + 2 && bytes >= expected - 2);
    free(copy);
}

static void check_percentage(tonn_span text)
{
    uint64_t bytes, total_bytes = UINT64_C(80) << 30;
    if (text.length > 0 && text.at[text.length - 1] == '%' &&
        !tonn_parse_amount(text, total_bytes, &bytes))
        REQUIRE(bytes <= total_bytes);
}

static void check_selector(tonn_span text)
{
    static const tonn_device_identity one = {
        "cuda", "0000:3b:00.0", "01234567-89ab-cdef-0123-456789abcdef", 0, 1, 1};
    static const tonn_device_identity other = {"cuda", "0001:3b:00.0", NULL, 1, 0, 1};
    int matches = tonn_span_selects(text, &one) + tonn_span_selects(text, &other);
    REQUIRE(matches <= tonn_span_is_selector(text));
}

void fuzz(tonn_span input)
{
    char *text = fuzz_string(input);
    check_options(text, NULL);
    free(text);
    for (tonn_span piece; tonn_span_split(&input, ";\n=,", &piece);) {
        check_size(piece);
        check_percentage(piece);
        check_selector(piece);
    }
}
