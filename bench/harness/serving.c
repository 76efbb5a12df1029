/* The load rises and falls in waves. A request allocates scratch memory for its prompt, grows its
 * KV cache by a token at each step, and leaves a small result that outlives it. */
#include "serving.h"

#include <stdlib.h>
#include <string.h>

#include "draft.h"
#include "random.h"
#include "support.h"

enum {
    MOST_REQUESTS = 64,
    MOST_LAYERS = 4,
    REQUESTS_PER_WORKER = 4,
    KEPT_RESULTS = 1024,
    WAVE_STEPS = 2000,
    AHEAD_STEPS = 64,
    MOST_PROMPT_TOKENS = 2048,
    MOST_NEW_TOKENS = 512,
    MLP_BYTES_PER_TOKEN = 56 << 10
};

typedef enum work_kind {
    WORK_IDLE,
    WORK_SYNCED,
    WORK_NATIVE,
    WORK_AHEAD
} work_kind;

typedef struct server_size {
    size_t most_at_once;
    size_t request_count;
    size_t layer_count;      /* each with a cache of its own */
    uint64_t token_bytes;    /* in one layer's cache */
    uint64_t score_bytes;    /* for each pair of a prompt's tokens */
    uint64_t activation_max; /* bytes of a layer's scratch at each step; 0 for none */
} server_size;

static const char *const prefixes[] = {"serving:", "growing:"};
static const char *const layout_names[] = {"requests", "workers", NULL};
static const char *const size_names[] = {"small", "medium", "large", NULL};
static const char *const work_names[] = {"idle", "synced", "native", "ahead", NULL};
static const server_size sizes[] = {
    {8, 1500, 1, 32 << 10, 16, 0},
    {32, 2000, 1, 128 << 10, 64, 0},
    {MOST_REQUESTS, 1200, MOST_LAYERS, 80 << 10, 128, 4 << 20},
};

/* A block of zero bytes is an empty slot. */
typedef struct block {
    uint64_t bytes;
    uint32_t slot;
} block;

typedef struct request {
    bool is_active;
    size_t stream;
    uint64_t tokens;
    uint64_t last_tokens;
    block caches[MOST_LAYERS];
} request;

typedef struct server {
    server_size size;
    work_kind work;
    bool has_growing_buffers;
    size_t worker_count; /* 0 if each request has a stream */
    uint64_t random_state;
    draft script;
    request requests[MOST_REQUESTS];
    size_t started_count;
    size_t finished_count;
    block results[KEPT_RESULTS];
    bool is_busy[MOST_REQUESTS]; /* by stream */
    uint32_t spare_slots[KEPT_RESULTS + MOST_REQUESTS * MOST_LAYERS + 2];
    size_t spare_count;
} server;

static block allocate_as(server *self, step_kind kind, size_t stream, uint64_t bytes)
{
    uint32_t slot = self->spare_count ? self->spare_slots[--self->spare_count]
                                      : (uint32_t)self->script.made.slot_count;
    draft_add(&self->script, (step){bytes, slot, (uint16_t)stream, (uint16_t)kind});
    return (block){bytes, slot};
}

static block allocate(server *self, size_t stream, uint64_t bytes)
{
    return allocate_as(self, STEP_ALLOCATE, stream, bytes);
}

static void release(server *self, size_t stream, block held)
{
    if (!held.bytes)
        return;
    draft_add(&self->script, (step){held.bytes, held.slot, (uint16_t)stream, STEP_FREE});
    self->spare_slots[self->spare_count++] = held.slot;
}

static void create_stream(server *self, size_t stream)
{
    draft_add_on_stream(&self->script, STEP_CREATE_STREAM, stream);
    if (self->work == WORK_NATIVE)
        draft_add_on_stream(&self->script, STEP_TAKE_NATIVE, stream);
}

static void queue_work(server *self, size_t stream)
{
    if ((self->work == WORK_SYNCED || self->work == WORK_AHEAD) && !self->is_busy[stream]) {
        draft_add_on_stream(&self->script, STEP_QUEUE_WORK, stream);
        self->is_busy[stream] = true;
    }
}

static void prefill(server *self, size_t place)
{
    request *served = &self->requests[place];
    size_t stream = self->worker_count ? place % self->worker_count : place;
    uint64_t tokens = log_uniform(&self->random_state, 16, MOST_PROMPT_TOKENS);
    *served = (request){.is_active = true, .stream = stream, .tokens = tokens};
    served->last_tokens = tokens + log_uniform(&self->random_state, 8, MOST_NEW_TOKENS);
    self->started_count++;
    if (!self->worker_count)
        create_stream(self, stream);
    block hidden = allocate(self, stream, tokens * MLP_BYTES_PER_TOKEN);
    block scores = allocate(self, stream, tokens * tokens * self->size.score_bytes);
    for (size_t layer = 0; layer < self->size.layer_count; layer++)
        served->caches[layer] =
            allocate_as(self, self->has_growing_buffers ? STEP_ALLOCATE_GROWING : STEP_ALLOCATE,
                        stream, tokens * self->size.token_bytes);
    queue_work(self, stream);
    release(self, stream, scores);
    release(self, stream, hidden);
}

