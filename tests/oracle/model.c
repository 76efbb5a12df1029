#include "model.h"

static void salt_host_memory(model_memory *memory, unsigned salt)
{
    *memory = (model_memory){.is_host = true, .allocation = NONE, .window_bytes = WINDOW_BYTES};
    for (size_t i = 0; i < WINDOW_BYTES; i++)
        memory->values[i] = salted(salt, i);
}

void model_start(model *state)
{
    state->call_count = state->stream_count = state->event_count = state->touch_count = 0;
    state->order.count = 0;
    state->latest_sync = NONE;
    salt_host_memory(&state->memories[SCRATCH], 0);
    salt_host_memory(&state->memories[ORDINARY], 0);
    state->memory_count = 2;
}

/* A call comes after its stream's earlier calls, and after the host's syncs. */
static graph_node next_node(const model *state, int stream)
{
    if (stream == NONE)
        return (graph_node){HOST, {state->latest_sync, NONE, NONE}};
    return (graph_node){stream, {state->latest_sync, state->stream_nodes[stream], NONE}};
}

static bool reaches(const model *state, graph_node from, int only, int earlier_call)
{
    node_set before;
    graph_search(&state->order, from, only, &before);
    return before.has[state->call_nodes[earlier_call]];
}

bool model_is_after(const model *state, int stream, int earlier_call)
{
    return reaches(state, next_node(state, stream), NONE, earlier_call);
}

static int event_node(const model *state, int event)
{
    return state->call_nodes[state->event_calls[event]];
}

bool model_event_is_after(const model *state, int event, int earlier_call)
{
    return reaches(state, state->order.nodes[event_node(state, event)], NONE, earlier_call);
}

typedef struct race_query {
    const model *state;
    int stream;
    node_set before;
    verdict *out;
    int latest_ordered; /* the latest ordered conflict on another stream, or NONE */
} race_query;

static void must_follow(race_query *on, int earlier_call, int memory)
{
    verdict *out = on->out;
    bool is_other_stream = on->state->calls[earlier_call].stream != on->stream;
    out->needs_order |= is_other_stream;
    if (!on->before.has[on->state->call_nodes[earlier_call]]) {
        out->status = TONN_RACE;
        if (out->conflict_count < (int)COUNT(out->conflicts))
            out->conflicts[out->conflict_count++] = (conflict){earlier_call, memory};
    } else if (is_other_stream && earlier_call > on->latest_ordered) {
        on->latest_ordered = earlier_call;
    }
}

static void judge_span(race_query *on, const span *rows)
{
    const model *state = on->state;
    const model_memory *memory = &state->memories[rows->memory];
    if (!memory->is_host && rows->row_bytes > 0 && rows->row_count > 0)
        must_follow(on, memory->allocation, rows->memory);
    byte_set bytes = span_bytes(rows);
    for (int i = state->touch_count - 1; i >= 0; i--) {
        const touch *earlier = &state->touches[i];
        if (earlier->memory != rows->memory || !(earlier->writes || (rows->access & TONN_WRITES)) ||
            !bytes_overlap(&earlier->bytes, &bytes))
            continue;
        if (earlier->is_waived)
            on->out->needs_waiver |= !on->before.has[state->call_nodes[earlier->call]];
        else
            must_follow(on, earlier->call, rows->memory);
    }
}

static bool names_freed_buffer(const model *state, const call *next)
{
    for (size_t i = 0; i < next->span_count; i++)
        if (state->memories[next->spans[i].memory].is_freed)
            return true;
    return (next->kind == FREE || next->kind == BUFFER_USE) &&
           state->memories[next->subject].is_freed;
}

void model_judge(const model *state, const call *next, verdict *out)
{
    out->status = names_freed_buffer(state, next) ? TONN_STALE_HANDLE : TONN_OK;
    out->needs_order = out->needs_third_stream = out->needs_waiver = false;
    out->conflict_count = 0;
    if (out->status != TONN_OK || next->kind >= RACY_CALL_KIND_COUNT)
        return;
    graph_node node = next_node(state, next->stream);
    race_query on = {.state = state, .stream = next->stream, .out = out, .latest_ordered = NONE};
    graph_search(&state->order, node, NONE, &on.before);
    for (size_t i = 0; i < next->span_count; i++)
        judge_span(&on, &next->spans[i]);
    if (next->kind == BUFFER_USE)
        must_follow(&on, state->memories[next->subject].allocation, next->subject);
    if (next->kind == HOST_FREE || next->kind == HOST_FREE_ASYNC)
        judge_span(&on, &(span){next->subject, TONN_WRITES, 0, WINDOW_BYTES, 1, 0});
    if (out->status == TONN_OK && on.latest_ordered != NONE)
        out->needs_third_stream =
            !reaches(state, node, state->calls[on.latest_ordered].stream, on.latest_ordered);
}

static void sync_with(model *state, int first_node, int second_node)
{
    state->latest_sync =
        graph_add(&state->order, (graph_node){HOST, {state->latest_sync, first_node, second_node}});
}

