#include "source/tokens.h"

#include "text/text.h"

#include <stdlib.h>
#include <string.h>

static bool is_word_character(char c)
{
    return tonn_is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
           c == '$';
}

/* Past a backslash that joins two lines, or else `at` itself. */
static const char *after_splice(const char *at, size_t *line)
{
    if (*at != '\\')
        return at;
    const char *newline = at + 1 + strspn(at + 1, " \t");
    *line += *newline == '\n';
    return *newline == '\n' ? newline + 1 : at;
}

/* Past one character of a line, or a splice. */
static const char *step(const char *at, size_t *line)
{
    const char *next = after_splice(at, line);
    return next == at ? at + 1 : next;
}

/* Past the white space, splices and comments that do not end the line. */
static const char *after_blanks(const char *at, size_t *line)
{
    for (const char *start = NULL; start != at;) {
        start = at;
        at = after_splice(at + strspn(at, " \t\f\v"), line);
        if (at[0] == '/' && at[1] == '/') {
            while (*at && *at != '\n')
                at = step(at, line);
        } else if (at[0] == '/' && at[1] == '*') {
            for (at += 2; *at && !(at[0] == '*' && at[1] == '/'); at++)
                *line += *at == '\n';
            at += *at ? 2 : 0;
        }
    }
    return at;
}

/* A quote that is never closed, as in `#error don't`, ends with its line. */
static const char *after_literal(const char *at, size_t *line)
{
    const char quote = *at++;
    while (*at && *at != '\n' && *at != quote)
        at = at[0] == '\\' && (at[1] == quote || at[1] == '\\') ? at + 2 : step(at, line);
    return at + (*at == quote);
}

static const char *after_token(const char *at, size_t *line)
{
    if (*at == '"' || *at == '\'')
        return after_literal(at, line);
    if (!is_word_character(*at))
        return at + (at[0] == '#' && at[1] == '#' ? 2 : 1);
    while (is_word_character(*at))
        at++;
    return at;
}

static bool is_word_at(const char *at, const char *word)
{
    return strncmp(at, word, strlen(word)) == 0 && !is_word_character(at[strlen(word)]);
}

static void read_directive(tonn_token *token)
{
    const char *at = after_blanks(token->at + 1, &token->line);
    if (is_word_at(at, "define")) {
        at = after_blanks(at + strlen("define"), &token->line);
        token->end = is_word_character(*at) ? after_token(at, &token->line) : at;
        token->kind = TONN_TOKEN_DEFINE;
        token->is_in_macro = true;
        return;
    }
    if (is_word_at(at, "line"))
        at = after_blanks(at + strlen("line"), &token->line);
    size_t next_line = tonn_is_digit(*at) ? strtoul(at, NULL, 10) : 0;
    while (*at && *at != '\n')
        at = after_blanks(after_token(at, &token->line), &token->line);
    token->end = at;
    token->kind = TONN_TOKEN_DIRECTIVE;
    if (next_line)
        token->line = next_line - 1;
}

static void read_token(tonn_token *token, bool starts_line)
{
    const char *at = after_blanks(token->end, &token->line);
    while (*at == '\n' && !token->is_in_macro) {
        token->line++;
        starts_line = true;
        at = after_blanks(at + 1, &token->line);
    }
    token->at = token->end = at;
    if (!*at || *at == '\n') {
        token->kind = token->is_in_macro ? TONN_TOKEN_DEFINE_END : TONN_TOKEN_END;
        token->is_in_macro = false;
    } else if (*at == '#' && starts_line) {
        read_directive(token);
    } else {
        token->kind =
            is_word_character(*at) && !tonn_is_digit(*at) ? TONN_TOKEN_WORD : TONN_TOKEN_OTHER;
        token->end = after_token(at, &token->line);
    }
}

tonn_token tonn_token_first(const char *source)
{
    tonn_token token = {.end = source, .line = 1};
    read_token(&token, true);
    return token;
}

void tonn_token_advance(tonn_token *token)
{
    read_token(token, false);
}

bool tonn_token_starts_with(const tonn_token *token, const char *prefix)
{
    size_t length = strlen(prefix);
    return (size_t)(token->end - token->at) >= length && memcmp(token->at, prefix, length) == 0;
}

bool tonn_token_is(const tonn_token *token, const char *text)
{
    return (size_t)(token->end - token->at) == strlen(text) && tonn_token_starts_with(token, text);
}

bool tonn_token_is_any(const tonn_token *token, const char *characters)
{
    return token->kind == TONN_TOKEN_OTHER && token->end == token->at + 1 &&
           strchr(characters, *token->at);
}

bool tonn_token_is_keyword(const tonn_token *token, const char *keyword)
{
    return token->kind == TONN_TOKEN_WORD &&
           is_word_at(token->at + (tonn_token_starts_with(token, "__") ? 2 : 0), keyword);
}

bool tonn_token_skip_brackets(tonn_token *token)
{
    size_t depth = 0;
    do {
        if (tonn_token_is_boundary(token) || tonn_token_is_any(token, "{};"))
            return false;
        depth += tonn_token_is_any(token, "([");
        depth -= tonn_token_is_any(token, ")]");
        tonn_token_advance(token);
    } while (depth);
    return true;
}
