/* Text helpers that ignore the locale. */
#ifndef TONN_BASE_TEXT_H
#define TONN_BASE_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* A size for people: "96 MiB", "1.25 GiB", "1 byte". Returned by value, to use as an argument. */
typedef struct tonn_size_text {
    char text[24];
} tonn_size_text;

tonn_size_text tonn_format_size(uint64_t bytes);
#define TONN_SIZE(bytes) (tonn_format_size(bytes).text)

/* The candidate that `word` most likely misspells, or NULL if none is near. */
const char *tonn_nearest_word(const char *word, const char *const *candidates, size_t count);

/* A copy from malloc; NULL if memory ran out. */
char *tonn_text_copy(const char *text);

#endif
