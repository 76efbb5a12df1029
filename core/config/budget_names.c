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
        if (name.at[i] == '/' && (i == 0 || i + 1 == name.length || name.at[i + 1] == '/'))
            return "has a / that does not stand between two names";
        depth += name.at[i] == '/';
    }
    if (!tonn_span_is_name(name, "_-./"))
        return name.length ? "is not a name of letters, digits, _, - and ." : "has no name";
    return depth > DEEPEST ? "nests more than 16 deep" : NULL;
}

const char *tonn_parse_named_budget(tonn_span entry, uint64_t total_bytes, tonn_span *name,
                                    uint64_t *limit_bytes)
{
    tonn_span amount;
    *name = entry;
    const char *reason =
        tonn_span_cut(name, "=", &amount) ? tonn_check_budget_name(*name) : "is not NAME=AMOUNT";
    return reason ? reason : tonn_parse_amount(amount, total_bytes, limit_bytes);
}
