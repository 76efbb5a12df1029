/* Keeps and launches graphs. */
#include "standins/machine/graphs.h"

#include <limits.h>
#include <stdlib.h>

#include "standins/machine/capture.h"
#include "standins/machine/modules.h"
#include "standins/machine/tables.h"
#include "standins/machine/transfers.h"

enum {
    NO_DESTRUCTOR_SYNC = 1, /* the flag that user objects must be made with */
    MOVE_REFERENCES = 1
};

typedef struct user_object {
    void *handle;
    void (*destroy)(void *);
    void *argument;
    unsigned caller_count; /* references that the application owns */
    unsigned graph_count;
} user_object;

/* An executable graph is a copy, and each launch holds a reference to it. */
typedef struct graph {
    unsigned reference_count;
    node *nodes;
    size_t node_count;
    mark *last_launch; /* NULL before the first */
    user_object **objects;
    size_t object_count;
} graph;

static table graphs = TABLE(4, "graph");
static table executables = TABLE(5, "executable graph");
static table user_objects = TABLE(6, "user object");

static void settle(user_object *o)
{
    if (o->caller_count || o->graph_count)
        return;
    queue_background_call(o->destroy, o->argument);
    free(table_take(&user_objects, o->handle));
}

static graph *new_graph(void)
{
    graph *g = new_zeroed(sizeof *g);
    g->reference_count = 1;
    return g;
}

/* The array doubles whenever the count reaches a power of two. */
static void add_node(graph *g, const node *added)
{
    if (!(g->node_count & (g->node_count - 1)))
        g->nodes = resized(g->nodes, (2 * g->node_count + 1) * sizeof *g->nodes);
    g->nodes[g->node_count++] = *added;
    launch_share(added->work.launch, 1);
}

static void add_object(graph *g, user_object *o)
{
    g->objects = resized(g->objects, (g->object_count + 1) * sizeof(user_object *));
    g->objects[g->object_count++] = o;
    o->graph_count++;
}

static void release(void *argument)
{
    graph *g = argument;
    if (--g->reference_count)
        return;
    for (size_t i = 0; i < g->object_count; i++) {
        g->objects[i]->graph_count--;
        settle(g->objects[i]);
    }
    free(g->objects);
    mark_release(g->last_launch);
    for (size_t i = 0; i < g->node_count; i++)
        launch_share(g->nodes[i].work.launch, -1);
    free(g->nodes);
    free(g);
}

void *graph_create(void)
{
    return table_add(&graphs, new_graph());
}

void graph_append(void *handle, const node *added)
{
    add_node(table_get(&graphs, handle), added);
}

int graph_destroy(void *handle)
{
    if (!handle)
        return INVALID_VALUE;
    release(table_take(&graphs, handle));
    return OK;
}

static graph *copy_of(const graph *source)
{
    graph *g = new_graph();
    for (size_t i = 0; i < source->node_count; i++)
        add_node(g, &source->nodes[i]);
    bool inherits = settings.version >= vendor.copies_inherit_since;
    for (size_t i = 0; inherits && i < source->object_count; i++)
        add_object(g, source->objects[i]);
    return g;
}

int graph_clone(void *handle, void **out)
{
    if (!handle || !out)
        return INVALID_VALUE;
    *out = table_add(&graphs, copy_of(table_get(&graphs, handle)));
    return OK;
}

int graph_instantiate(void *handle, void **out)
{
    if (!handle || !out)
        return INVALID_VALUE;
    graph *g = copy_of(table_get(&graphs, handle));
    nodes_schedule(g->nodes, g->node_count);
    *out = table_add(&executables, g);
    return OK;
}

int graph_launch(void *executable, void *stream_handle)
{
    stream *s;
    int code = executable ? stream_use(stream_handle, &s) : INVALID_VALUE;
    if (code)
        return code;
    if (s->capture)
        return capture_break(s->capture, CAPTURE_UNSUPPORTED);
    graph *g = table_get(&executables, executable);
    stream_order(s);
    /* An executable runs once at a time, whichever streams launch it. */
    if (g->last_launch)
        queue_wait(s->queue, g->last_launch);
    else
        nodes_check_races(g->nodes, g->node_count);
    for (size_t i = 0; i < g->node_count; i++) {
        const step *work = &g->nodes[i].work;
        if (!transfer_can_reach(work))
            misuse("the graph uses %zu bytes that have been freed or unmapped", work->bytes);
        queue_push(s->queue, work);
    }
    mark_release(g->last_launch);
    g->last_launch = queue_mark(s->queue);
    g->reference_count++;
    queue_push(s->queue, &(step){.kind = STEP_INTERNAL, .function = release, .argument = g});
    return OK;
}

int graph_destroy_executable(void *executable)
{
    if (!executable)
        return INVALID_VALUE;
    release(table_take(&executables, executable));
    return OK;
}

static bool is_count(unsigned count)
{
    return count > 0 && count <= INT_MAX;
}

int user_object_create(void (*destroy)(void *), void *argument, unsigned count, unsigned flags,
                       void **out)
{
    if (!out || !destroy || !is_count(count) || flags != NO_DESTRUCTOR_SYNC)
        return INVALID_VALUE;
    user_object *o = new_zeroed(sizeof *o);
    *o = (user_object){.destroy = destroy, .argument = argument, .caller_count = count};
    *out = o->handle = table_add(&user_objects, o);
    return OK;
}

static void give_up(user_object *o, unsigned count)
{
    if (count > o->caller_count)
        misuse("the caller owns %u references, not %u", o->caller_count, count);
    o->caller_count -= count;
    settle(o);
}

int user_object_release(void *object, unsigned count)
{
    if (!object || !is_count(count))
        return INVALID_VALUE;
    give_up(table_get(&user_objects, object), count);
    return OK;
}

int graph_retain_user_object(void *handle, void *object, unsigned count, unsigned flags)
{
    if (!handle || !object || !is_count(count) || flags > MOVE_REFERENCES)
        return INVALID_VALUE;
    user_object *o = table_get(&user_objects, object);
    add_object(table_get(&graphs, handle), o);
    if (flags == MOVE_REFERENCES)
        give_up(o, count);
    return OK;
}

void graphs_count(standin_usage *usage)
{
    usage->graphs += table_count(&graphs) + table_count(&executables);
    usage->user_objects += table_count(&user_objects);
}

static void empty(table *t, void (*dispose)(void *))
{
    for (size_t slot = 0; slot < t->slot_count; slot++)
        if (t->objects[slot])
            dispose(t->objects[slot]);
    table_clear(t);
}

void graphs_reset(void)
{
    empty(&graphs, release);
    empty(&executables, release);
    empty(&user_objects, free);
}
