#include "generator.h"

#include <stdio.h>

#include "stress/random.h"

enum {
    MOST_DEVICES = 3,
    MOST_STREAMS = 8,
    MOST_EVENTS = 6,
    MOST_PINNED = 2,
    MOST_BUFFERS = 5,
    MOST_REPAIRS = 8,
    LONG_PROGRAM_CALLS = MOST_CALLS - 400, /* leaves room for the last step and the final reads */
    KIB = 1024
};

/* The numbers of the objects that are alive. */
typedef struct number_list {
    size_t count;
    int numbers[MOST_STREAMS];
} number_list;

typedef struct generator {
    trial *run;
    const model *state;
    rng random;
    unsigned care_percent; /* how often waits are added to prevent a race */
    unsigned
        sync_percent; /* of those repairs; a sync orders so much that many would leave few races */
    size_t device_count;
    size_t most_streams;
    size_t most_buffers;
    size_t large_bytes; /* a quarter of a tight budget; 0 if the budget is not tight */
    bool reaches[MOST_DEVICES][MOST_DEVICES];
    bool is_default[MOST_CALLS];
    number_list streams, events, buffers, pinned;
    int latest_freed;
} generator;

static bool chance(generator *by, unsigned percent)
{
    return random_percent(&by->random, percent);
}

static size_t below(generator *by, size_t limit)
{
    return random_below(&by->random, limit);
}

static int pick(generator *by, const number_list *from)
{
    return from->count ? from->numbers[below(by, from->count)] : NONE;
}

static void list_add(number_list *list, int number)
{
    list->numbers[list->count++] = number;
}

static void list_remove(number_list *list, int number)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->numbers[i] == number)
            list->numbers[i] = list->numbers[--list->count];
}

static tonn_status make(generator *by, call_kind what, int stream, int subject)
{
    return trial_call(by->run, call_new(what, stream, subject));
}

static int device_of(const generator *by, int stream)
{
    return by->state->stream_devices[stream];
}

static int stream_on(generator *by, int device)
{
    number_list there = {0};
    for (size_t i = 0; i < by->streams.count; i++)
        if (device_of(by, by->streams.numbers[i]) == device)
            list_add(&there, by->streams.numbers[i]);
    return pick(by, &there);
}

/* Streams and events. */

static void add_stream(generator *by, int device, call_kind what)
{
    call next = call_new(what, by->state->stream_count, NONE);
    next.device = device;
    trial_call(by->run, next);
    by->is_default[next.stream] = what == DEVICE_STREAM;
    list_add(&by->streams, next.stream);
}

static void destroy_event(generator *by, int event)
{
    make(by, EVENT_DESTROY, NONE, event);
    list_remove(&by->events, event);
}

static int record(generator *by, int stream)
{
    if (by->events.count == MOST_EVENTS)
        destroy_event(by, pick(by, &by->events));
    int event = by->state->event_count;
    make(by, EVENT_RECORD, stream, event);
    list_add(&by->events, event);
    return event;
}

/* Each device keeps a stream, and the program at least two. */
static void replace_stream(generator *by)
{
    int stream = pick(by, &by->streams);
    int device = device_of(by, stream);
    if (by->streams.count < by->most_streams && chance(by, 50)) {
        add_stream(by, (int)below(by, by->device_count), STREAM_CREATE);
    } else if (!by->is_default[stream]) {
        if (chance(by, by->care_percent))
            record(by, stream);
        make(by, STREAM_DESTROY, stream, NONE);
        list_remove(&by->streams, stream);
        if (by->streams.count < 2 || stream_on(by, device) == NONE)
            add_stream(by, device, STREAM_CREATE);
    }
}

static int event_device(const generator *by, int event)
{
    return device_of(by, by->state->calls[by->state->event_calls[event]].stream);
}

