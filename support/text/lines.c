/* Line ends, comments and quotes. */
#include "text/lines.h"

#include <string.h>

tonn_span tonn_line_take(tonn_span *rest)
{
    tonn_span line = {rest->at, tonn_span_find(*rest, "\r\n")};
    bool is_crlf = rest->length - line.length > 1 && memcmp(line.at + line.length, "\r\n", 2) == 0;
    *rest = tonn_span_from(*rest, line.length + (is_crlf ? 2 : 1));
    return tonn_span_trim(line);
}

tonn_span tonn_line_without_comment(tonn_span line)
{
    char quote = 0;
    char before = ' ';
    for (size_t i = 0; i < line.length; before = line.at[i++]) {
        char c = line.at[i];
        bool follows_space = before == ' ' || before == '\t' ||
                             (i > 1 && memcmp(line.at + i - 2, "\xC2\xA0", 2) == 0);
        if (c == quote)
            quote = 0;
        else if (!quote && (c == '"' || c == '\'') && (follows_space || strchr("=:", before)))
            quote = c;
        else if (!quote && follows_space && (c == ';' || c == '#'))
            return tonn_span_trim((tonn_span){line.at, i});
    }
    return line;
}

tonn_span tonn_without_quotes(tonn_span text)
{
    if (text.length < 2 || (text.at[0] != '"' && text.at[0] != '\''))
        return text;
    tonn_span inside = {text.at + 1, text.length - 2};
    bool is_one_string =
        memchr(inside.at, text.at[0], inside.length + 1) == inside.at + inside.length;
    return is_one_string ? inside : text;
}
