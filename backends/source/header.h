/* Finds the parts of a kernel's header, as it is written. */
#ifndef TONN_SOURCE_HEADER_H
#define TONN_SOURCE_HEADER_H

#include "source/tokens.h"

/* The tokens from `first` up to the one that starts at `end`. */
typedef struct tonn_tokens {
    tonn_token first;
    const char *end;
} tonn_tokens;

typedef struct tonn_header {
    tonn_tokens lead; /* its attributes, __kernel, void and its name */
    tonn_tokens name;
    tonn_tokens required_local; /* the arguments of reqd_work_group_size; `end` is NULL if none */
    tonn_token parameters;      /* the first, for tonn_header_next_item */
    bool has_parameters;
    tonn_tokens trail; /* the attributes after the parameters */
    tonn_token last;   /* the { of its body, or the ; of a prototype */
    const char *fault; /* NULL, or why it cannot be rewritten; the rest is then not valid */
} tonn_header;

/* Whether a header starts at this token. If none does, `out->last` is the first token that may. */
bool tonn_header_read(const tonn_token *token, tonn_header *out);

/* What a list of parameters holds. Directives lie between the others. */
typedef struct tonn_item {
    enum {
        TONN_ITEM_PARAMETER,
        TONN_ITEM_COMMA,
        TONN_ITEM_DIRECTIVE
    } kind;
    tonn_tokens tokens;
    tonn_tokens name;      /* `end` is NULL if it has none that can be seen */
    const char *last_star; /* NULL if it has none */
    bool is_pointer;
    bool is_constant; /* in the address space */
    bool is_local;
    bool has_void;
} tonn_item;

/* Reads the item at `token`, and advances past it. False at the end of the list. */
bool tonn_header_next_item(tonn_token *token, tonn_item *out);

#endif
