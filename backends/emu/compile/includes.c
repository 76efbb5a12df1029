#include "emu/compile/includes.h"

#include "source/tokens.h"

#include <stdlib.h>
#include <string.h>

static const char refusal[] = "error a program is one text, so it cannot #";

/* Where the name of the next directive that reads a file starts; NULL if there is none. */
static const char *next_include(tonn_token *token)
{
    while (token->kind != TONN_TOKEN_END) {
        const tonn_token directive = *token;
        tonn_token_advance(token);
        if (directive.kind != TONN_TOKEN_DIRECTIVE)
            continue;
        const tonn_token name = tonn_token_first(strchr(directive.at, '#') + 1);
        if (name.at < directive.end &&
            (tonn_token_starts_with(&name, "include") || tonn_token_is(&name, "import") ||
             tonn_token_is(&name, "embed")))
            return name.at;
    }
    return NULL;
}

char *tonn_emu_includes_refuse(const char *source)
{
    size_t bytes = strlen(source) + 1;
    for (tonn_token token = tonn_token_first(source); next_include(&token);)
        bytes += strlen(refusal);
    char *copy = malloc(bytes), *end = copy;
    if (!copy)
        return NULL;
    tonn_token token = tonn_token_first(source);
    for (const char *name; (name = next_include(&token)); source = name)
        end = stpcpy(mempcpy(end, source, (size_t)(name - source)), refusal);
    stpcpy(end, source);
    return copy;
}
