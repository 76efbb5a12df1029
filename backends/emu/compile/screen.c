#include "emu/compile/screen.h"

#include "source/tokens.h"
#include "util/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The C++ prelude has more. */
static void put_warnings_as_errors(FILE *out)
{
    static const char *const refused[] = {"gnu-designator", "gnu-empty-struct", "literal-range"};
    for (size_t i = 0; i < TONN_COUNT_OF(refused); i++)
        fprintf(out, "#pragma clang diagnostic error \"-W%s\"\n", refused[i]);
}

/* Whether it is spelled like a compiler's own keyword or function, and is not one that all have. */
static bool may_be_extension(const tonn_token *word)
{
    static const char *const portable[] = {
        "kernel",    "global",     "local",    "constant", "private",       "restrict",
        "func__",    "restrict__", "inline",   "inline__", "attribute__",   "alignof__",
        "VA_ARGS__", "VA_OPT__",   "typeof__", "_Bool",    "_Static_assert"};
    if (word->at[0] != '_' || (word->at[1] != '_' && (word->at[1] < 'A' || word->at[1] > 'Z')))
        return false;
    for (size_t i = 0; i < TONN_COUNT_OF(portable); i++)
        if (tonn_token_is_keyword(word, portable[i]))
            return false;
    return true;
}

/* A macro of the word's own name refuses it wherever it is really used. */
static void put_word_checks(FILE *out, const char *source)
{
    for (tonn_token word = tonn_token_first(source); word.kind != TONN_TOKEN_END;
         tonn_token_advance(&word)) {
        if (word.kind != TONN_TOKEN_WORD || !may_be_extension(&word))
            continue;
        char name[64];
        (void)snprintf(name, sizeof name, "%.*s", (int)(word.end - word.at), word.at);
        fprintf(out, "#if !__is_identifier(%s) || __has_builtin(%s)\n", name, name);
        fprintf(out, "#define %s TONN_REFUSE(\"'%s' is not portable\") %s\n", name, name, name);
        fputs("#endif\n", out);
    }
}

/* Where the name of a directive that reads a file starts; NULL for any other token. */
static const char *include_in(const tonn_token *token)
{
    if (token->kind != TONN_TOKEN_DIRECTIVE)
        return NULL;
    const tonn_token name = tonn_token_first(token->at + 1);
    const bool reads_file = tonn_token_starts_with(&name, "include") ||
                            tonn_token_is(&name, "import") || tonn_token_is(&name, "embed");
    return reads_file && name.at < token->end ? name.at : NULL;
}

static void put_source(FILE *out, const char *source)
{
    for (tonn_token token = tonn_token_first(source); token.kind != TONN_TOKEN_END;
         tonn_token_advance(&token)) {
        const char *name = include_in(&token);
        if (name) {
            fwrite(source, 1, (size_t)(name - source), out);
            fputs("error a program is one text, so it cannot #", out);
            source = name;
        } else if (token.kind == TONN_TOKEN_OTHER && *token.at & 0x80) {
            fwrite(source, 1, (size_t)(token.at - source), out);
            if (token.at != source)
                fputs(" TONN_REFUSE(\"only comments and strings may go beyond ASCII\") ", out);
            source = token.end;
        }
    }
    fputs(source, out);
}

char *tonn_emu_screen(const char *source)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    put_warnings_as_errors(out);
    put_word_checks(out, source);
    put_source(out, source);
    const bool is_whole = !ferror(out);
    if (fclose(out) == 0 && is_whole)
        return text;
    free(text);
    return NULL;
}
