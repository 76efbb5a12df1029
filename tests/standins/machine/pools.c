/* Each device's default memory pool. */
#include "standins/machine/pools.h"

#include <string.h>

#include "standins/machine/capture.h"
#include "standins/machine/memory.h"

/* The attributes that are 64 bits wide. */
enum {
    RELEASE_THRESHOLD = 4,
    RESERVED_NOW,
    RESERVED_PEAK,
    USED_NOW,
    USED_PEAK,
    ATTRIBUTE_END
};

/* A pool's handle is the address of its row. */
static uint64_t pools[MOST_DEVICES][ATTRIBUTE_END];

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static void shrink(uint64_t *pool, uint64_t keep_bytes)
{
    if (pool[RESERVED_NOW] > keep_bytes)
        pool[RESERVED_NOW] = larger(pool[USED_NOW], keep_bytes);
}

static int find_stream(void *handle, stream **out)
{
    int code = stream_use(handle, out);
    return !code && (*out)->capture ? capture_break((*out)->capture, NOT_SUPPORTED) : code;
}

int pool_alloc(void *stream_handle, size_t bytes, void **out)
{
    stream *s;
    int code = find_stream(stream_handle, &s);
    if (code)
        return code;
    int device = s->context->device;
    if (device != device_current())
        misuse("the stand-in's pool serves only streams of the current device");
    if (bytes > device_free_bytes(device))
        queue_drain_device(device); /* a real pool would reuse the frees that are queued */
    code = memory_alloc(BLOCK_POOLED, bytes, out);
    if (code)
        return code;
    uint64_t *pool = pools[device];
    pool[USED_NOW] += bytes;
    pool[USED_PEAK] = larger(pool[USED_PEAK], pool[USED_NOW]);
    pool[RESERVED_NOW] = larger(pool[RESERVED_NOW], pool[USED_NOW]);
    pool[RESERVED_PEAK] = larger(pool[RESERVED_PEAK], pool[RESERVED_NOW]);
    return OK;
}

static void free_in_order(void *address)
{
    block *b = memory_at(address);
    if (!b)
        misuse("%p is freed twice", address);
    memory_destroy(b);
}

int pool_free(void *stream_handle, void *address)
{
    stream *s;
    int code = find_stream(stream_handle, &s);
    if (code || !address)
        return code;
    const block *b = memory_at(address);
    if (!b || b->span.start != (uintptr_t)address ||
        (b->kind != BLOCK_POOLED && b->kind != BLOCK_DEVICE))
        return INVALID_VALUE;
    return stream_submit(
        s, &(step){.kind = STEP_INTERNAL, .function = free_in_order, .argument = address});
}

void pool_note_free(int device, size_t bytes)
{
    pools[device][USED_NOW] -= bytes;
    shrink(pools[device], pools[device][RELEASE_THRESHOLD]);
}

int pool_of_device(int device, void **out)
{
    if (!is_device(device))
        return INVALID_DEVICE;
    *out = pools[device];
    return OK;
}

static uint64_t *find_pool(const void *handle)
{
    for (int device = 0; device < settings.device_count; device++)
        if (handle == pools[device])
            return pools[device];
    misuse("%p is no pool", handle);
}

int pool_get(void *handle, int attribute, void *value)
{
    if (!value || attribute < RELEASE_THRESHOLD || attribute >= ATTRIBUTE_END)
        return INVALID_VALUE;
    memcpy(value, &find_pool(handle)[attribute], sizeof(uint64_t));
    return OK;
}

int pool_set(void *handle, int attribute, const void *value)
{
    uint64_t *pool = find_pool(handle), number;
    if (!value ||
        (attribute != RELEASE_THRESHOLD && attribute != RESERVED_PEAK && attribute != USED_PEAK))
        return INVALID_VALUE;
    memcpy(&number, value, sizeof number);
    if (attribute != RELEASE_THRESHOLD && number)
        return INVALID_VALUE;
    pool[attribute] = attribute == RELEASE_THRESHOLD ? number : pool[attribute - 1];
    return OK;
}

int pool_trim(void *handle, size_t keep_bytes)
{
    shrink(find_pool(handle), keep_bytes);
    return OK;
}

void pools_reset(void)
{
    memset(pools, 0, sizeof pools);
}
