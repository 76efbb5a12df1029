/* The words that reports use for the library's constants. */
#ifndef TONNAGE_TOOLS_NAMES_H
#define TONNAGE_TOOLS_NAMES_H

#include <stdint.h>

/* NULL for a value that this version does not know. */
const char *type_name(uint32_t type);
const char *link_name(uint32_t link);

#endif
