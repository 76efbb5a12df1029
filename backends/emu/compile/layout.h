/* Where a compiled program has its kernels and variables. Offsets count from a library's base. */
#ifndef TONN_EMU_COMPILE_LAYOUT_H
#define TONN_EMU_COMPILE_LAYOUT_H

#include "emu/compile/library.h"
#include "source/signatures.h"
#include "text/text.h"

typedef struct {
    uint64_t offset;
    uint64_t bytes;
    uint64_t padded_bytes; /* with the unused ones after it */
    bool is_users;
    tonn_span name;
    tonn_span kernel; /* the kernel whose __local memory it is; else empty */
} tonn_emu_variable;

typedef struct {
    uint64_t function;
    uint64_t caller; /* of a pointer to the function that calls it */
    uint64_t local_bytes;
    /* Its __local variables are among these. */
    const tonn_emu_variable *first_local, *end_of_locals;
} tonn_emu_entry;

/* The names point into the image. */
typedef struct {
    tonn_signature *signatures;
    tonn_emu_entry *entries; /* one for each signature */
    size_t kernel_count;
    tonn_emu_variable *variables; /* in the order of their offsets */
    size_t variable_count;
    uint64_t constants, constant_bytes; /* the section that also holds those without a symbol */
    uint64_t stack_bytes;               /* the most that the program's own functions need */
} tonn_emu_layout;

/* Fails with TONN_INVALID_ARGUMENT if a kernel needs more memory than every GPU has. Call
 * tonn_emu_layout_free even then. */
tonn_status tonn_emu_layout_read(const tonn_backend_host *host, tonn_emu_image image,
                                 const tonn_emu_library *library, tonn_emu_layout *out);
void tonn_emu_layout_free(tonn_emu_layout *layout);

/* The variable that holds the offset, or whose padding does; or NULL. */
tonn_emu_variable *tonn_emu_variable_at(const tonn_emu_layout *layout, uint64_t offset);

#endif
