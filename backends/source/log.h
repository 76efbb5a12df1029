/* Reporting source that does not compile. */
#ifndef TONN_SOURCE_LOG_H
#define TONN_SOURCE_LOG_H

#include <tonnage/backend.h>

/* Fails with TONN_INVALID_ARGUMENT and the first errors of a compiler's log, one to a line. The
 * excerpts of source are left out, since they show the text as it was rewritten. */
tonn_status tonn_source_refuse(const tonn_backend_host *host, const char *log);

/* Some compilers ignore #line, and give the lines of the text that they compiled. This returns the
 * log with the user's lines in their place, from malloc; NULL if memory ran out. */
char *tonn_source_renumber(const char *log, const char *text);

#endif
