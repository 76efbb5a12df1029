/* The hostile mode `guard`. While a CPU kernel runs, the bytes on each side of its views are saved
 * and a canary stands in their place, so the pool needs no padding. Those bytes may be another
 * buffer's, so all work claims what it touches, and work that would meet a canary waits. */
#ifndef TONN_EMU_GUARD_H
#define TONN_EMU_GUARD_H

#include <tonnage/backend.h>

/* So many bytes on each side of the emulator's memory must be usable. */
enum {
    TONN_EMU_ZONE_BYTES = 512
};

typedef struct tonn_emu_guard tonn_emu_guard;

/* Work that is running; the members are the guard's. */
typedef struct tonn_emu_claim {
    struct tonn_emu_claim *next;
    const tonn_view *views;
    size_t view_count;
    struct tonn_emu_zone *zones;
    size_t zone_count;
    int64_t deadline_ns; /* after which nobody waits for it; 0 if it cannot be blocked */
} tonn_emu_claim;

/* NULL if the host has no memory. */
tonn_emu_guard *tonn_emu_guard_create(tonn_driver *driver);
void tonn_emu_guard_destroy(tonn_emu_guard *guard);

/* Around any other work on the views' memory. With a null guard they do nothing. */
void tonn_emu_guard_enter(tonn_emu_guard *guard, const tonn_view *views, size_t view_count,
                          tonn_emu_claim *claim);
void tonn_emu_guard_leave(tonn_emu_guard *guard, tonn_emu_claim *claim);

/* As the contract's kernel_run. */
bool tonn_emu_guard_run(tonn_emu_guard *guard, tonn_host_function kernel, void *user_data,
                        const tonn_view *views, size_t view_count, tonn_driver_overrun *out);

#endif