static void sync_event(generator *by, int event)
{
    static const call_kind call_kinds[] = {EVENT_SYNC, EVENT_QUERY, EVENT_QUERY, EVENT_ELAPSED};
    call next = call_new(call_kinds[below(by, COUNT(call_kinds))], NONE, event);
    if (next.kind == EVENT_ELAPSED) {
        int other = pick(by, &by->events);
        if (event_device(by, other) != event_device(by, event))
            other = event;
        bool starts = chance(by, 50);
        next.subject = starts ? event : other;
        next.second = starts ? other : event;
    }
    trial_call(by->run, next);
}

/* Orders `stream`, or the host if that is NONE, after an earlier call, through any stream or event
 * that already follows the call. It may stop halfway, with a query that is not done or by ordering
 * only a third stream. */
static void repair(generator *by, int stream, int earlier_call)
{
    number_list streams = {0};
    number_list events = {0};
    for (size_t i = 0; i < by->streams.count; i++)
        if (model_is_after(by->state, by->streams.numbers[i], earlier_call))
            list_add(&streams, by->streams.numbers[i]);
    for (size_t i = 0; i < by->events.count; i++)
        if (model_event_is_after(by->state, by->events.numbers[i], earlier_call))
            list_add(&events, by->events.numbers[i]);
    int carrier = pick(by, &streams);
    int event = carrier == NONE || chance(by, 40) ? pick(by, &events) : NONE;
    if (carrier == NONE && event == NONE)
        return;
    if (event == NONE && chance(by, 25))
        event = record(by, carrier);
    if (chance(by, 30))
        stream = pick(by, &by->streams);
    if (stream != NONE && !chance(by, by->sync_percent))
        make(by, event == NONE ? STREAM_WAIT : WAIT_EVENT, stream, event == NONE ? carrier : event);
    else if (event == NONE)
        make(by, STREAM_SYNC, carrier, NONE);
    else
        sync_event(by, event);
}

/* Makes a call that may race. Even a racy one is mostly ordered after the allocations, since a race
 * with one would mask the rest. A race-free program omits calls that it cannot repair. */
static tonn_status attempt(generator *by, call next)
{
    bool is_careful = chance(by, by->care_percent);
    if (!is_careful && (next.kind == BUFFER_USE || chance(by, 25)))
        return trial_call(by->run, next);
    verdict judged;
    model_judge(by->state, &next, &judged);
    for (int i = 0; i < MOST_REPAIRS && judged.status == TONN_RACE; i++) {
        conflict earlier =
            judged.conflicts[is_careful ? below(by, (size_t)judged.conflict_count) : 0];
        if (!is_careful && !model_is_allocation(by->state, earlier))
            break;
        repair(by, next.stream, earlier.call);
        model_judge(by->state, &next, &judged);
    }
    bool gives_up = judged.status == TONN_RACE && by->care_percent == 100;
    return gives_up ? TONN_RACE : trial_call(by->run, next);
}

/* Memory. */

static void free_buffer(generator *by, int buffer)
{
    int device = by->state->memories[buffer].device;
    make(by, FREE, chance(by, 75) ? stream_on(by, device) : pick(by, &by->streams), buffer);
    list_remove(&by->buffers, buffer);
    by->latest_freed = buffer;
}

static call on_window(generator *by, call_kind what, int stream, int buffer)
{
    call next = call_new(what, stream, NONE);
    size_t bytes = by->state->memories[buffer].window_bytes;
    next.spans[next.span_count++] = (span){buffer, TONN_WRITES, 0, bytes, 1, 0};
    next.salt = (uint8_t)(1 + below(by, 255));
    return next;
}

static void add_buffer(generator *by)
{
    if (by->buffers.count == by->most_buffers)
        free_buffer(by, pick(by, &by->buffers));
    int buffer = by->state->memory_count;
    call next = call_new(chance(by, 70) ? ALLOC_WITH : ALLOC, pick(by, &by->streams), buffer);
    next.bytes = by->large_bytes ? by->large_bytes * (1 + below(by, 2)) : 16 + 16 * below(by, 20);
    next.dedicated = next.kind == ALLOC_WITH && !by->large_bytes && chance(by, 3);
    if (trial_call(by->run, next) != TONN_OK) {
        if (by->buffers.count > 0)
            free_buffer(by, pick(by, &by->buffers));
        return;
    }
    list_add(&by->buffers, buffer);
    if (chance(by, 60)) {
        call fill = on_window(by, FILL, next.stream, buffer);
        fill.bytes = 16;
        trial_call(by->run, fill);
    }
}

