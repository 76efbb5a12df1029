/* Draws a report as one HTML page, with no script and nothing to fetch. */
#ifndef TONNAGE_TOOLS_PAGE_H
#define TONNAGE_TOOLS_PAGE_H

#include "report.h"

void draw_page(FILE *page, const findings *found);

/* Its parts. The pictures stretch to the window, so their text is HTML beside them. */
void draw_style(FILE *page);
void draw_timeline(FILE *page, const findings *found);
void draw_map(FILE *page, const findings *found);

/* html.c. Writes text as put_text does, but safe in an element or a quoted attribute. Text longer
 * than `max_characters` is cut, with an ellipsis. */
void put_html_up_to(FILE *page, const char *text, size_t max_characters);
void put_html(FILE *page, const char *text);
/* "1,234 blocks", or "1,234" with an empty noun. */
short_text format_count(uint64_t count, const char *noun);

#endif
