#include "text/load.h"

#include <errno.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_BYTES = 16 << 10
};

typedef struct buffer {
    char *bytes; /* with room for a terminator */
    size_t length;
} buffer;

static int read_whole(FILE *stream, size_t most_bytes, buffer *text)
{
    for (size_t room = FIRST_BYTES;; room = room < most_bytes / 2 ? 2 * room : most_bytes) {
        char *larger = realloc(text->bytes, room + 1);
        if (!larger)
            return ENOMEM;
        text->bytes = larger;
        text->length += fread(larger + text->length, 1, room + 1 - text->length, stream);
        if (ferror(stream))
            return errno ? errno : EIO;
        if (text->length > most_bytes)
            return EFBIG;
        if (text->length <= room)
            return 0;
    }
}

static bool starts_with(const buffer *text, const char *mark)
{
    return text->length >= strlen(mark) && memcmp(text->bytes, mark, strlen(mark)) == 0;
}

/* PowerShell's > and Excel's "Unicode text" write UTF-16. A lone surrogate becomes U+FFFD. */
static int convert_utf16(buffer *text, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return errno == ENOMEM ? ENOMEM : EILSEQ;
    size_t left = text->length, room = left / 2 * 3;
    char *in = text->bytes, *converted = malloc(room + 1), *out = converted;
    while (out && iconv(converter, &in, &left, &out, &room) == (size_t)-1 && left >= 2) {
        out = stpcpy(out, "\xEF\xBF\xBD");
        in += 2;
        left -= 2;
    }
    iconv_close(converter);
    free(text->bytes);
    *text = (buffer){converted, (size_t)(out - converted)};
    return converted ? 0 : ENOMEM;
}

int tonn_text_load(FILE *stream, size_t most_bytes, char **out)
{
    *out = NULL;
    buffer text = {NULL, 0};
    int error = read_whole(stream, most_bytes, &text);
    if (!error && (starts_with(&text, "\xFF\xFE") || starts_with(&text, "\xFE\xFF")))
        error = convert_utf16(&text, text.bytes[0] == '\xFF' ? "UTF-16LE" : "UTF-16BE");
    if (!error && memchr(text.bytes, '\0', text.length))
        error = EILSEQ;
    if (error) {
        free(text.bytes);
        return error;
    }
    text.bytes[text.length] = '\0';
    if (starts_with(&text, "\xEF\xBB\xBF"))
        memmove(text.bytes, text.bytes + 3, text.length - 2);
    *out = text.bytes;
    return 0;
}
