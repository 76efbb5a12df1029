/* Writes messages and sizes. */
#include "output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

size_t character_bytes(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = (unsigned char)text[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xC0 || *code >= 0xF8)
        return 0;
    size_t bytes = *code < 0xE0 ? 2 : *code < 0xF0 ? 3 : 4;
    *code &= 0x7FU >> bytes;
    for (size_t i = 1; i < bytes; i++) {
        if (((unsigned char)text[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | ((unsigned char)text[i] & 0x3FU);
    }
    bool is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code >= least[bytes] && *code <= 0x10FFFF && !is_surrogate ? bytes : 0;
}

static bool is_control(uint32_t code)
{
    bool turns_direction = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return code < ' ' || (code >= 0x7F && code < 0xA0) || turns_direction;
}

size_t put_text(FILE *stream, const char *text)
{
    size_t characters = 0;
    while (*text) {
        uint32_t code;
        size_t bytes = character_bytes(text, &code);
        bool is_plain = bytes > 0 && !is_control(code);
        if (stream && is_plain)
            fwrite(text, 1, bytes, stream);
        else if (stream)
            fprintf(stream, "\\x%02X", (unsigned char)*text);
        characters += is_plain ? 1 : 4;
        text += is_plain ? bytes : 1;
    }
    return characters;
}

void put_message(const char *format, ...)
{
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(message, sizeof message, format, arguments) >= (int)sizeof message)
        memcpy(message + sizeof message - sizeof "...", "...", sizeof "...");
    va_end(arguments);
    fflush(stdout);
    fputs("tonnage: ", stderr);
    put_text(stderr, message);
    fputc('\n', stderr);
}

void *or_exit(void *made)
{
    if (!made)
        _Exit(complain_of_memory());
    return made;
}

size_text format_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1023.995; unit++)
        amount /= 1024;
    size_text out;
    bool is_whole = bytes % (UINT64_C(1) << 10 * unit) == 0;
    snprintf(out.text, sizeof out.text, "%.*f %s", is_whole ? 0 : 2, amount, units[unit]);
    return out;
}
