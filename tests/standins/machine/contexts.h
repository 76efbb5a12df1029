/* Devices, their contexts, each thread's current context, and peer access. HIP has no contexts, so
 * there the primary context stands for the state that a device gets on first use. */
#ifndef MACHINE_CONTEXTS_H
#define MACHINE_CONTEXTS_H

#include "standins/machine/calls.h"
#include "standins/machine/settings.h"
#include "standins/standin.h"

enum {
    MOST_PEERS = 8
};

/* Its address is its handle, so it is kept after it ends. */
typedef struct context {
    int device;
    bool primary;
    bool active;
    bool held_by_runtime;
    unsigned reference_count;
    int fault; /* sticky */
    struct context *peers[MOST_PEERS];
    struct context *next;
} context;

typedef struct device_state {
    uint64_t used_bytes;
    uint64_t foreign_bytes;
    uint64_t contexts_made;
    uint64_t context_count;
    uint64_t peer_bytes;
} device_state;

extern device_state devices[MOST_DEVICES];

/* The objects that were destroyed along with a context, and so were never released. */
extern standin_usage abandoned;

uint64_t device_free_bytes(int device);
int device_claim(int device, uint64_t bytes);
void device_fail(int device, int code);
int device_set(int device);
int device_current(void);

/* NULL if the thread has none. */
context *context_current(void);
int context_ensure(void);
/* Returns the error that a call on this context would get. NULL is accepted. */
int context_check(const context *c);
/* NULL unless the handle is a context's. */
context *context_find(const void *handle);
context *context_primary(int device);
int context_set_current(void *handle);
int context_push(void *handle);
int context_pop(void **out);
int context_retain_primary(int device, void **out);
int context_release_primary(int device);
int context_create(int device, void **out);
int context_destroy(void *handle);

/* These change access from the current context. */
int peer_enable(context *to, unsigned flags);
int peer_enable_device(int device, unsigned flags);
int peer_disable(const context *to);
bool peer_is_enabled(const context *from, const context *to);

void contexts_count(standin_usage *usage);
void contexts_reset(void);

#endif