static void change_pinned(generator *by)
{
    bool adds = below(by, MOST_PINNED) >= by->pinned.count;
    call next = call_new(adds ? HOST_ALLOC : HOST_FREE, NONE,
                         adds ? by->state->memory_count : pick(by, &by->pinned));
    if (adds) {
        next.device = (int)below(by, by->device_count);
        next.salt = (uint8_t)below(by, 256);
        trial_call(by->run, next);
        list_add(&by->pinned, next.subject);
    } else {
        if (chance(by, 50))
            next = call_new(HOST_FREE_ASYNC, pick(by, &by->streams), next.subject);
        else
            next.device = by->state->memories[next.subject].device;
        if (attempt(by, next) == TONN_OK)
            list_remove(&by->pinned, next.subject);
    }
}

static int any_buffer(generator *by)
{
    return by->latest_freed != NONE && chance(by, 2) ? by->latest_freed : pick(by, &by->buffers);
}

/* Accesses. Their ends cluster at multiples of 16, give or take one, so that many just touch or
 * just overlap. */

static size_t near_a_mark(generator *by, size_t most)
{
    size_t mark = 16 * below(by, most / 16 + 1);
    size_t place = chance(by, 70) ? mark : mark + below(by, 3) - (mark > 0);
    return chance(by, 15) || place > most ? below(by, most + 1) : place;
}

static size_t any_length(generator *by, size_t most)
{
    size_t bytes = near_a_mark(by, chance(by, 50) ? most : most / 2);
    return bytes > 0 || chance(by, 10) ? bytes : 1;
}

static size_t window_of(const generator *by, int memory)
{
    return by->state->memories[memory].window_bytes;
}

static span place_rows(generator *by, int memory, unsigned access, size_t bytes, size_t count)
{
    size_t window = window_of(by, memory);
    size_t pitch = bytes;
    if (count > 1) {
        size_t widest = (window - bytes) / (count - 1);
        pitch = 2 * bytes <= widest && chance(by, 50) ? 2 * bytes
                                                      : bytes + below(by, widest - bytes + 1);
    }
    size_t room = window - bytes - (count > 1 ? (count - 1) * pitch : 0);
    return (span){memory, access, near_a_mark(by, room), bytes, count, pitch};
}

/* False if the call would read what it writes. */
static bool place_transfer(generator *by, call *next, int target, int source)
{
    size_t most = window_of(by, window_of(by, target) < window_of(by, source) ? target : source);
    size_t bytes = any_length(by, most);
    size_t count = 1;
    if (next->kind == COPY_2D) {
        bytes = chance(by, 2) ? 0 : random_size(&by->random, most / 4);
        count = chance(by, 2) ? 0 : 1 + below(by, most / (bytes + 1));
    }
    next->spans[0] = place_rows(by, target, TONN_WRITES, bytes, count);
    next->spans[1] = place_rows(by, source, TONN_READS, bytes, count);
    next->span_count = 2;
    byte_set written = span_bytes(&next->spans[0]);
    byte_set read = span_bytes(&next->spans[1]);
    return target != source || !bytes_overlap(&written, &read);
}

static void place_uses(generator *by, call *next, int buffer)
{
    static const unsigned accesses[] = {TONN_READS, TONN_READS, TONN_WRITES, TONN_WRITES,
                                        TONN_READS | TONN_WRITES};
    int device = device_of(by, next->stream);
    next->span_count = 0;
    for (size_t left = 1 + below(by, MOST_SPANS); left > 0; left--, buffer = any_buffer(by)) {
        if (!by->reaches[device][by->state->memories[buffer].device])
            continue;
        size_t window = window_of(by, buffer);
        span use =
            place_rows(by, buffer, accesses[below(by, COUNT(accesses))], any_length(by, window), 1);
        if (use.row_bytes == 0) /* the only way for a use to be empty */
            use.offset = window;
        next->spans[next->span_count++] = use;
    }
    if (!trial_is_emulated(by->run, device))
        next->salt = 0;
}

