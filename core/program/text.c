/* The text that a plugin compiles. */
#include "program/internal.h"

#include <stdio.h>

#include "text/text.h"
#include "util/numbers.h"

#define CALLER "tonn_program_create"
#define SPACES " \t\r\n"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    MOST_TEXT_BYTES = 16 << 20
};

/* Removes the next word from `rest`. It is empty at the end. */
static tonn_span next_word(const char **rest)
{
    *rest += strspn(*rest, SPACES);
    const tonn_span word = {*rest, strcspn(*rest, SPACES)};
    *rest += word.length;
    return word;
}

/* A backslash or a comment could swallow the lines that follow. */
static bool stays_on_its_line(tonn_span value)
{
    return (!value.length || value.at[value.length - 1] != '\\') &&
           !memmem(value.at, value.length, "/*", 2);
}

static tonn_status put_defines(FILE *out, const char *rest)
{
    for (tonn_span word; (word = next_word(&rest)).length;) {
        if (word.length < 2 || memcmp(word.at, "-D", 2) != 0)
            return TONN_FAIL(TONN_INVALID_ARGUMENT,
                             CALLER ": %s is not a define; write -DNAME or -DNAME=VALUE, with no "
                                    "space in the value",
                             TONN_QUOTE(word));
        const tonn_span define = word.length > 2 ? tonn_span_from(word, 2) : next_word(&rest);
        const tonn_span name = {define.at, tonn_span_find(define, "=")};
        const tonn_span value = name.length < define.length
                                    ? tonn_span_from(define, name.length + 1)
                                    : tonn_span_of("1");
        if (!tonn_span_is_name(name, "_") || tonn_is_digit(name.at[0]))
            return TONN_FAIL(TONN_INVALID_ARGUMENT, CALLER ": -D is followed by %s, not by a name",
                             TONN_QUOTE(name));
        if (!stays_on_its_line(value))
            return TONN_FAIL(TONN_INVALID_ARGUMENT,
                             CALLER ": the value of %s opens a comment, or ends in a backslash",
                             TONN_QUOTE(name));
        fprintf(out, "#undef %.*s\n#define %.*s %.*s\n", (int)name.length, name.at,
                (int)name.length, name.at, (int)value.length, value.at);
    }
    return TONN_OK;
}

static void put_source(FILE *out, const char *source)
{
    if (strncmp(source, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        source += strlen(BYTE_ORDER_MARK);
    for (;;) {
        const size_t length = strcspn(source, "\r");
        fwrite(source, 1, length, out);
        fputc('\n', out);
        if (!source[length])
            return;
        source += length + (source[length + 1] == '\n' ? 2 : 1);
    }
}

tonn_status tonn_program_text(const char *source, const char *defines, char **out)
{
    defines = defines ? defines : "";
    if (strnlen(source, MOST_TEXT_BYTES + 1) + strnlen(defines, MOST_TEXT_BYTES + 1) >
        MOST_TEXT_BYTES)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         CALLER ": the source and the defines are longer than 16 MiB");
    size_t length = 0;
    FILE *text = open_memstream(out, &length);
    if (!text)
        return TONN_FAIL_HOST_MEMORY("a program");
    fputs("\n#line 1 \"defines\"\n", text);
    tonn_status status = put_defines(text, defines);
    fputs("#line 1 \"source\"\n", text);
    put_source(text, source);
    const bool is_whole = !ferror(text);
    if ((fclose(text) != 0 || !is_whole || !*out) && status == TONN_OK)
        status = TONN_FAIL_HOST_MEMORY("a program");
    if (status != TONN_OK) {
        free(*out);
        *out = NULL;
    }
    return status;
}
