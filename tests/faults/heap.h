/* Stands between the host's allocator and code that is linked with --wrap: fails its allocations
 * and thread starts on request, and knows what it has not given back. */
#ifndef TESTS_HEAP_H
#define TESTS_HEAP_H

#include <tonnage/types.h>

#include "fault.h"

TONN_EXPORT extern fault heap_fault;

TONN_EXPORT size_t heap_live_blocks(void);
TONN_EXPORT size_t heap_live_threads(void);

#endif
