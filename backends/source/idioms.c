#include "source/idioms.h"

#include "source/tokens.h"

#include <stdlib.h>
#include <string.h>

/* The first two limits keep the time linear. Nothing grows more than "(){" does. */
enum {
    MOST_NESTED_STRUCTS = 16,
    MOST_ATTRIBUTE_MACROS = 32,
    MOST_GROWTH = 6
};

typedef struct range {
    const char *at, *end;
} range;

typedef struct rewriter {
    char *out;          /* the end of what has been written */
    const char *copied; /* the end of what has been read */
    size_t brace_count;
    struct open_struct {
        char *after_keyword; /* in the output */
        size_t brace_count;  /* outside its body */
    } structs[MOST_NESTED_STRUCTS];
    size_t struct_count;
    range attribute_macros[MOST_ATTRIBUTE_MACROS];
    size_t attribute_macro_count;
    const char *macro_body; /* the first token of the last macro's */
} rewriter;

static size_t length_of(const char *at, const char *end)
{
    return (size_t)(end - at);
}

static void copy_until(rewriter *self, const char *end)
{
    self->out = mempcpy(self->out, self->copied, length_of(self->copied, end));
    self->copied = end;
}

static void replace(rewriter *self, const tonn_token *token, const char *text)
{
    copy_until(self, token->at);
    self->out = stpcpy(self->out, text);
    self->copied = token->end;
}

static bool is_attribute(const rewriter *self, const tonn_token *token)
{
    const size_t length = length_of(token->at, token->end);
    for (size_t i = 0; i < self->attribute_macro_count; i++) {
        const range *name = &self->attribute_macros[i];
        if (length == length_of(name->at, name->end) && memcmp(token->at, name->at, length) == 0)
            return true;
    }
    return tonn_token_is(token, "__attribute__");
}

/* Advances past any attributes, and returns where the last ends; NULL if there is none. */
static const char *skip_attributes(const rewriter *self, tonn_token *token)
{
    const char *end = NULL;
    while (is_attribute(self, token)) {
        size_t depth = 0;
        do {
            depth += tonn_token_is_any(token, "(");
            depth -= tonn_token_is_any(token, ")");
            end = token->end;
            tonn_token_advance(token);
        } while (depth ? !tonn_token_is_boundary(token) && !tonn_token_is_any(token, "{};") &&
                             !tonn_token_is(token, "struct") && !tonn_token_is(token, "union")
                       : tonn_token_is_any(token, "("));
    }
    return end;
}

static void note_macro(rewriter *self, const tonn_token *define)
{
    tonn_token body = *define;
    tonn_token_advance(&body);
    if (body.at == define->end && tonn_token_is_any(&body, "("))
        (void)tonn_token_skip_brackets(&body);
    self->macro_body = body.at;
    if (!is_attribute(self, &body) || self->attribute_macro_count == MOST_ATTRIBUTE_MACROS)
        return;
    const char *name = define->end;
    while (name > define->at && !strchr(" \t\n/", name[-1]))
        name--;
    self->attribute_macros[self->attribute_macro_count++] = (range){name, define->end};
}

static void note_struct(rewriter *self, const tonn_token *keyword)
{
    tonn_token next = *keyword;
    tonn_token_advance(&next);
    (void)skip_attributes(self, &next);
    if (next.kind == TONN_TOKEN_WORD)
        tonn_token_advance(&next);
    if (!tonn_token_is_any(&next, "{") || self->struct_count == MOST_NESTED_STRUCTS)
        return;
    copy_until(self, keyword->end);
    self->structs[self->struct_count++] = (struct open_struct){self->out, self->brace_count};
}

static void close_brace(rewriter *self, const tonn_token *brace)
{
    self->brace_count--;
    if (!self->struct_count ||
        self->structs[self->struct_count - 1].brace_count != self->brace_count)
        return;
    char *place = self->structs[--self->struct_count].after_keyword;
    tonn_token first = *brace;
    tonn_token_advance(&first);
    tonn_token next = first;
    const char *end = skip_attributes(self, &next);
    if (!end)
        return;
    copy_until(self, first.at);
    const size_t length = length_of(first.at, end);
    memmove(place + length + 2, place, length_of(place, self->out));
    memcpy(place + 1, first.at, length);
    place[0] = place[length + 1] = ' ';
    self->out += length + 2;
    self->copied = end;
}

/* After a name or a bracket, `(x) {` is the head of a function or a statement. */
static void rewrite_literal(rewriter *self, const tonn_token *before, const tonn_token *open,
                            const char **close)
{
    if (open->at != self->macro_body && !tonn_token_is(before, "return") &&
        (before->kind != TONN_TOKEN_OTHER || tonn_token_is_any(before, ")")))
        return;
    tonn_token last = *open;
    do
        tonn_token_advance(&last);
    while (last.kind == TONN_TOKEN_WORD);
    tonn_token next = last;
    tonn_token_advance(&next);
    if (tonn_token_is_any(&last, ")") && tonn_token_is_any(&next, "{")) {
        replace(self, open, " tonn_literal<");
        *close = last.at;
    }
}

static bool is_sign(const tonn_token *token)
{
    return tonn_token_is(token, "signed") || tonn_token_is(token, "unsigned");
}

static void sign_char(rewriter *self, const tonn_token *token)
{
    tonn_token next = *token;
    tonn_token_advance(&next);
    if (!is_sign(&next))
        replace(self, token, "signed char");
}

char *tonn_source_rewrite_idioms(const char *source, bool signs_char)
{
    char *text = malloc(MOST_GROWTH * strlen(source) + 1);
    if (!text)
        return NULL;
    rewriter self = {.out = text, .copied = source};
    const char *literal_close = NULL;
    bool has_sign = false; /* in this run of words */
    tonn_token token = tonn_token_first(source), before = token;
    for (; token.kind != TONN_TOKEN_END; before = token, tonn_token_advance(&token)) {
        has_sign = token.kind == TONN_TOKEN_WORD && (has_sign || is_sign(&token));
        if (token.at < self.copied)
            continue; /* an attribute that has been moved */
        if (token.kind == TONN_TOKEN_DEFINE)
            note_macro(&self, &token);
        else if (tonn_token_is(&token, "struct") || tonn_token_is(&token, "union"))
            note_struct(&self, &token);
        else if (tonn_token_is_any(&token, "{"))
            self.brace_count++;
        else if (tonn_token_is_any(&token, "}"))
            close_brace(&self, &token);
        else if (tonn_token_is_any(&token, "("))
            rewrite_literal(&self, &before, &token, &literal_close);
        else if (token.at == literal_close)
            replace(&self, &token, ">");
        else if (signs_char && !has_sign && tonn_token_is(&token, "char"))
            sign_char(&self, &token);
    }
    stpcpy(self.out, self.copied);
    return text;
}
