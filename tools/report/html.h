/* Writes users' text and figures into a page. */
#ifndef TONNAGE_TOOLS_HTML_H
#define TONNAGE_TOOLS_HTML_H

#include <stdint.h>
#include <stdio.h>

/* As put_text shows it, and safe in an element or a quoted attribute. Past `most_characters` it is
 * cut, with an ellipsis. */
void put_html_up_to(FILE *page, const char *text, size_t most_characters);
void put_html(FILE *page, const char *text);

/* "1,234 blocks", or "1,234" with an empty noun. Returned by value, to use as an argument. */
typedef struct count_text {
    char text[48];
} count_text;

count_text format_count(uint64_t count, const char *noun);

#endif
