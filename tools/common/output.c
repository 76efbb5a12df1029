#include "output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "progress.h"

size_t put_text(FILE *stream, const char *text)
{
    size_t characters = 0;
    for (tonn_span rest = tonn_span_of(text); rest.length > 0;) {
        tonn_escaped next = tonn_escape_next(&rest);
        if (stream)
            fputs(next.text, stream);
        characters += next.is_escape ? strlen(next.text) : 1;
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
