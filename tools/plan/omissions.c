/* Reports the parts of a model's files that were not counted, in case they are weights. */
#include <ctype.h>
#include <stdarg.h>

#include "plan.h"

enum {
    MAX_LISTED = 10
};

static const struct {
    const char *word;
    const char *reason;
} kinds[] = {
    [OMITTED_TOTAL] = {"total", "it is the total of the rows above"},
    [OMITTED_TITLE] = {"title", "it is above the header"},
    [OMITTED_COMMENT] = {"comment", "it is a comment"},
    [OMITTED_QUOTED] = {"quoted", "quotes make one cell of these lines"},
    [OMITTED_FILE] = {"file", "neither an index nor its name makes it part of this model"},
    [OMITTED_VARIANT] = {"file", "it is another variant of the weights"},
    [OMITTED_DATA] = {"data", "no tensor claims them"},
    [OMITTED_PROJECTOR] = {"file", "it is a projector, which llama.cpp loads only with --mmproj"},
};

json_t *omissions_json(const model *read)
{
    json_t *items = json_array();
    for (size_t i = 0; i < read->omission_count; i++) {
        const model_omission *each = &read->omissions[i];
        bool has_bytes = each->kind == OMITTED_TOTAL || each->kind >= OMITTED_DATA;
        add_item(items, OBJECT({
                            {"kind", json_string(kinds[each->kind].word)},
                            {"line", number_if(each->line > 0, each->line)},
                            {"text", text_or_null(each->text)},
                            {"bytes", number_if(has_bytes, each->bytes)},
                        }));
    }
    return items;
}

void say(FILE *stream, const char *format, ...)
{
    char text[512];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    if (stream == stderr)
        put_message("%s", text);
    else
        put_line("%c%s.", toupper(text[0]), text + 1);
}

static void print_omission(const model_omission *each, FILE *stream)
{
    const char *reason = kinds[each->kind].reason;
    if (each->line)
        say(stream, "passed over line %zu, \"%.60s\": %s", each->line, each->text, reason);
    else if (each->kind >= OMITTED_DATA)
        say(stream, "passed over %s of %s: %s", TONN_SIZE(each->bytes), each->text, reason);
    else
        say(stream, "passed over %s: %s", each->text, reason);
}

void print_omissions(const model *read, FILE *stream)
{
    for (size_t i = 0; i < read->omission_count && i < MAX_LISTED; i++)
        print_omission(&read->omissions[i], stream);
    if (read->omission_count > MAX_LISTED)
        say(stream, "passed over %zu more, which --json lists", read->omission_count - MAX_LISTED);
    for (size_t i = 0, said = 0; i < read->layer_count && said < MAX_LISTED; i++) {
        if (!read->layers[i].is_named_like_total)
            continue;
        say(stream, "counted \"%.60s\" as a layer; if it is a total, remove the row",
            read->layers[i].name);
        said++;
    }
}
