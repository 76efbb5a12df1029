/* Reads C source a token at a time, without preprocessing it. Lines end in \n alone. */
#ifndef TONN_SOURCE_TOKENS_H
#define TONN_SOURCE_TOKENS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum tonn_token_kind {
    TONN_TOKEN_END,
    TONN_TOKEN_WORD,       /* an identifier or a keyword */
    TONN_TOKEN_OTHER,      /* a literal, ## or one character of punctuation */
    TONN_TOKEN_DEFINE,     /* `#define NAME`; the tokens of the macro follow */
    TONN_TOKEN_DEFINE_END, /* empty, before the newline that ends a macro */
    TONN_TOKEN_DIRECTIVE   /* any other directive, whole, without its newline */
} tonn_token_kind;

/* A token, and the state for reading the next. To look ahead, advance a copy. */
typedef struct tonn_token {
    tonn_token_kind kind;
    const char *at;
    const char *end;
    size_t line; /* at its end, as #line directives have set it */
    bool is_in_macro;
} tonn_token;

tonn_token tonn_token_first(const char *source);
void tonn_token_advance(tonn_token *token);

bool tonn_token_is(const tonn_token *token, const char *text);
bool tonn_token_starts_with(const tonn_token *token, const char *prefix);
/* Whether it is one of these characters of punctuation. */
bool tonn_token_is_any(const tonn_token *token, const char *characters);
/* Whether it is this keyword of OpenCL, with or without two underscores in front. */
bool tonn_token_is_keyword(const tonn_token *token, const char *keyword);

/* Whether it ends the source or a macro, or starts a macro. No construct continues past that. */
static inline bool tonn_token_is_boundary(const tonn_token *token)
{
    return token->kind == TONN_TOKEN_END || token->kind == TONN_TOKEN_DEFINE ||
           token->kind == TONN_TOKEN_DEFINE_END;
}

/* From a ( or [, advances to the token after its match. False if the brackets are not closed before
 * a boundary, a brace or a semicolon. */
bool tonn_token_skip_brackets(tonn_token *token);

#endif
