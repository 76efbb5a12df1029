/* Writes a file completely or not at all. */
#ifndef TONNAGE_TOOLS_REPLACE_H
#define TONNAGE_TOOLS_REPLACE_H

#include "output.h"

/* Closes `content` and writes it to `path`, where "-" is standard output. It follows a symbolic
 * link and keeps an existing file's mode. After a failure, an existing file is unchanged. */
exit_code replace_file(const char *path, string_stream *content);

#endif
