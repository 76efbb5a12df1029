/* The state of the emulator and of its devices. */
#ifndef TONN_EMU_DEVICE_STATE_H
#define TONN_EMU_DEVICE_STATE_H

#include "emu/host/sanitizer.h"
#include "emu/machine/machine.h"

#include <pthread.h>
#include <stdatomic.h>

/* For memory/pages.c. `lock` guards the rest. Slots are numbered from 1, so that 0 means none. */
typedef struct {
    pthread_mutex_t lock;
    void *ranges; /* a tree, for tsearch */
    struct tonn_emu_slot *slots;
    uint32_t slot_count;
    uint32_t vacant_count;
    uint32_t first_vacant;
} tonn_emu_page_table;

/* For owners.c. Copies take the lock only to read, so it does not serialize their threads. */
typedef struct {
    pthread_rwlock_t lock;
    void *tree; /* disjoint ranges, for tsearch */
} tonn_emu_owners;

/* For kernel/program.c. `lock` guards both lists, and the programs' own. */
typedef struct {
    pthread_mutex_t lock;
    tonn_driver_program *programs;
    struct tonn_emu_workspace *idle_workspaces;
} tonn_emu_programs;

/* used_bytes counts allocations, pages and what the spec gives other programs. It never exceeds
 * the spec's total. */
struct tonn_driver_device {
    const tonn_backend_host *host;
    tonn_driver *driver;
    size_t ordinal;
    const tonn_emu_spec *spec;
    _Atomic uint64_t used_bytes;
    _Atomic uint64_t operation_count; /* counted only if there are faults */
    tonn_emu_page_table pages;
};

struct tonn_driver {
    tonn_emu_machine machine;
    atomic_bool *enabled; /* whether peer access is on, for each of the machine's routes */
    tonn_emu_owners owners;
    tonn_emu_programs programs;
    /* Each is NULL unless the options ask for it. */
    struct tonn_emu_faults *faults;
    struct tonn_emu_schedule *schedule;
    struct tonn_emu_poison *poison;
    struct tonn_emu_guard *guard;
    struct tonn_emu_watch *watch;
    tonn_emu_sanitizer sanitizer; /* looked for only with poison or guard */
    uint64_t order_seed;          /* for the order of work-items; 0 for the fixed one */
    tonn_driver_device devices[];
};

#endif
