/* What a module is loaded from. An image of the stand-in compiler is code for the CPU, and runs.
 * One of a real compiler is a cubin, PTX or an AMD code object: it is checked, but cannot run. */
#ifndef MACHINE_IMAGES_H
#define MACHINE_IMAGES_H

#include <stdbool.h>
#include <stddef.h>

#include "standins/rtc/kernel.h"

typedef struct image {
    char *copy;
    size_t bytes;
    int file; /* these three are only for code for the CPU */
    void *library;
    const standin_image *code; /* NULL for a real compiler's */
} image;

/* Fails unless the image is whole, and is for the machine's devices. */
int image_open(const void *start, image *out);
void image_close(image *self);
/* Returns whether the image has the kernel. `*out` is NULL if it cannot run. */
bool image_find(const image *self, const char *name, const standin_kernel **out);

#endif