/* Without growing buffers, a cache grows as a concatenation does: into a new buffer, while the old
 * one is still live. */
static void grow_cache(server *self, size_t stream, block *cache, uint64_t bytes)
{
    block old = *cache;
    if (self->has_growing_buffers) {
        cache->bytes = bytes;
        draft_add(&self->script, (step){bytes, cache->slot, (uint16_t)stream, STEP_GROW});
    } else {
        *cache = allocate(self, stream, bytes);
    }
    queue_work(self, stream);
    if (!self->has_growing_buffers)
        release(self, stream, old);
}

static void decode(server *self, request *served)
{
    size_t stream = served->stream;
    served->tokens++;
    for (size_t layer = 0; layer < self->size.layer_count; layer++) {
        block activations = {0};
        if (self->size.activation_max)
            activations = allocate(
                self, stream, log_uniform(&self->random_state, 1024, self->size.activation_max));
        grow_cache(self, stream, &served->caches[layer], served->tokens * self->size.token_bytes);
        release(self, stream, activations);
    }
}

/* Frees the oldest result, usually on another stream than the one that allocated it. */
static void finish(server *self, request *served)
{
    size_t stream = served->stream;
    block *result = &self->results[self->finished_count++ % KEPT_RESULTS];
    release(self, stream, *result);
    *result = allocate(self, stream, log_uniform(&self->random_state, 256, 64 << 10));
    for (size_t layer = 0; layer < self->size.layer_count; layer++)
        release(self, stream, served->caches[layer]);
    served->is_active = false;
}

static void take_step(server *self, size_t number)
{
    double load = 0.5 - 0.5 * cos(2 * M_PI * (double)number / WAVE_STEPS);
    size_t open_places = 1 + (size_t)lround(load * (double)(self->size.most_at_once - 1));
    bool has_finished[MOST_REQUESTS] = {0}; /* by stream */
    for (size_t place = 0; place < self->size.most_at_once; place++) {
        request *served = &self->requests[place];
        if (served->is_active)
            decode(self, served);
        else if (place < open_places && self->started_count < self->size.request_count)
            prefill(self, place);
        if (served->is_active && served->tokens == served->last_tokens) {
            finish(self, served);
            has_finished[served->stream] = true;
        }
    }
    for (size_t stream = 0; stream < self->size.most_at_once; stream++) {
        if ((self->is_busy[stream] && (self->work != WORK_AHEAD || number % AHEAD_STEPS == 0)) ||
            (has_finished[stream] && self->work == WORK_NATIVE)) {
            draft_add_on_stream(&self->script, STEP_SYNC, stream);
            self->is_busy[stream] = false;
        }
        if (has_finished[stream] && !self->worker_count)
            draft_add_on_stream(&self->script, STEP_DESTROY_STREAM, stream);
    }
}

static void serve(server *self)
{
    size_t main_stream = MOST_REQUESTS;
    create_stream(self, main_stream);
    for (size_t stream = 0; stream < self->worker_count; stream++)
        create_stream(self, stream);
    draft_end_setup(&self->script);
    for (size_t number = 0; self->finished_count < self->size.request_count; number++)
        take_step(self, number);
    for (size_t i = 0; i < KEPT_RESULTS; i++)
        release(self, main_stream, self->results[i]);
    draft_add_on_stream(&self->script, STEP_SYNC, main_stream);
}

/* The index of the next field of the name among `choices`. */
static size_t read_choice(const char **rest, const char *const *choices)
{
    size_t length = strcspn(*rest, ":");
    for (size_t i = 0; choices[i]; i++)
        if (strlen(choices[i]) == length && strncmp(*rest, choices[i], length) == 0) {
            *rest += length + ((*rest)[length] == ':');
            return i;
        }
    die("\"%.*s\" has no place there in serving:LAYOUT:SIZE:WORK:SEED", (int)length, *rest);
}

bool is_serving(const char *name)
{
    return strstr(name, prefixes[0]) == name || strstr(name, prefixes[1]) == name;
}

script serving_script(const char *name)
{
    server *self = zeroed(1, sizeof *self);
    self->has_growing_buffers = strstr(name, prefixes[1]) == name;
    const char *rest = name + strlen(prefixes[self->has_growing_buffers]);
    bool has_workers = read_choice(&rest, layout_names);
    self->size = sizes[read_choice(&rest, size_names)];
    self->work = (work_kind)read_choice(&rest, work_names);
    self->worker_count = has_workers ? self->size.most_at_once / REQUESTS_PER_WORKER : 0;
    /* The emulator would put off for ever the work of a stream that is destroyed unsynced. */
    if (self->work == WORK_AHEAD && !has_workers)
        self->worker_count = self->size.most_at_once;
    char *end;
    self->random_state = strtoull(rest, &end, 10);
    if (end == rest || *end)
        die("%s does not end with a seed", name);
    serve(self);
    script made = draft_finish(&self->script, 1);
    if (self->has_growing_buffers)
        made.max_bytes = (MOST_PROMPT_TOKENS + MOST_NEW_TOKENS) * self->size.token_bytes;
    free(self);
    return made;
}
