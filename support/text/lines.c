#include "text/lines.h"

#include <string.h>

tonn_span tonn_line_take(tonn_span *rest)
{
    tonn_span line = {rest->at, tonn_span_find(*rest, "\r\n")};
    bool is_crlf = rest->length - line.length > 1 && memcmp(line.at + line.length, "\r\n", 2) == 0;
    *rest = tonn_span_from(*rest, line.length + (is_crlf ? 2 : 1));
    return tonn_span_trim(line);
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

static tonn_span without_comment(tonn_span line)
{
    char quote = 0;
    for (size_t i = 0; i < line.length; i++) {
        char c = line.at[i];
        if (c == quote) {
            quote = 0;
        } else if (!quote && strchr("\"';#", c)) {
            tonn_span before = tonn_span_trim((tonn_span){line.at, i});
            bool starts_word = i == 0 || before.length < i;
            if (c == '"' || c == '\'')
                quote = (char)(starts_word || strchr("=:", line.at[i - 1]) ? c : 0);
            else if (starts_word)
                return before;
        }
    }
    return line;
}

tonn_ini_line tonn_ini_parse(tonn_span line)
{
    line = without_comment(line);
    tonn_ini_line out = {.text = line, .name = line};
    if (line.length == 0 || line.at[0] != '[') {
        out.is_pair = tonn_span_cut(&out.name, "=:", &out.value) && out.name.length > 0;
    } else if (tonn_span_find(line, "]") == line.length - 1) {
        out.is_section = true;
        out.name = tonn_span_trim((tonn_span){line.at + 1, line.length - 2});
    }
    return out;
}
