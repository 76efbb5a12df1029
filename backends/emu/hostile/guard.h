/* The hostile mode `guard`. While a CPU kernel runs, the bytes on each side of its views (redzones)
 * are saved and replaced by canaries, so the pool needs no padding. Those bytes may belong to
 * another buffer. So all work claims the memory that it touches, and waits while that overlaps a
 * redzone. */
#ifndef TONN_EMU_HOSTILE_GUARD_H
#define TONN_EMU_HOSTILE_GUARD_H

#include <tonnage/backend.h>

typedef struct tonn_emu_guard tonn_emu_guard;

/* The memory that running work touches. Only guard.c uses the members. */
typedef struct tonn_emu_claim {
    struct tonn_emu_claim *next;
    const tonn_view *views;
    size_t view_count;
    struct tonn_emu_redzone *zones;
    size_t zone_count;
    int64_t deadline_ns; /* others stop waiting for it then; 0 if it cannot block */
} tonn_emu_claim;

/* NULL if the host has no memory. */
tonn_emu_guard *tonn_emu_guard_create(tonn_driver *driver);
void tonn_emu_guard_destroy(tonn_emu_guard *guard);

/* Call these around any work other than a kernel. With a NULL guard they do nothing. */
void tonn_emu_guard_enter(tonn_emu_guard *guard, const tonn_view *views, size_t view_count,
                          tonn_emu_claim *claim);
void tonn_emu_guard_leave(tonn_emu_guard *guard, tonn_emu_claim *claim);

/* Implements kernel_run. */
bool tonn_emu_guard_run(tonn_emu_guard *guard, tonn_host_function kernel, void *user_data,
                        const tonn_view *views, size_t view_count, tonn_driver_overrun *out);

#endif
