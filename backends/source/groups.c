#include "source/groups.h"

#include "util/compiler.h"

static bool sees_groups(const tonn_token *token)
{
    static const char *const harmless[] = {"global",   "constant", "private",
                                           "restrict", "kernel",   "attribute__"};
    /* Two underscores start most of the vendors' own functions, such as those on warps. */
    static const char *const prefixes[] = {
        "__",        "asm",       "barrier",  "get_global_size", "get_global_offset", "get_group",
        "get_local", "get_num_",  "get_sub_", "get_max_sub_",    "sub_group_",        "work_group_",
        "intel_",    "threadIdx", "blockIdx", "blockDim",        "gridDim",           "hip"};
    if (token->kind != TONN_TOKEN_WORD)
        return false;
    for (size_t i = 0; i < TONN_COUNT_OF(harmless); i++)
        if (tonn_token_is_keyword(token, harmless[i]))
            return false;
    for (size_t i = 0; i < TONN_COUNT_OF(prefixes); i++)
        if (tonn_token_starts_with(token, prefixes[i]))
            return true;
    return tonn_token_is(token, "local");
}

/* Advances to the end of a kernel's body, or of a prototype. False if that cannot be found, as when
 * the branches of an #if each open a brace, or if the body defines a macro. */
static bool skip_kernel(tonn_token *token, bool *has_seen)
{
    size_t depth = 0;
    for (; !tonn_token_is_boundary(token); tonn_token_advance(token)) {
        if (tonn_token_is_keyword(token, "kernel"))
            return false;
        *has_seen |= sees_groups(token);
        depth += tonn_token_is_any(token, "{");
        depth -= depth && tonn_token_is_any(token, "}");
        if (!depth && tonn_token_is_any(token, "};"))
            return true;
    }
    return false;
}

bool tonn_helpers_see_groups(const char *source)
{
    for (tonn_token token = tonn_token_first(source); token.kind != TONN_TOKEN_END;
         tonn_token_advance(&token)) {
        bool is_in_kernel = false;
        if (sees_groups(&token))
            return true;
        if (!tonn_token_is_keyword(&token, "kernel"))
            continue;
        tonn_token_advance(&token);
        if (!skip_kernel(&token, &is_in_kernel))
            return true;
    }
    return false;
}

bool tonn_body_sees_groups(tonn_token token)
{
    bool has_seen = false;
    return !skip_kernel(&token, &has_seen) || has_seen;
}
