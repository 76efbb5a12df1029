#include "output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "progress.h"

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
    bool is_bidi_control = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return code < ' ' || (code >= 0x7F && code < 0xA0) || is_bidi_control;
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

void put_line(const char *format, ...)
{
    char *line;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&line, format, values);
    va_end(values);
    put_text(stdout, or_exit(length < 0 ? NULL : line));
    putchar('\n');
    free(line);
}

void put_shell_word(FILE *stream, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=%@:,./";
    bool is_plain = *word && *word != '=' && !word[strspn(word, plain)];
    fputs(is_plain ? "" : "'", stream);
    for (; *word; word++)
        fputs(*word == '\'' ? "'\\''" : (char[]){*word, '\0'}, stream);
    fputs(is_plain ? "" : "'", stream);
}

/* This allocates nothing, since it also reports that memory has run out. */
void put_message(const char *format, ...)
{
    char message[8192];
    va_list values;
    va_start(values, format);
    if (vsnprintf(message, sizeof message, format, values) >= (int)sizeof message)
        memcpy(message + sizeof message - sizeof "...", "...", sizeof "...");
    va_end(values);
    progress_clear();
    fflush(stdout);
    fputs("tonnage: ", stderr);
    put_text(stderr, message);
    fputc('\n', stderr);
}

void *or_exit(void *allocated)
{
    if (!allocated)
        _Exit(complain("the host has no memory left"));
    return allocated;
}

char *formatted(const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    return or_exit(length < 0 ? NULL : text);
}

FILE *string_open(string_stream *stream)
{
    return stream->file = or_exit(open_memstream(&stream->text, &stream->length));
}

char *string_close(string_stream *stream)
{
    bool is_whole = !ferror(stream->file);
    return or_exit(fclose(stream->file) == 0 && is_whole ? stream->text : NULL);
}
