#include "clock.h"

#include "buffer.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Each set is twice the last, since it costs one of the device's allocations. */
    FIRST_SET_COUNT = 256,
    MOST_SET_COUNT = 1 << 18
};

struct tonn_vk_timestamp {
    struct set *set;
    tonn_vk_timestamp *next_free;
    atomic_uint reference_count;
};

typedef struct set {
    struct set *next;
    tonn_driver_device *device;
    VkQueryPool queries;
    tonn_vk_buffer *ticks;
    uint32_t count;
    tonn_vk_timestamp items[];
} set;

/* `lock` guards the lists. */
struct tonn_vk_clock {
    pthread_mutex_t lock;
    set *sets;
    tonn_vk_timestamp *free;
};

static uint32_t valid_bits(const tonn_driver_device *device)
{
    return device->properties->families[device->family].timestampValidBits;
}

tonn_vk_error tonn_vk_clock_open(tonn_driver_device *device)
{
    if (!valid_bits(device))
        return TONN_VK_OK;
    if (!(device->clock = malloc(sizeof *device->clock)))
        return TONN_VK_NO_HOST_MEMORY;
    *device->clock = (struct tonn_vk_clock){.lock = PTHREAD_MUTEX_INITIALIZER};
    return TONN_VK_OK;
}

static void destroy_set(set *self)
{
    tonn_vk_api *api = &self->device->api;
    if (self->queries)
        TONN_VK_RUN(api->vkDestroyQueryPool(api->device, self->queries, NULL));
    tonn_vk_buffer_destroy(self->device, self->ticks);
    free(self);
}

void tonn_vk_clock_close(tonn_driver_device *device)
{
    struct tonn_vk_clock *clock = device->clock;
    if (!clock)
        return;
    for (set *self; (self = clock->sets);) {
        clock->sets = self->next;
        destroy_set(self);
    }
    pthread_mutex_destroy(&clock->lock);
    free(clock);
}

static tonn_status add_set(tonn_driver_device *device)
{
    tonn_vk_api *api = &device->api;
    struct tonn_vk_clock *clock = device->clock;
    uint32_t count = clock->sets
                         ? (uint32_t)tonn_min(2 * (uint64_t)clock->sets->count, MOST_SET_COUNT)
                         : FIRST_SET_COUNT;
    set *self = calloc(1, sizeof *self + count * sizeof *self->items);
    if (!self)
        return tonn_vk_report(api->host, TONN_VK_NO_HOST_MEMORY);
    self->device = device;
    const VkQueryPoolCreateInfo request = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                           .queryCount = count};
    VkQueryPool queries = VK_NULL_HANDLE;
    tonn_status status = tonn_vk_report(
        api->host, TONN_VK_CALL(api, vkCreateQueryPool, api->device, &request, NULL, &queries));
    if (status == TONN_OK) {
        self->queries = queries;
        status = tonn_vk_buffer_create(device, TONN_VK_OWN, false, count * sizeof(uint64_t),
                                       &self->ticks);
    }
    if (status != TONN_OK) {
        destroy_set(self);
        return status;
    }
    self->count = count;
    self->next = clock->sets;
    clock->sets = self;
    for (uint32_t i = count; i-- > 0;) {
        self->items[i].set = self;
        self->items[i].next_free = clock->free;
        clock->free = &self->items[i];
    }
    return TONN_OK;
}

tonn_status tonn_vk_timestamp_create(tonn_driver_device *device, tonn_vk_timestamp **out)
{
    struct tonn_vk_clock *clock = device->clock;
    pthread_mutex_lock(&clock->lock);
    tonn_status status = clock->free ? TONN_OK : add_set(device);
    if (clock->free) {
        *out = clock->free;
        clock->free = (*out)->next_free;
        (*out)->reference_count = 1;
    }
    pthread_mutex_unlock(&clock->lock);
    return status;
}

static uint32_t index_of(const tonn_vk_timestamp *timestamp)
{
    return (uint32_t)(timestamp - timestamp->set->items);
}

void tonn_vk_timestamp_record(tonn_vk_timestamp *timestamp, VkCommandBuffer commands)
{
    const set *self = timestamp->set;
    const tonn_vk_api *api = &self->device->api;
    uint32_t index = index_of(timestamp);
    timestamp->reference_count++;
    api->vkCmdResetQueryPool(commands, self->queries, index, 1);
    api->vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, self->queries, index);
    api->vkCmdCopyQueryPoolResults(commands, self->queries, index, 1, self->ticks->handle,
                                   self->ticks->start + index * sizeof(uint64_t), sizeof(uint64_t),
                                   VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
}

void tonn_vk_timestamp_release(tonn_vk_timestamp *timestamp)
{
    if (!timestamp || --timestamp->reference_count)
        return;
    struct tonn_vk_clock *clock = timestamp->set->device->clock;
    pthread_mutex_lock(&clock->lock);
    timestamp->next_free = clock->free;
    clock->free = timestamp;
    pthread_mutex_unlock(&clock->lock);
}

static uint64_t ticks_of(const tonn_vk_timestamp *timestamp)
{
    uint64_t ticks;
    memcpy(&ticks, timestamp->set->ticks->address + index_of(timestamp) * sizeof ticks,
           sizeof ticks);
    return ticks;
}

/* The counter may have as few as 36 bits, and wraps. The shorter way round is taken. */
double tonn_vk_timestamp_elapsed_ms(const tonn_vk_timestamp *start, const tonn_vk_timestamp *end)
{
    const tonn_driver_device *device = start->set->device;
    uint64_t mask = UINT64_MAX >> (64 - tonn_min(valid_bits(device), 64));
    uint64_t forward = (ticks_of(end) - ticks_of(start)) & mask, back = -forward & mask;
    double ticks = forward <= back ? (double)forward : -(double)back;
    return ticks * device->properties->limits.timestampPeriod / 1e6;
}
