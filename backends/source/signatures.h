/* Reads the kernels' signatures from what was compiled from tonn_source_to_cxx: a cubin, an AMD
 * code object or a shared library. */
#ifndef TONN_SOURCE_SIGNATURES_H
#define TONN_SOURCE_SIGNATURES_H

#include <tonnage/backend.h>

typedef struct tonn_signature {
    /* For program_describe. most_group_items is the limit of util/grid_limits.h. */
    tonn_driver_kernel kernel;
    const char *symbol; /* of the kernel's function */
    bool is_alone;      /* see translate.h */
} tonn_signature;

/* Stores the signatures in the order of their names. They do not point into `elf`, and one free()
 * releases them. Fails with TONN_DRIVER_ERROR if the file is damaged. */
tonn_status tonn_signatures_read(const tonn_backend_host *host, const void *elf, size_t bytes,
                                 tonn_signature **out, size_t *count);

#endif
