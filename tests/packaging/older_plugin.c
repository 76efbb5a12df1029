/* The example backend, with a guard page after its table. */
#include <tonnage/backend.h>

#define tonn_backend_entry example_entry
#include "ram.c"
#undef tonn_backend_entry

#include "guard_page.h"

const tonn_backend *tonn_backend_entry(void)
{
    return memcpy(before_guard_page(sizeof(tonn_backend)), example_entry(), sizeof(tonn_backend));
}