static void access_memory(generator *by, call_kind what)
{
    int buffer = any_buffer(by);
    call next = on_window(by, what, stream_on(by, by->state->memories[buffer].device), buffer);
    int other = by->pinned.count > 0 && chance(by, 65) ? pick(by, &by->pinned) : ORDINARY;
    if ((what == WRITE || what == READ) && chance(by, 50))
        other = SCRATCH;
    if (what == COPY || what == COPY_2D) {
        other = any_buffer(by);
        if (other == buffer)
            other = any_buffer(by);
    }
    if (what == BUFFER_USE) {
        next = call_new(what, next.stream, buffer);
    } else if (what == SUBMIT) {
        place_uses(by, &next, buffer);
    } else if (what == FILL) {
        next.bytes = (size_t)1 << below(by, 5);
        size_t bytes = any_length(by, window_of(by, buffer));
        next.spans[0] = place_rows(by, buffer, TONN_WRITES, bytes - bytes % next.bytes, 1);
        next.spans[0].offset -= next.spans[0].offset % next.bytes;
    } else {
        bool is_target = what == WRITE || what == WRITE_ASYNC || (what >= COPY && chance(by, 50));
        if (!place_transfer(by, &next, is_target ? buffer : other, is_target ? other : buffer))
            return;
    }
    attempt(by, next);
}

/* The program. */

static call_kind any_call_kind(generator *by)
{
    static const unsigned weights[CALL_KIND_COUNT] = {
        [WRITE] = 5,         [READ] = 4,        [WRITE_ASYNC] = 9, [READ_ASYNC] = 9,
        [FILL] = 8,          [COPY] = 9,        [COPY_2D] = 9,     [SUBMIT] = 12,
        [BUFFER_USE] = 3,    [HOST_ALLOC] = 8,  [ALLOC] = 10,      [FREE] = 3,
        [STREAM_CREATE] = 4, [STREAM_WAIT] = 5, [STREAM_SYNC] = 1, [EVENT_RECORD] = 4,
        [EVENT_DESTROY] = 1, [WAIT_EVENT] = 3,  [EVENT_SYNC] = 2,  [DEVICE_TRIM] = 1,
        [STREAM_CALL] = 2};
    size_t total = 0;
    for (size_t i = 0; i < COUNT(weights); i++)
        total += weights[i];
    size_t what = 0;
    for (size_t lot = below(by, total); lot >= weights[what]; what++)
        lot -= weights[what];
    return (call_kind)what;
}

static void step(generator *by)
{
    call_kind what = by->buffers.count == 0 ? ALLOC : any_call_kind(by);
    int stream = pick(by, &by->streams);
    int event = pick(by, &by->events);
    if (what <= BUFFER_USE) {
        access_memory(by, what);
    } else if (what == ALLOC) {
        add_buffer(by);
    } else if (what == FREE) {
        free_buffer(by, any_buffer(by));
    } else if (what == HOST_ALLOC) {
        change_pinned(by);
    } else if (what == STREAM_CREATE) {
        replace_stream(by);
    } else if (what == STREAM_SYNC || what == STREAM_CALL) {
        make(by, what, stream, NONE);
    } else if (what == STREAM_WAIT) {
        make(by, what, stream, pick(by, &by->streams));
    } else if (what == DEVICE_TRIM) {
        call next = call_new(what, NONE, NONE);
        next.device = device_of(by, stream);
        trial_call(by->run, next);
    } else if (what == EVENT_RECORD || event == NONE) {
        record(by, stream);
    } else if (what == WAIT_EVENT) {
        make(by, what, stream, event);
    } else if (what == EVENT_DESTROY) {
        destroy_event(by, event);
    } else {
        sync_event(by, event);
    }
}

