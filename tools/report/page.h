/* Draws a report as one HTML page, with no script and nothing to fetch. */
#ifndef TONNAGE_TOOLS_PAGE_H
#define TONNAGE_TOOLS_PAGE_H

#include <stdio.h>

#include "findings.h"

void draw_page(FILE *page, const findings *found);

/* Its parts. The pictures stretch to the window, so their text is HTML beside them. */
void draw_style(FILE *page);
void draw_timeline(FILE *page, const findings *found);
void draw_map(FILE *page, const findings *found);

/* "budget", or "device memory" where there is none. */
const char *limit_name(const findings *found);

#endif
