/* Judges each access of a running kernel before it happens, and carries those to its buffers over
 * from their mirrors. */
#ifndef TONN_EMU_KERNEL_CHECKER_H
#define TONN_EMU_KERNEL_CHECKER_H

#include "emu/compile/layout.h"
#include "emu/kernel/workspace.h"

/* What a pointer argument may reach. */
typedef struct {
    uintptr_t mirror; /* the pointer that the kernel gets; 0 for the zero buffer */
    uint64_t bytes;
    char *real;
    size_t argument;
    uint64_t reach; /* of its mirror */
    bool is_writable;
} tonn_emu_range;

typedef struct {
    uintptr_t address;
    uint64_t bytes;
    unsigned access; /* the bits of runtime.h */
} tonn_emu_access;

typedef struct {
    const tonn_emu_layout *layout;
    const tonn_emu_library *library;
    tonn_emu_workspace *workspace;
    uintptr_t stack_top; /* of the running work-item */
    /* The last store to a mirror. It happens after its check, so it is carried over later. */
    struct {
        char *real;
        const char *mirror;
        uint64_t bytes;
    } pending;
    const tonn_emu_variable *last_variable;
    tonn_emu_access refused;
    size_t range_count;
    tonn_emu_range ranges[TONN_EMU_MOST_PARAMETERS];
} tonn_emu_checker;

/* Sets the ranges, and the library's arguments and hook. The first three members must be set, and
 * the others zero. False if the host has no room for the mirrors. */
bool tonn_emu_checker_bind(tonn_emu_checker *checker, const tonn_driver_run *run);

/* Call when the kernel has stopped. */
void tonn_emu_checker_flush(tonn_emu_checker *checker);

#endif
