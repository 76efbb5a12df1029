/* The files that hold the bytes of exportable physical handles, so that two processes really share
 * them. A file also says which device its memory is on. */
#ifndef MACHINE_FILES_H
#define MACHINE_FILES_H

#include <stddef.h>

typedef struct memory_file {
    int descriptor;
    int device;
    size_t size_bytes;
    unsigned char *bytes;
} memory_file;

/* These return an error code. The second does not take over the descriptor. */
int file_create(int device, size_t bytes, memory_file *out);
int file_import(int descriptor, memory_file *out);

#endif
