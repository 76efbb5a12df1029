#include "config/budget_names.h"

#include "text/sizes.h"

enum {
    LONGEST_NAME_BYTES = 255,
    DEEPEST = 16
};

const char *tonn_check_budget_name(tonn_span name)
{
    if (name.length > LONGEST_NAME_BYTES)
        return "is longer than 255 bytes";
    size_t depth = 1;
    for (size_t i = 0; i < name.length; i++) {
        char c = tonn_lower(name.at[i]);
        if (c == '/' && (i == 0 || i + 1 == name.length || name.at[i + 1] == '/'))
            return "has a / that does not stand between two names";
        if (!(c >= 'a' && c <= 'z') && !tonn_is_digit(c) && c != '_' && c != '-' && c != '.' &&
            c != '/')
            return "is not a name of letters, digits, _, - and .";
        depth += c == '/';
    }
    return !name.length ? "has no name" : depth > DEEPEST ? "nests more than 16 deep" : NULL;
}

const char *tonn_parse_named_budget(tonn_span entry, uint64_t total_bytes, tonn_span *name,
                                    uint64_t *limit_bytes)
{
    size_t equals = tonn_span_find(entry, "=");
    if (equals == entry.length)
        return "is not NAME=AMOUNT";
    *name = tonn_span_trim((tonn_span){entry.at, equals});
    const char *reason = tonn_check_budget_name(*name);
    return reason ? reason
                  : tonn_parse_amount(tonn_span_trim(tonn_span_from(entry, equals + 1)),
                                      total_bytes, limit_bytes);
}
