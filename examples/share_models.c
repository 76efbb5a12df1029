/* Three model servers share a device that holds two of them, with no daemon. Each offers its arena
 * after a request, and resumes it for the next. Whoever needs room has the longest idle paused. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <tonnage/tonnage.h>
#include <unistd.h>

enum {
    MODEL_COUNT = 3,
    LAYER_COUNT = 4,
    LAYER_WEIGHTS = 1 << 20, /* so a model has 16 MiB */
    TIMEOUT_MS = 60000
};

static uint32_t on_host[LAYER_WEIGHTS];

static void must(tonn_status status)
{
    if (status != TONN_OK) {
        fprintf(stderr, "%s\n", tonn_last_error());
        exit(1);
    }
}

static uint32_t weight(uint32_t model, uint32_t layer, uint32_t index)
{
    return ((model * LAYER_COUNT + layer) * LAYER_WEIGHTS + index) * 2654435761U;
}

static void load(tonn_stream *stream, uint32_t model, tonn_buffer *layers)
{
    for (uint32_t layer = 0; layer < LAYER_COUNT; layer++) {
        for (uint32_t i = 0; i < LAYER_WEIGHTS; i++)
            on_host[i] = weight(model, layer, i);
        must(tonn_alloc(stream, sizeof on_host, &layers[layer]));
        must(tonn_write(stream, layers[layer], 0, on_host, sizeof on_host));
    }
}

/* This stands in for the model's kernels. */
static size_t count_right_weights(tonn_stream *stream, uint32_t model, const tonn_buffer *layers)
{
    size_t count = 0;
    for (uint32_t layer = 0; layer < LAYER_COUNT; layer++) {
        must(tonn_read(stream, on_host, layers[layer], 0, sizeof on_host));
        for (uint32_t i = 0; i < LAYER_WEIGHTS; i++)
            count += on_host[i] == weight(model, layer, i);
    }
    return count;
}

static tonn_context *open_in_budget(const char *backend)
{
    char options[128];
    tonn_context *context;
    snprintf(options, sizeof options,
             "backend=%s; fallback=emu; budget.shared=models-%d; budget.shared_limit=40MiB",
             backend, (int)getppid());
    must(tonn_open(options, &context));
    return context;
}

/* A pause frees nothing on a device that shares the host's memory, so emulate a GPU instead. */
static tonn_context *open_gpu(void)
{
    tonn_context *context = open_in_budget("auto");
    tonn_device_info info = {.struct_size = sizeof info};
    must(tonn_device_describe(tonn_device_at(context, 0), &info));
    if (!info.unified_memory)
        return context;
    must(tonn_close(context));
    return open_in_budget("emu");
}

/* Sends a byte whenever it is ready, and takes a byte as a request, until the client hangs up. */
static void serve(uint32_t model, int client)
{
    tonn_context *context = open_gpu();
    tonn_stream *stream;
    tonn_arena *arena;
    tonn_buffer layers[LAYER_COUNT];
    tonn_device *device = tonn_device_at(context, 0);
    must(tonn_device_stream(device, &stream));
    must(tonn_arena_create(device, NULL, &arena));
    must(tonn_stream_set_arena(stream, arena));
    load(stream, model, layers);
    must(tonn_arena_offer(arena));

    for (char byte = 0; write(client, &byte, 1) == 1 && read(client, &byte, 1) == 1;) {
        tonn_arena_info before = {.struct_size = sizeof before};
        must(tonn_arena_describe(arena, &before));
        must(tonn_arena_resume(arena, TIMEOUT_MS));
        size_t right = count_right_weights(stream, model, layers);
        must(tonn_arena_offer(arena));

        printf("model %u %s: %zu of %d weights are right\n", model,
               before.state == TONN_ARENA_PAUSED ? "was asleep" : "was on the device", right,
               LAYER_COUNT * LAYER_WEIGHTS);
        fflush(stdout);
        if (right != (size_t)LAYER_COUNT * LAYER_WEIGHTS)
            exit(1);
    }

    for (uint32_t layer = 0; layer < LAYER_COUNT; layer++)
        must(tonn_free(stream, layers[layer]));
    must(tonn_arena_destroy(arena));
    must(tonn_close(context));
}

int main(void)
{
    char byte = 0;
    int servers[MODEL_COUNT];
    for (uint32_t model = 0; model < MODEL_COUNT; model++) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
            return 1;
        servers[model] = ends[0];
        if (fork() == 0) {
            for (uint32_t each = 0; each <= model; each++)
                close(servers[each]);
            serve(model, ends[1]);
            return 0;
        }
        close(ends[1]);
        if (read(servers[model], &byte, 1) != 1)
            return 1;
    }

    static const int requests[] = {0, 1, 2, 1, 0, 0, 2, 1};
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++)
        if (write(servers[requests[i]], &byte, 1) != 1 || read(servers[requests[i]], &byte, 1) != 1)
            return 1;

    int status = 0;
    for (uint32_t model = 0; model < MODEL_COUNT; model++)
        close(servers[model]);
    while (status == 0 && wait(&status) > 0)
        continue;
    return status != 0;
}
