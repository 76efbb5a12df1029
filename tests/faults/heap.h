/* Wraps the host's allocator, for code that is linked with --wrap. It fails allocations and thread
 * starts on request, and tracks what has not been freed. */
#ifndef TESTS_HEAP_H
#define TESTS_HEAP_H

#include <tonnage/types.h>

#include "fault.h"

TONN_EXPORT extern fault heap_fault;

TONN_EXPORT size_t heap_live_blocks(void);
TONN_EXPORT size_t heap_live_threads(void);

#endif
