#include "source/translate.h"

#include "source/groups.h"
#include "source/header.h"
#include "source/spaces.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct writer {
    FILE *out;
    tonn_dialect dialect;
    bool helpers_see_groups;
} writer;

static void put(const writer *self, const char *text)
{
    fputs(text, self->out);
}

static void put_range(const writer *self, const char *start, const char *end)
{
    fwrite(start, 1, (size_t)(end - start), self->out);
}

/* What follows counts as being on the token's line. A macro can hold no directive. */
static void put_line(const writer *self, const tonn_token *token)
{
    if (!token->is_in_macro)
        fprintf(self->out, "\n#line %zu\n", token->line);
}

static void put_token(const writer *self, tonn_scope *scope, const tonn_token *token)
{
    const char *other = self->dialect == TONN_DIALECT_CXX ? tonn_space_in_cxx(scope, token) : NULL;
    if (other)
        put(self, other);
    else
        put_range(self, token->at, token->end);
    if (scope->shared.at && tonn_token_is_any(token, ";"))
        fprintf(self->out, " TONN_NO_POINTER(%.*s);", (int)(scope->shared.end - scope->shared.at),
                scope->shared.at);
    tonn_scope_pass(scope, token);
}

/* On one line, and without any const after `fixed_after`, which may be NULL. */
static void put_tokens(const writer *self, tonn_tokens tokens, const char *fixed_after)
{
    tonn_scope scope = {.brackets = 1};
    for (tonn_token token = tokens.first; token.at < tokens.end;) {
        if (!fixed_after || token.at < fixed_after || !tonn_token_is(&token, "const"))
            put_token(self, &scope, &token);
        const char *end = token.end;
        tonn_token_advance(&token);
        if (token.at != end && token.at < tokens.end)
            put(self, " ");
    }
}

static void put_between(const writer *self, const char *before, tonn_tokens tokens,
                        const char *after)
{
    put(self, before);
    put_tokens(self, tokens, NULL);
    put(self, after);
}

/* Writes something for each parameter. The directives among them are written again each time, so
 * that the same ones count. */
static void put_list(const writer *self, const tonn_header *header, const char *comma,
                     void (*put_parameter)(const writer *self, const tonn_item *item))
{
    tonn_token token = header->parameters;
    for (tonn_item item; header->has_parameters && tonn_header_next_item(&token, &item);) {
        if (item.kind == TONN_ITEM_COMMA) {
            put(self, comma);
            continue;
        }
        put_line(self, &item.tokens.first);
        if (item.kind == TONN_ITEM_PARAMETER) {
            put_parameter(self, &item);
        } else {
            put_range(self, item.tokens.first.at, item.tokens.first.end);
            put_line(self, &token);
        }
    }
}

static void put_declaration(const writer *self, const tonn_item *item)
{
    put_tokens(self, item->tokens, NULL);
}

static void put_description(const writer *self, const tonn_item *item)
{
    put_declaration(self, item);
    const char *kind = !item->is_pointer ? ", TONN_VALUE("
                       : item->has_void  ? ", TONN_VOID_POINTER("
                                         : ", TONN_POINTER(";
    put_between(self, kind, item->name, ")");
}

/* The pointer itself cannot stay const, since the offset is added to it. */
static void put_with_offset(const writer *self, const tonn_item *item)
{
    put_tokens(self, item->tokens, item->last_star);
    if (item->is_pointer)
        put_between(self, ", ulong TONN_JOIN(tonn_offset_, ", item->name, ")");
}

static void put_move(const writer *self, const tonn_item *item)
{
    if (item->is_pointer)
        put_between(self, item->is_constant ? "TONN_MOVE(__constant, " : "TONN_MOVE(__global, ",
                    item->name, "); ");
}

static void put_count(const writer *self, const tonn_item *item)
{
    put(self, item->is_pointer ? " + 1" : "");
}

static void put_opencl_header(const writer *self, const tonn_header *header, bool is_alone)
{
    put_between(self, "__kernel void TONN_JOIN(tonn_describe_, ", header->name, ")(");
    put(self, is_alone ? "TONN_DESCRIBE(1)" : "TONN_DESCRIBE(0)");
    put(self, header->has_parameters ? ", " : "");
    put_list(self, header, ", ", put_description);
    put(self, ") {} ");
    put_line(self, &header->lead.first);
    put_between(self, "", header->lead, "(");
    put_list(self, header, ", ", put_with_offset);
    put_between(self, header->has_parameters ? ") " : "void) ", header->trail, " { ");
    put_list(self, header, "", put_move);
}

