/* Reads a text file as editors, shells and mail programs save it. It may be a pipe. */
#include "text_file.h"

#include "config/lines.h"
#include "device.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_BYTES = 16 << 10,
    MOST_MIB = 64,
    MOST_BYTES = MOST_MIB << 20
};

void tonn_emu_text_blame(const tonn_emu_text *text, size_t line_number, const char *format, ...)
{
    char place[24] = "";
    char cause[640];
    if (line_number)
        snprintf(place, sizeof place, ":%zu", line_number);
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it was just started */
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    /* A message has room for only so much, and the cause matters more than the first folders. */
    size_t length = strlen(text->path), cut = length > 300 ? length - 300 : 0;
    text->host->fail(TONN_BAD_CONFIG, "%s: %s%s%s: %s", text->key, cut ? "..." : "",
                     text->path + cut, place, cause);
}

/* Returns 0 or an errno. It stops once it is past the limit. */
static int read_whole(tonn_emu_text *text, FILE *stream)
{
    size_t length = 0;
    for (size_t room = FIRST_BYTES; !feof(stream) && length <= MOST_BYTES; room *= 2) {
        char *larger = realloc(text->bytes, room + 1);
        if (!larger)
            return ENOMEM;
        text->bytes = larger;
        length += fread(larger + length, 1, room + 1 - length, stream);
        if (ferror(stream))
            return errno ? errno : EIO;
    }
    text->rest = (tonn_span){text->bytes, length};
    return 0;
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

/* What PowerShell's > and Notepad's "Unicode" write. */
static bool decode_utf16(tonn_emu_text *text, bool is_big_endian)
{
    const unsigned char *units = (const unsigned char *)text->rest.at;
    size_t count = text->rest.length / 2;
    char *decoded = malloc(3 * count), *out = decoded;
    if (!decoded)
        return false;
    uint32_t high_half = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t unit = (uint32_t)units[2 * i + !is_big_endian] << 8 | units[2 * i + is_big_endian];
        if (high_half && unit >> 10 == 0xDC00 >> 10)
            out = put_utf8(out, 0x10000 + ((high_half & 0x3FF) << 10 | (unit & 0x3FF)));
        else if (unit >> 11 != 0xD800 >> 11)
            out = put_utf8(out, unit);
        high_half = unit >> 10 == 0xD800 >> 10 ? unit : 0;
    }
    free(text->bytes);
    text->bytes = decoded;
    text->rest = (tonn_span){decoded, (size_t)(out - decoded)};
    return true;
}

static bool starts_with(tonn_span text, const char *mark)
{
    return text.length >= strlen(mark) && memcmp(text.at, mark, strlen(mark)) == 0;
}

tonn_status tonn_emu_text_open(const tonn_backend_host *host, const char *key, const char *path,
                               tonn_emu_text *out)
{
    *out = (tonn_emu_text){.host = host, .key = key, .path = path, .rest = {"", 0}};
    FILE *stream = fopen(path, "rbe");
    int error = stream ? read_whole(out, stream) : errno;
    if (stream)
        fclose(stream);
    if (error == ENOMEM)
        return tonn_emu_no_host_memory(host, key);
    if (error)
        return TONN_EMU_REFUSE(out, 0, "cannot read it: %s", strerror(error));
    if (out->rest.length > MOST_BYTES)
        return TONN_EMU_REFUSE(out, 0, "it is larger than the limit of %d MiB", MOST_MIB);
    bool is_big_endian = starts_with(out->rest, "\xFE\xFF");
    if ((is_big_endian || starts_with(out->rest, "\xFF\xFE")) && !decode_utf16(out, is_big_endian))
        return tonn_emu_no_host_memory(host, key);
    if (starts_with(out->rest, "\xEF\xBB\xBF"))
        out->rest = tonn_span_from(out->rest, 3);
    if (memchr(out->rest.at, '\0', out->rest.length))
        return TONN_EMU_REFUSE(out, 0, "it is not plain text; save it as UTF-8");
    if (tonn_span_trim(out->rest).length == 0)
        return TONN_EMU_REFUSE(out, 0, "it is empty");
    return TONN_OK;
}

void tonn_emu_text_close(tonn_emu_text *text)
{
    free(text->bytes);
}

bool tonn_emu_text_line(tonn_emu_text *text, tonn_span *line)
{
    if (text->rest.length == 0)
        return false;
    *line = tonn_line_take(&text->rest);
    text->line_number++;
    return true;
}
