/* The tags that tell one device's buffers from another's, across all contexts of the process. They
 * go round in a circle, so a closed context's come back as late as can be. */
#ifndef TONN_RUNTIME_TAGS_H
#define TONN_RUNTIME_TAGS_H

#include <stddef.h>
#include <stdint.h>

/* The first of `count` consecutive tags, or 0 if so many are not free. */
uint32_t tonn_tags_claim(size_t count);
void tonn_tags_release(uint32_t first, size_t count);

#endif
