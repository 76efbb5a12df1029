/* The streams and graphs that use a module. A driver may not unload it until they have finished. */
#include "program/internal.h"

#include <string.h>

#include "util/numbers.h"

typedef struct tonn_module_user {
    tonn_timeline *timeline; /* NULL if the slot's streams have not run the module */
    uint64_t epoch;          /* set as it is retired */
} user;

/* The driver may report that a graph is gone after the context has closed, so this is apart from
 * the module. It has a reference from the module, and one from each graph. */
typedef struct tonn_module_graphs {
    atomic_size_t reference_count;
    uint64_t last_capture_id;
    bool has_unwatched; /* the driver cannot tell when one goes, so the module stays until close */
} graphs;

static void release_graphs(void *argument)
{
    graphs *self = argument;
    if (atomic_fetch_sub(&self->reference_count, 1) == 1)
        free(self);
}

static bool add_graph(tonn_module *module, const tonn_timeline *timeline, uint64_t capture_id)
{
    if (!module->graphs) {
        if (!(module->graphs = malloc(sizeof *module->graphs)))
            return false;
        *module->graphs = (graphs){.reference_count = 1};
    }
    graphs *self = module->graphs;
    if (self->last_capture_id == capture_id || self->has_unwatched)
        return true;
    self->last_capture_id = capture_id;
    const tonn_backend *backend = module->device->driver.backend;
    atomic_fetch_add(&self->reference_count, 1);
    self->has_unwatched = !backend->graph_watch ||
                          backend->graph_watch(timeline->stream, release_graphs, self) != TONN_OK;
    atomic_fetch_sub(&self->reference_count, self->has_unwatched);
    return true;
}

static bool add_stream(tonn_module *module, tonn_timeline *timeline)
{
    if (timeline->slot >= module->user_count) {
        const size_t count = 2 * (size_t)timeline->slot + 1;
        user *users = realloc(module->users, count * sizeof *users);
        if (!users)
            return false;
        memset(users + module->user_count, 0, (count - module->user_count) * sizeof *users);
        module->users = users;
        module->user_count = count;
    }
    module->users[timeline->slot].timeline = timeline;
    return true;
}

tonn_status tonn_module_add_user(tonn_module *module, tonn_stream *stream, uint64_t capture_id)
{
    tonn_assert_locked(&module->device->driver);
    if (capture_id ? add_graph(module, &stream->timeline, capture_id)
                   : add_stream(module, &stream->timeline))
        return TONN_OK;
    return TONN_DRIVER_FAIL_HOST_MEMORY();
}

void tonn_module_retire(tonn_module *module)
{
    tonn_device_lock(module->device);
    for (user *each = module->users; each && each < module->users + module->user_count; each++)
        if (each->timeline)
            each->epoch = tonn_min(each->timeline->last_work, each->timeline->epoch);
    tonn_device_unlock(module->device);
}

bool tonn_module_is_idle(tonn_module *module)
{
    tonn_device_lock(module->device);
    const graphs *held = module->graphs;
    bool is_idle = !held || (!held->has_unwatched && atomic_load(&held->reference_count) == 1);
    for (size_t i = 0; i < module->user_count; i++) {
        const user *each = &module->users[i];
        if (each->timeline) {
            tonn_timeline_probe(&module->device->driver, each->timeline, each->epoch);
            is_idle &= tonn_timeline_passed(each->timeline, each->epoch);
        }
    }
    tonn_device_unlock(module->device);
    return is_idle;
}

void tonn_module_forget_users(tonn_module *module)
{
    free(module->users);
    if (module->graphs)
        release_graphs(module->graphs);
}
