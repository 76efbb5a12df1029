#include "source/spaces.h"

void tonn_scope_pass(tonn_scope *scope, const tonn_token *token)
{
    scope->has_const =
        token->kind == TONN_TOKEN_WORD && (scope->has_const || tonn_token_is(token, "const"));
    scope->has_typedef =
        token->kind == TONN_TOKEN_WORD && (scope->has_typedef || tonn_token_is(token, "typedef"));
    scope->has_star =
        token->kind == TONN_TOKEN_WORD ? scope->has_star : tonn_token_is_any(token, "*");
    scope->braces += tonn_token_is_any(token, "{");
    scope->braces -= scope->braces && tonn_token_is_any(token, "}");
    scope->brackets += tonn_token_is_any(token, "(");
    scope->brackets -= scope->brackets && tonn_token_is_any(token, ")");
    if (tonn_token_is_any(token, ";{}") || token->kind == TONN_TOKEN_DIRECTIVE)
        scope->shared = (tonn_token){0};
    if (tonn_token_is_any(token, "{}"))
        scope->brackets = 0;
}

typedef enum declared {
    UNKNOWN,
    POINTER,
    OBJECT
} declared;

/* Looking ahead stops at the next qualifier too, so that no token is read twice. */
static bool ends_search(const tonn_token *token)
{
    return tonn_token_is_boundary(token) || tonn_token_is_keyword(token, "local") ||
           tonn_token_is_keyword(token, "constant");
}

/* Advances to the token that shows what a declarator declares. Brackets with no * at their start
 * belong to an attribute or to a macro. */
static declared read_declarator(tonn_token *token, bool *has_const)
{
    size_t depth = 0;
    bool follows_bracket = false;
    for (tonn_token_advance(token); !ends_search(token); tonn_token_advance(token)) {
        if (tonn_token_is_any(token, "*") && (!depth || follows_bracket))
            return POINTER;
        if (!depth && tonn_token_is_any(token, "[;,=){"))
            return OBJECT;
        *has_const |= tonn_token_is(token, "const");
        follows_bracket = tonn_token_is_any(token, "(");
        depth += follows_bracket;
        depth -= tonn_token_is_any(token, ")");
    }
    return UNKNOWN;
}

/* Whether a later declarator of the same declaration is of the other kind. */
static bool is_mixed(tonn_token token, declared first)
{
    size_t depth = 0;
    bool has_const = false;
    while (!ends_search(&token) && !tonn_token_is_any(&token, "{;")) {
        if (!depth && tonn_token_is_any(&token, ",")) {
            if (read_declarator(&token, &has_const) != first)
                return true;
            continue;
        }
        depth += tonn_token_is_any(&token, "([");
        depth -= depth && tonn_token_is_any(&token, ")]");
        tonn_token_advance(&token);
    }
    return false;
}

/* The word just before `end`, unless it is pasted to another; otherwise zero. */
static tonn_token name_before(tonn_token token, const char *end)
{
    tonn_token name = {0};
    for (bool is_pasted = false; token.at < end; tonn_token_advance(&token)) {
        name = token.kind == TONN_TOKEN_WORD && !is_pasted ? token : (tonn_token){0};
        is_pasted = tonn_token_is(&token, "##");
    }
    return name;
}

static const char *local_or_constant(tonn_scope *scope, const tonn_token *qualifier)
{
    tonn_token token = *qualifier;
    const bool is_local = tonn_token_is_keyword(&token, "local");
    bool has_const = scope->has_const;
    const declared kind = read_declarator(&token, &has_const);
    /* A function's array parameter is a pointer. */
    const bool is_pointer = kind == POINTER || (scope->brackets && !scope->braces);
    /* NVRTC sees a refusal only at the start of a declaration. */
    if (scope->has_star && !is_pointer)
        return "; TONN_REFUSE(\"a pointer cannot itself be __local or __constant; keep an index\")";
    if (kind == UNKNOWN || ((scope->brackets || scope->has_typedef) && !is_pointer))
        return "TONN_REFUSE(\"write __local or __constant in the declaration itself\")";
    if (!scope->brackets && is_mixed(token, kind))
        return "TONN_REFUSE(\"declare pointers apart from the arrays that they point to\")";
    if (is_local && !is_pointer && !tonn_token_is_any(&token, "{"))
        scope->shared = name_before(*qualifier, token.at);
    if (is_local)
        return is_pointer ? "" : "TONN_LOCAL";
    if (is_pointer)
        return has_const ? "" : "const";
    return has_const ? "TONN_CONSTANT" : "TONN_CONSTANT const";
}

const char *tonn_space_in_cxx(tonn_scope *scope, const tonn_token *token)
{
    if (tonn_token_is_keyword(token, "global") || tonn_token_is_keyword(token, "private"))
        return "";
    if (tonn_token_is_keyword(token, "restrict"))
        return "__restrict__";
    if (tonn_token_is_keyword(token, "local") || tonn_token_is_keyword(token, "constant"))
        return local_or_constant(scope, token);
    return NULL;
}
