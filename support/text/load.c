#include "text/load.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_BYTES = 16 << 10,
    REPLACEMENT = 0xFFFD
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

static char *put_utf8(char *out, uint32_t code)
{
    static const unsigned char marks[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(marks[more] | code >> 6 * more);
    while (more-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3F));
    return out;
}

static uint32_t unit_at(const buffer *text, size_t at)
{
    const unsigned char *bytes = (const unsigned char *)text->bytes;
    bool is_big_endian = bytes[0] == 0xFE;
    return (uint32_t)bytes[at + !is_big_endian] << 8 | bytes[at + is_big_endian];
}

/* What PowerShell's > and Excel's "Unicode text" write. Not iconv, whose converters are modules
 * that small images and static programs lack. */
static int decode_utf16(buffer *text)
{
    char *decoded = malloc(text->length / 2 * 3 + 1), *out = decoded;
    if (!decoded)
        return ENOMEM;
    for (size_t at = 0; at + 1 < text->length; at += 2) {
        uint32_t code = unit_at(text, at);
        uint32_t next = at + 3 < text->length ? unit_at(text, at + 2) : 0;
        if (code >> 10 == 0xD800 >> 10 && next >> 10 == 0xDC00 >> 10) {
            code = 0x10000 + ((code & 0x3FF) << 10 | (next & 0x3FF));
            at += 2;
        }
        out = put_utf8(out, code >> 11 == 0xD800 >> 11 ? REPLACEMENT : code);
    }
    free(text->bytes);
    *text = (buffer){decoded, (size_t)(out - decoded)};
    return 0;
}

int tonn_text_load(FILE *stream, size_t most_bytes, char **out)
{
    *out = NULL;
    buffer text = {NULL, 0};
    int error = read_whole(stream, most_bytes, &text);
    if (!error && (starts_with(&text, "\xFF\xFE") || starts_with(&text, "\xFE\xFF")))
        error = decode_utf16(&text);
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
