/* Writes a file whole or not at all. */
#ifndef TONNAGE_TOOLS_REPLACE_H
#define TONNAGE_TOOLS_REPLACE_H

#include <stddef.h>

#include "command.h"

/* Follows a symbolic link, and keeps the mode of a file that is there. On failure, says what is
 * wrong, and any such file is as it was. */
exit_code replace_file(const char *path, const char *bytes, size_t length);

#endif
