/* The memory of an inference server, with no model and no option set. Each request has a stream of
 * its own and a KV cache that grows with every token, and leaves a small result that is kept.
 * To record a trace of it: TONNAGE_OPTIONS=record=serve.trace serve */
#include <stdio.h>
#include <stdlib.h>
#include <tonnage/tonnage.h>

enum {
    REQUEST_COUNT = 300,
    MOST_AT_ONCE = 16,
    CACHE_BYTES_PER_TOKEN = 128 << 10, /* as in Llama 3 8B */
    SCRATCH_BYTES_PER_TOKEN = 56 << 10,
    RESULT_BYTES_PER_TOKEN = 4
};

typedef struct request {
    tonn_stream *stream; /* NULL while this slot is unused */
    tonn_buffer cache;
    size_t tokens;
    size_t last_tokens;
} request;

static void must(tonn_status status)
{
    if (status != TONN_OK) {
        fprintf(stderr, "%s\n", tonn_last_error());
        exit(1);
    }
}

/* Returns a length from 8 to `most`. Most are short, and every run gets the same sequence. */
static size_t random_length(size_t most)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    double fraction = (double)(state >> 11) * 0x1p-53;
    return 8 + (size_t)((double)(most - 8) * fraction * fraction);
}

static void prefill(request *self, tonn_device *device)
{
    tonn_buffer scratch;
    self->tokens = random_length(2048);
    self->last_tokens = self->tokens + random_length(256);
    must(tonn_stream_create(device, &self->stream));
    must(tonn_alloc(self->stream, self->tokens * SCRATCH_BYTES_PER_TOKEN, &scratch));
    must(tonn_alloc(self->stream, self->tokens * CACHE_BYTES_PER_TOKEN, &self->cache));
    /* Here a model's kernels would read the prompt. The free need not wait for them. */
    must(tonn_free(self->stream, scratch));
}

static void decode(request *self)
{
    tonn_buffer grown;
    must(tonn_alloc(self->stream, ++self->tokens * CACHE_BYTES_PER_TOKEN, &grown));
    /* Here the kernels would copy the cache, and add a token to it. */
    must(tonn_free(self->stream, self->cache));
    self->cache = grown;
}

static tonn_buffer finish(request *self)
{
    tonn_buffer result;
    must(tonn_alloc(self->stream, self->tokens * RESULT_BYTES_PER_TOKEN, &result));
    must(tonn_free(self->stream, self->cache));
    must(tonn_stream_sync(self->stream));
    must(tonn_stream_destroy(self->stream));
    self->stream = NULL;
    return result;
}

int main(void)
{
    static request running[MOST_AT_ONCE];
    static tonn_buffer results[REQUEST_COUNT];
    tonn_context *context;
    must(tonn_open("fallback=emu", &context));
    tonn_device *device = tonn_device_at(context, 0);

    for (size_t started = 0, finished = 0; finished < REQUEST_COUNT;)
        for (request *each = running; each < running + MOST_AT_ONCE; each++) {
            if (each->stream && each->tokens == each->last_tokens) {
                results[finished++] = finish(each);
            } else if (each->stream) {
                decode(each);
            } else if (started < REQUEST_COUNT) {
                prefill(each, device);
                started++;
            }
        }

    tonn_stream *stream;
    must(tonn_device_stream(device, &stream));
    for (size_t i = 0; i < REQUEST_COUNT; i++)
        must(tonn_free(stream, results[i]));
    tonn_stats stats = {.struct_size = sizeof stats};
    must(tonn_device_stats(device, &stats));
    printf("%d requests, up to %d at once: %.0f MiB were live at the peak, and %.0f reserved.\n",
           REQUEST_COUNT, MOST_AT_ONCE, (double)stats.peak_live_bytes / (1 << 20),
           (double)stats.peak_reserved_bytes / (1 << 20));
    must(tonn_close(context));
    return 0;
}