static void put_required_local(const writer *self, const tonn_header *header)
{
    if (header->required_local.end)
        put_between(self, ", ", header->required_local, ")");
    else
        put(self, ", 0, 0, 0)");
}

static void put_cxx_header(const writer *self, const tonn_header *header, bool is_alone)
{
    put_between(self, "void TONN_JOIN(tonn_declare_, ", header->name, ")(");
    put_list(self, header, ", ", put_declaration);
    put_between(self, "); enum { TONN_JOIN(tonn_pointers_, ", header->name, ") = 0");
    put_list(self, header, "", put_count);
    put_line(self, &header->name.first);
    put_between(self, " }; TONN_DESCRIBE(", header->name, is_alone ? ", 1" : ", 0");
    put_required_local(self, header);
    put_between(self, " TONN_KERNEL(", header->name, "");
    put_required_local(self, header);
    put(self, header->has_parameters ? "(TONN_GRID, " : "(TONN_GRID");
    put_list(self, header, ", ", put_declaration);
    put(self, ") { TONN_ENTER ");
}

/* No function may call a kernel, so a prototype is left out. */
static void put_header(const writer *self, const tonn_header *header)
{
    if (tonn_token_is_any(&header->last, "{")) {
        const bool is_alone = !self->helpers_see_groups && !header->required_local.end &&
                              !tonn_body_sees_groups(header->last);
        if (self->dialect == TONN_DIALECT_OPENCL)
            put_opencl_header(self, header, is_alone);
        else
            put_cxx_header(self, header, is_alone);
    }
    put_line(self, &header->last);
}

static void put_refusal(const writer *self, const char *why)
{
    fprintf(self->out, " TONN_REFUSE(\"%s\") ", why);
}

/* Rewrites the header that starts at the token, if one does, and advances to its last token.
 * Otherwise this sets `*next_chance`, so that a long run of attributes is read only once. */
static bool rewrite_header(const writer *self, tonn_token *token, const char **next_chance)
{
    tonn_header header;
    const bool is_header = tonn_header_read(token, &header);
    if (is_header && !header.fault) {
        put_header(self, &header);
        *token = header.last;
        return true;
    }
    if (is_header)
        put_refusal(self, header.fault);
    else if (header.required_local.end)
        put_refusal(self, "write reqd_work_group_size in the header of its kernel");
    *next_chance = header.last.at;
    return false;
}

static void put_source(const writer *self, const char *source)
{
    tonn_scope scopes[2] = {{0}, {0}}; /* outside macros, and in one */
    const char *written = source;
    const char *next_chance = source;
    tonn_token token = tonn_token_first(source);
    for (; token.kind != TONN_TOKEN_END; tonn_token_advance(&token)) {
        put_range(self, written, token.at);
        if (token.kind == TONN_TOKEN_DEFINE)
            scopes[1] = (tonn_scope){0};
        tonn_scope *scope = &scopes[token.is_in_macro];
        if (token.at >= next_chance && rewrite_header(self, &token, &next_chance))
            tonn_scope_pass(scope, &token);
        else
            put_token(self, scope, &token);
        written = token.end;
        /* A header that was rewritten has changed the count of lines, and the #line after it had no
         * effect if it lay in a branch that was not taken. */
        if (token.kind == TONN_TOKEN_DIRECTIVE || token.kind == TONN_TOKEN_DEFINE_END)
            fprintf(self->out, "\n#line %zu", token.line + 1);
    }
    put_range(self, written, token.at);
    put(self, "\n");
}

char *tonn_source_translate(const char *prelude, const char *source, tonn_dialect dialect)
{
    char *text = NULL;
    size_t length = 0;
    const writer self = {open_memstream(&text, &length), dialect, tonn_helpers_see_groups(source)};
    if (!self.out)
        return NULL;
    put(&self, prelude);
    put_source(&self, source);
    const bool is_whole = !ferror(self.out);
    if (fclose(self.out) == 0 && is_whole)
        return text;
    free(text);
    return NULL;
}
