/* The text that goes into messages. */
#include <string.h>

#include "config/loading.h"
#include "text/text.h"

LOADING_SUITE(text);

Test(text, a_size_has_the_largest_unit_and_no_trailing_zeros)
{
    cr_expect_str_eq(TONN_SIZE(0), "0 bytes");
    cr_expect_str_eq(TONN_SIZE(1), "1 byte");
    cr_expect_str_eq(TONN_SIZE(1023), "1023 bytes");
    cr_expect_str_eq(TONN_SIZE(1536), "1.5 KiB");
    cr_expect_str_eq(TONN_SIZE(96 * MIB), "96 MiB");
    cr_expect_str_eq(TONN_SIZE(GIB + 51 * MIB), "1.05 GiB");
    cr_expect_str_eq(TONN_SIZE(GIB - 1), "1 GiB");
    cr_expect_str_eq(TONN_SIZE(UINT64_MAX), "16 EiB");
}

Test(text, only_a_near_word_is_suggested)
{
    static const char *const words[] = {"cuda", "hip", "opencl", "emu"};
    cr_expect_str_eq(tonn_nearest_word("cdua", words, 4), "cuda");
    cr_expect_str_eq(tonn_nearest_word("OpenGL", words, 4), "opencl");
    cr_expect_null(tonn_nearest_word("vulkan", words, 4));
    cr_expect_null(tonn_nearest_word("", words, 4));
    cr_expect_null(tonn_nearest_word(repeated("", "cuda", 100), words, 4));
}

Test(text, a_quote_escapes_control_characters)
{
    cr_expect_str_eq(TONN_QUOTE(tonn_span_of("a\x1B[2J\n")), "\"a\\x1B[2J\\x0A\"");
    /* An accent, a C1 control, and a character that the span's end cuts short. */
    cr_expect_str_eq(TONN_QUOTE(((tonn_span){"\xC3\xA9\xC2\x9B\xE2\x82\xAC", 6})),
                     "\"\xC3\xA9\\xC2\\x9B\\xE2\\x82\"");
}

Test(text, a_long_quote_is_cut_between_characters)
{
    static const char *const heads[] = {"", "a", "ab"};
    for (size_t i = 0; i < TONN_COUNT_OF(heads); i++) {
        tonn_quoted_text quoted = tonn_quote(tonn_span_of(repeated(heads[i], "\xE2\x82\xAC", 500)));
        cr_expect(strstr(quoted.text, "\xAC...\""), "%s", quoted.text);
    }
}
