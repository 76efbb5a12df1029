/* Looks up settings by any of their names, with the defaults of the model's family. */
#include "keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "text/text.h"

/* No real setting is larger, and products of a few such numbers stay finite. */
#define MAX_NUMBER 0x1p32

/* The word of `words` that is `wanted`, up to any '=', or NULL. */
static const char *find(tonn_span wanted, const char *words)
{
    for (tonn_span rest = tonn_span_of(words), word; tonn_span_split(&rest, " ", &word);) {
        word.length = tonn_span_find(word, "=");
        if (word.length && tonn_span_equal(word, wanted))
            return word.at;
    }
    return NULL;
}

bool is_listed(const char *word, const char *words)
{
    return find(tonn_span_of(word), words) != NULL;
}

const char *text_of(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

const json_t *key_value(const key_view *keys, const char *names)
{
    const json_t *value = NULL;
    for (tonn_span rest = tonn_span_of(names), name; tonn_span_split(&rest, " ", &name);) {
        char key[256];
        snprintf(key, sizeof key, "%.100s%s%.*s", keys->has_prefix ? keys->architecture : "",
                 keys->has_prefix ? "." : "", (int)name.length, name.at);
        const json_t *found = json_object_get(keys->overrides, key);
        found = found ? found : json_object_get(keys->object, key);
        if (found && !json_is_null(found))
            return found;
        value = found ? found : value;
    }
    return value;
}

static double number_of(const json_t *value)
{
    double number = json_is_true(value) ? 1 : json_number_value(value);
    return number < 0 ? 0 : (double)(uint64_t)(number < MAX_NUMBER ? number : MAX_NUMBER);
}

double key_number(const key_view *keys, const char *names, double otherwise)
{
    const json_t *value = key_value(keys, names);
    double largest = number_of(value);
    for (size_t i = 0; i < json_array_size(value) && i < MAX_SIZED_BLOCKS; i++)
        if (number_of(json_array_get(value, i)) > largest)
            largest = number_of(json_array_get(value, i));
    if (value)
        return largest;
    for (tonn_span rest = tonn_span_of(names), name; tonn_span_split(&rest, " ", &name);) {
        const char *entry = find(name, keys->family->defaults);
        if (entry)
            return strtod(entry + name.length + 1, NULL);
    }
    return otherwise;
}

double family_number(const key_view *keys, const char *name)
{
    return key_number(&(key_view){.family = keys->family}, name, 0);
}

double key_number_at(const key_view *keys, const char *names, size_t block, double otherwise)
{
    const json_t *value = key_value(keys, names);
    return json_is_array(value) ? number_of(json_array_get(value, block))
                                : key_number(keys, names, otherwise);
}

const char *config_class(const json_t *config)
{
    return text_of(json_array_get(json_object_get(config, "architectures"), 0));
}

bool class_lacks_tokens(const char *name)
{
    const char *bare = strstr(name, "Model");
    return strstr(name, "Classification") || strstr(name, "ForQuestionAnswering") ||
           (bare && !bare[strlen("Model")] && !strstr(name, "Head") && !strstr(name, "LMModel") &&
            !strstr(name, "Chat"));
}
