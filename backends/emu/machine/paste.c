#include "emu/machine/paste.h"

#include "text/sizes.h"

#include <string.h>

enum {
    ESCAPE = 0x1B
};

/* The tools print ASCII, so any other byte is a web page's space or a mangled escape. The
 * punctuation comes from Markdown, spreadsheets and quoted mail. */
static bool is_gap(char c)
{
    return (unsigned char)c <= ' ' || (unsigned char)c >= 0x7F || strchr("|`*,;\"'>^[\\", c);
}

/* The length of the "[4m" that starts `text`, or 0. Its ESC may be lost or spelled out, so without
 * one only the sequences that set a style count. */
static size_t sequence_length(tonn_span text, bool follows_escape)
{
    size_t last = 1;
    while (last < text.length && text.at[last] >= '0' && text.at[last] <= '?')
        last++;
    return last < text.length && (follows_escape || text.at[last] == 'm') ? last + 1 : 0;
}

/* The length of the separator or escape sequence that starts `text`, or 0. */
static size_t gap_length(tonn_span text)
{
    char first = text.at[0];
    if (first == ESCAPE && text.length > 1 && text.at[1] == '[')
        return 1 + sequence_length(tonn_span_from(text, 1), true);
    if (first == '[' && sequence_length(text, false))
        return sequence_length(text, false);
    if (first == '\\' && text.length > 1 && strchr("tnr", text.at[1])) /* as a log quotes them */
        return 2;
    return is_gap(first);
}

tonn_span tonn_emu_paste_word(tonn_span *line)
{
    for (size_t gap; line->length > 0 && (gap = gap_length(*line)) > 0;)
        *line = tonn_span_from(*line, gap);
    tonn_span word = {line->at, 0};
    while (word.length < line->length && !is_gap(word.at[word.length]))
        word.length++;
    *line = tonn_span_from(*line, word.length);
    return word;
}

tonn_span tonn_emu_paste_next(tonn_emu_paste *paste)
{
    tonn_span word = tonn_emu_paste_word(&paste->line);
    while (word.length == 0 && tonn_emu_text_line(&paste->text, &paste->line))
        word = tonn_emu_paste_word(&paste->line);
    return word;
}

bool tonn_emu_paste_is_numbered(tonn_span word, const char *prefix, uint64_t *number)
{
    return tonn_span_skip(&word, prefix) && tonn_parse_count(word, number) && *number <= INT64_MAX;
}