static void apply_order(model *state, const call *made, int number)
{
    if (made->stream != NONE) {
        graph_node node = next_node(state, made->stream);
        if (made->kind == STREAM_WAIT)
            node.before[2] = state->stream_nodes[made->subject];
        if (made->kind == WAIT_EVENT)
            node.before[2] = event_node(state, made->subject);
        state->call_nodes[number] = graph_add(&state->order, node);
        state->stream_nodes[made->stream] = state->call_nodes[number];
    }
    if (made->kind == STREAM_SYNC || (made->kind == READ && made->spans[0].row_bytes > 0))
        sync_with(state, state->call_nodes[number], NONE);
    if (made->kind == EVENT_SYNC || (made->kind == EVENT_QUERY && made->done))
        sync_with(state, event_node(state, made->subject), NONE);
    if (made->kind == EVENT_ELAPSED)
        sync_with(state, event_node(state, made->subject), event_node(state, made->second));
}

/* A host function may free host memory or hand it to a thread, so earlier transfers' uses of that
 * memory no longer count. Their uses of buffers still do. */
static void waive_host_touches(model *state, int stream)
{
    node_set before;
    graph_search(&state->order, next_node(state, stream), NONE, &before);
    for (touch *each = state->touches; each < state->touches + state->touch_count; each++)
        each->is_waived |=
            state->memories[each->memory].is_host && before.has[state->call_nodes[each->call]];
}

static void apply_lifetimes(model *state, const call *made, int number)
{
    if (made->kind == DEVICE_STREAM || made->kind == STREAM_CREATE) {
        state->stream_devices[state->stream_count] = made->device;
        state->stream_nodes[state->stream_count++] = NONE;
    } else if (made->kind == EVENT_RECORD) {
        state->event_calls[state->event_count++] = number;
    } else if (made->kind == FREE || made->kind == HOST_FREE || made->kind == HOST_FREE_ASYNC) {
        state->memories[made->subject].is_freed = true;
    } else if (made->kind == HOST_ALLOC) {
        salt_host_memory(&state->memories[state->memory_count], made->salt);
        state->memories[state->memory_count++].device = made->device;
    } else if (made->kind == ALLOC || made->kind == ALLOC_WITH) {
        model_memory *memory = &state->memories[state->memory_count++];
        *memory =
            (model_memory){.device = state->stream_devices[made->stream],
                           .allocation = number,
                           .window_bytes = made->bytes < WINDOW_BYTES ? made->bytes : WINDOW_BYTES};
        for (size_t i = 0; i < WINDOW_BYTES; i++)
            memory->values[i] = UNKNOWN;
    }
}

static int16_t *values_of(model *state, const span *rows, size_t row)
{
    return state->memories[rows->memory].values + rows->offset + row * rows->pitch;
}

/* Mirrors the player's kernel: what it writes depends on the sum of all that it reads. */
static void apply_kernel(model *state, const call *made)
{
    const span *end = made->spans + made->span_count;
    unsigned salt = made->salt;
    bool is_known = true;
    for (const span *use = made->spans; use < end; use++) {
        for (size_t i = 0; (use->access & TONN_READS) && i < use->row_bytes; i++) {
            is_known &= values_of(state, use, 0)[i] != UNKNOWN;
            salt += (uint8_t)values_of(state, use, 0)[i];
        }
    }
    for (const span *use = made->spans; use < end; use++)
        for (size_t i = 0; (use->access & TONN_WRITES) && i < use->row_bytes; i++)
            values_of(state, use, 0)[i] = (int16_t)(is_known ? salted(salt, i) : UNKNOWN);
}

/* Accepted calls that conflict are ordered as they were made, so each may take effect at once. */
static void apply_values(model *state, const call *made)
{
    const span *target = &made->spans[0];
    const span *source = &made->spans[1];
    if (made->kind == SUBMIT) {
        if (made->salt != 0)
            apply_kernel(state, made);
    } else if (made->kind == FILL) {
        for (size_t i = 0; i < target->row_bytes; i++)
            values_of(state, target, 0)[i] = salted(made->salt, i % made->bytes);
    } else if (made->span_count == 2) {
        if (source->memory == SCRATCH)
            salt_host_memory(&state->memories[SCRATCH], made->salt);
        for (size_t row = 0; row < target->row_count; row++)
            for (size_t i = 0; i < target->row_bytes; i++)
                values_of(state, target, row)[i] = values_of(state, source, row)[i];
    }
}

void model_apply(model *state, const call *made)
{
    int number = state->call_count++;
    state->calls[number] = *made;
    if (made->status != TONN_OK)
        return;
    apply_lifetimes(state, made, number);
    apply_order(state, made, number);
    apply_values(state, made);
    if (made->kind == STREAM_CALL)
        waive_host_touches(state, made->stream);
    bool blocks = made->kind == WRITE || made->kind == READ;
    for (const span *rows = made->spans; rows < made->spans + made->span_count; rows++)
        if (!blocks || !state->memories[rows->memory].is_host)
            state->touches[state->touch_count++] = (touch){
                number, rows->memory, (rows->access & TONN_WRITES) != 0, false, span_bytes(rows)};
}