/* Reads every buffer back, to catch a refused call that wrote anyway. */
static void finish(generator *by)
{
    for (size_t i = 0; i < by->buffers.count; i++) {
        int buffer = by->buffers.numbers[i];
        call next = on_window(by, READ, stream_on(by, by->state->memories[buffer].device), buffer);
        next.spans[1] = next.spans[0];
        next.spans[1].access = TONN_READS;
        next.spans[0].memory = SCRATCH;
        next.span_count = 2;
        attempt(by, next);
    }
}

static void choose_machine(generator *by, bool with_opencl)
{
    static const char *const pairs[] = {"", ";emu.topology=" SAMPLES "/no-access.txt",
                                        ";emu.topology=" SAMPLES "/one-way.txt"};
    bool remaps = chance(by, 50);
    bool delays = chance(by, 50); /* work stays pending, so the pool has more to wait for */
    size_t order_seed = below(by, 4);
    by->run->is_tight = chance(by, 40);
    by->device_count = with_opencl ? MOST_DEVICES : chance(by, 55) ? 1 : 2 + chance(by, 25);
    size_t budget_bytes = (size_t)KIB * (!by->run->is_tight ? 64 * KIB : remaps ? 2 * KIB : 128);
    by->large_bytes = by->run->is_tight ? budget_bytes / 4 : 0;
    const char *topology = by->device_count == 2 ? pairs[below(by, COUNT(pairs))] : "";
    snprintf(by->run->options, sizeof by->run->options,
             "environment=off;backend=%s;emu.devices=%zux64MiB;pool.remap=%s;budget=%zu;"
             "emu.hostile=%s;emu.seed=%zu%s",
             with_opencl ? "emu,opencl" : "emu", with_opencl ? 1 : by->device_count,
             remaps ? "auto" : "off", budget_bytes, delays ? "delay" : "off", order_seed, topology);
}

static void link_devices(generator *by, int from, int to)
{
    tonn_context *context = by->run->real.context;
    tonn_peer_info peer = {.struct_size = sizeof peer};
    tonn_peer_describe(tonn_device_at(context, (size_t)from), tonn_device_at(context, (size_t)to),
                       &peer);
    by->reaches[from][to] = from == to || (peer.can_access && chance(by, 30));
    if (from != to && by->reaches[from][to]) {
        call next = call_new(PEER_ENABLE, NONE, NONE);
        next.device = from;
        next.second = to;
        trial_call(by->run, next);
    }
}

void generator_run(trial *run, uint64_t seed, bool with_opencl)
{
    static const unsigned care_percents[] = {0, 0, 50, 80, 90, 100};
    static const unsigned sync_percents[] = {0, 0, 10, 40};
    generator by = {.run = run, .state = &run->expected, .random = {seed}, .latest_freed = NONE};
    by.care_percent = care_percents[below(&by, COUNT(care_percents))];
    by.sync_percent = sync_percents[below(&by, COUNT(sync_percents))];
    by.most_buffers = 2 + below(&by, MOST_BUFFERS - 1);
    run->seed = seed;
    choose_machine(&by, with_opencl);
    trial_open(run);

    int devices = (int)by.device_count;
    for (int pair = 0; pair < devices * devices; pair++)
        link_devices(&by, pair / devices, pair % devices);
    for (int device = 0; device < devices; device++)
        add_stream(&by, device, chance(&by, 40) ? DEVICE_STREAM : STREAM_CREATE);
    by.most_streams = by.device_count + 1 + below(&by, MOST_STREAMS - by.device_count);
    for (size_t left = 1 + below(&by, by.most_streams - by.device_count); left > 0; left--)
        add_stream(&by, (int)below(&by, by.device_count), STREAM_CREATE);

    /* A few programs are long, to exercise the state that the checker drops or reuses over time. */
    int calls = below(&by, 800) == 0 ? LONG_PROGRAM_CALLS : 20 + (int)below(&by, 40);
    add_buffer(&by);
    add_buffer(&by);
    while (run->expected.call_count < calls)
        step(&by);
    finish(&by);
    trial_close(run);
}
