/* The example backend, with its table at the end of memory. */
#include <tonnage/backend.h>

#define tonn_backend_entry example_entry
#include "ram.c"
#undef tonn_backend_entry

#include "fenced.h"

const tonn_backend *tonn_backend_entry(void)
{
    return memcpy(fenced(sizeof(tonn_backend)), example_entry(), sizeof(tonn_backend));
}
