/* What the Linux files of the OS layer share. A program may run with its standard input, output or
 * error closed; a file that took one of those numbers would get the program's prints. */
#ifndef TONN_BASE_OS_LINUX_H
#define TONN_BASE_OS_LINUX_H

#include <sys/types.h>

/* As open(2), with O_CLOEXEC and O_NOCTTY, but never gives 0, 1 or 2. Use it for every file that is
 * written or kept open. */
int tonn_os_open(const char *path, int flags, mode_t mode);

/* Call these around other code that opens files. The first fills the closed standard descriptors
 * with placeholders, on which reads and writes still fail, and returns a bit for each. The second
 * closes those, and preserves errno. */
unsigned tonn_os_reserve_standard_descriptors(void);
void tonn_os_release_standard_descriptors(unsigned reserved);

#endif
