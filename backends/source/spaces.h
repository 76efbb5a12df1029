/* What OpenCL's qualifiers become in C++, where a pointer has no address space. */
#ifndef TONN_SOURCE_SPACES_H
#define TONN_SOURCE_SPACES_H

#include "source/tokens.h"

/* What comes before a token. Zero is the start of the source or of a macro. */
typedef struct tonn_scope {
    size_t braces;
    size_t brackets;   /* round ones, since the last brace */
    bool has_const;    /* among the words just before it */
    bool has_typedef;  /* likewise */
    bool has_star;     /* just before those words */
    tonn_token shared; /* the name in the __local declaration that it is part of; zero if none */
} tonn_scope;

/* Call it for each token in turn, after tonn_space_in_cxx. */
void tonn_scope_pass(tonn_scope *scope, const tonn_token *token);

/* The text that replaces the token, or NULL if it stays. It may set `shared`. */
const char *tonn_space_in_cxx(tonn_scope *scope, const tonn_token *token);

#endif
