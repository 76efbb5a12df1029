/* Escapes text for HTML. */
#include <inttypes.h>
#include <string.h>

#include "page.h"

void put_html_up_to(FILE *page, const char *text, size_t max_characters)
{
    tonn_span rest = tonn_span_of(text);
    for (size_t count = 0; rest.length > 0 && count < max_characters; count++) {
        tonn_escaped next = tonn_escape_next(&rest);
        if (strchr("<>&\"'", *next.text))
            fprintf(page, "&#%d;", *next.text);
        else
            fputs(next.text, page);
    }
    if (rest.length > 0)
        fputs("&hellip;", page);
}

void put_html(FILE *page, const char *text)
{
    put_html_up_to(page, text, SIZE_MAX);
}

short_text format_count(uint64_t count, const char *noun)
{
    char digits[21];
    size_t digit_count = (size_t)snprintf(digits, sizeof digits, "%" PRIu64, count);
    short_text out = {""};
    size_t length = 0;
    for (size_t i = 0; i < digit_count; i++) {
        if (i > 0 && (digit_count - i) % 3 == 0)
            out.text[length++] = ',';
        out.text[length++] = digits[i];
    }
    return *noun ? short_format("%s %s%s", out.text, noun, plural(count)) : out;
}
