#include "emu/machine/text_file.h"

#include "emu/host/fail.h"
#include "text/lines.h"
#include "text/load.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_MIB = 64,
    MOST_BYTES = MOST_MIB << 20
};

void tonn_emu_text_fail(const tonn_emu_text *text, size_t line_number, const char *format, ...)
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
    /* Messages have a limited length, so a long path is shortened to leave room for the cause. */
    size_t length = strlen(text->path), cut = length > 300 ? length - 300 : 0;
    text->host->fail(TONN_BAD_CONFIG, "%s: %s%s%s: %s", text->key, cut ? "..." : "",
                     text->path + cut, place, cause);
}

tonn_status tonn_emu_text_open(const tonn_backend_host *host, const char *key, const char *path,
                               tonn_emu_text *out)
{
    *out = (tonn_emu_text){.host = host, .key = key, .path = path, .rest = {"", 0}};
    FILE *stream = fopen(path, "rbe");
    int error = stream ? tonn_text_load(stream, MOST_BYTES, &out->bytes) : errno;
    if (stream)
        fclose(stream);
    if (error == ENOMEM)
        return tonn_emu_no_host_memory(host, key);
    if (error == EFBIG)
        return TONN_EMU_REFUSE(out, 0, "it is larger than the limit of %d MiB", MOST_MIB);
    if (error == EILSEQ)
        return TONN_EMU_REFUSE(out, 0, "it is not plain text; save it as UTF-8");
    if (!out->bytes)
        return TONN_EMU_REFUSE(out, 0, "cannot read it: %s", strerror(error));
    out->rest = tonn_span_of(out->bytes);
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
