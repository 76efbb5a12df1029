#include "source/header.h"

static void find_required_local(tonn_token token, const char *end, tonn_tokens *out)
{
    while (token.at < end && !tonn_token_is(&token, "reqd_work_group_size"))
        tonn_token_advance(&token);
    tonn_token_advance(&token);
    if (token.at >= end || !tonn_token_is_any(&token, "("))
        return;
    tonn_token_advance(&token);
    out->first = token;
    while (token.at < end && !tonn_token_is_any(&token, ")"))
        if (!tonn_token_is_any(&token, "(") || !tonn_token_skip_brackets(&token))
            tonn_token_advance(&token);
    out->end = token.at;
}

/* `required_local` may be NULL. */
static void skip_attributes(tonn_token *token, tonn_tokens *required_local)
{
    while (tonn_token_is(token, "__attribute__")) {
        tonn_token_advance(token);
        const tonn_token start = *token;
        if (tonn_token_is_any(token, "(") && tonn_token_skip_brackets(token) && required_local)
            find_required_local(start, token->at, required_local);
    }
}

static bool ends_item(const tonn_token *token)
{
    return token->kind == TONN_TOKEN_DIRECTIVE || tonn_token_is_any(token, ",)");
}

/* The name is the last word before any [, with whatever is pasted to it. */
static void read_parameter(tonn_token *token, tonn_item *out)
{
    bool is_pasted = false;
    bool has_array = false;
    size_t depth = 0;
    while (depth || !ends_item(token)) {
        if (tonn_token_is(token, "__attribute__")) {
            skip_attributes(token, NULL);
            continue;
        }
        if (tonn_token_is_any(token, "["))
            has_array = out->is_pointer = true;
        if (!has_array && tonn_token_is_any(token, "*")) {
            out->last_star = token->at;
            out->is_pointer = true;
        }
        if (!has_array && (is_pasted || token->kind == TONN_TOKEN_WORD))
            out->name = (tonn_tokens){is_pasted ? out->name.first : *token, token->end};
        out->is_constant |= tonn_token_is_keyword(token, "constant");
        out->is_local |= tonn_token_is_keyword(token, "local");
        out->has_void |= tonn_token_is(token, "void");
        is_pasted = out->name.end && tonn_token_is(token, "##");
        depth += tonn_token_is_any(token, "([");
        depth -= depth && tonn_token_is_any(token, ")]");
        const bool is_bracket = tonn_token_is_any(token, ")");
        tonn_token_advance(token);
        if (is_bracket && !depth && !has_array && ends_item(token))
            out->name.end = NULL; /* the parameter is a macro's result */
    }
    if (out->name.first.at == out->tokens.first.at)
        out->name.end = NULL;
}

bool tonn_header_next_item(tonn_token *token, tonn_item *out)
{
    if (tonn_token_is_any(token, ")"))
        return false;
    *out = (tonn_item){.kind = TONN_ITEM_PARAMETER, .tokens.first = *token};
    if (ends_item(token)) {
        out->kind = token->kind == TONN_TOKEN_DIRECTIVE ? TONN_ITEM_DIRECTIVE : TONN_ITEM_COMMA;
        tonn_token_advance(token);
    } else {
        read_parameter(token, out);
    }
    out->tokens.end = token->at;
    return true;
}

/* Whether each ( and [ is closed by its own kind, so that reading the items ends at the list's
 * own ). That takes a stack, of one bit for each level. */
static bool is_well_nested(tonn_token token, const char *end)
{
    unsigned long long stack = 1;
    for (; token.at < end; tonn_token_advance(&token)) {
        if (tonn_token_is_any(&token, "([")) {
            if (stack >> 62)
                return false;
            stack = stack << 1 | (*token.at == '[');
        } else if (tonn_token_is_any(&token, ")]")) {
            if ((stack & 1) != (*token.at == ']'))
                return false;
            stack >>= 1;
        }
    }
    return true;
}

static const char *check_parameters(tonn_header *header)
{
    tonn_token token = header->parameters;
    if (tonn_token_is(&token, "void"))
        tonn_token_advance(&token);
    if (!(header->has_parameters = !tonn_token_is_any(&token, ")")))
        return NULL;
    token = header->parameters;
    for (tonn_item item; tonn_header_next_item(&token, &item);) {
        if (item.kind != TONN_ITEM_PARAMETER)
            continue;
        if (item.is_local)
            return "a kernel cannot have a __local parameter; declare the array in its body";
        if (!item.name.end && tonn_token_is_any(&header->last, "{"))
            return "write out each parameter of a kernel, with its type and its name";
    }
    return NULL;
}

/* The name may be pasted together, or be a macro with arguments. So the parameters are the last
 * brackets before the attributes and the body. */
static bool read_name_and_parameters(tonn_token *token, tonn_header *out)
{
    out->name.first = *token;
    bool is_closed = false;
    while (!tonn_token_is_any(token, "{;") && !tonn_token_is(token, "__attribute__")) {
        if (tonn_token_is_any(token, "(")) {
            out->name.end = out->lead.end = token->at;
            const tonn_token open = out->parameters = *token;
            tonn_token_advance(&out->parameters);
            if (!tonn_token_skip_brackets(token) || !is_well_nested(open, token->at))
                return false;
            is_closed = true;
        } else if (tonn_token_is_boundary(token) || token->kind == TONN_TOKEN_DIRECTIVE ||
                   is_closed || tonn_token_is_keyword(token, "kernel")) {
            return false;
        } else {
            tonn_token_advance(token);
        }
    }
    return is_closed && out->name.end != out->name.first.at;
}

static bool read_after_keyword(tonn_token *token, tonn_header *out)
{
    skip_attributes(token, &out->required_local);
    if (!tonn_token_is(token, "void"))
        return false;
    tonn_token_advance(token);
    skip_attributes(token, &out->required_local);
    if (!read_name_and_parameters(token, out))
        return false;
    out->trail.first = *token;
    skip_attributes(token, &out->required_local);
    out->trail.end = token->at;
    return tonn_token_is_any(token, "{;");
}

bool tonn_header_read(const tonn_token *token, tonn_header *out)
{
    *out = (tonn_header){.lead.first = *token, .last = *token};
    skip_attributes(&out->last, &out->required_local);
    if (!tonn_token_is_keyword(&out->last, "kernel"))
        return false;
    tonn_token_advance(&out->last);
    out->fault = read_after_keyword(&out->last, out)
                     ? check_parameters(out)
                     : "write the header of a kernel in one piece, as __kernel void NAME(...) {";
    return true;
}
