#include "staging.h"

#include "batch.h"
#include "buffer.h"
#include "queue.h"
#include "util/compiler.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_STAGES = 4,
    MOST_HALF_BYTES = 1 << 20,
    LEAST_HALF_BYTES = 1 << 14,
    HALVES_IN_HEAP = 256, /* so that the stages leave a small heap to the application */
    TABLE_BYTES = 256
};

/* A place in a list of transfers. */
typedef struct {
    size_t index;
    uint64_t done_bytes;
} cursor;

/* The host copies to or from one half of a stage, while the device works on the other. */
typedef struct {
    tonn_vk_batch batch;
    uint64_t start;  /* in the stage's buffer */
    uint64_t value;  /* that the semaphore gets once its batch has run; 0 if it is idle */
    cursor contents; /* where the pieces in it begin */
} half;

typedef struct stage {
    struct stage *next;
    tonn_vk_buffer *buffer; /* the byte table, and then the halves */
    uint64_t half_bytes;
    half halves[2];
    VkSemaphore semaphore;
    uint64_t last_value;
    tonn_vk_hazards hazards;
} stage;

/* The device's lock guards `idle` and `count`. */
struct tonn_vk_stages {
    pthread_cond_t has_idle;
    stage *idle;
    size_t count;
    const tonn_vk_buffer *first;
};

static void destroy_stage(tonn_driver_device *device, stage *self)
{
    for (size_t i = 0; i < TONN_COUNT_OF(self->halves); i++)
        tonn_vk_batch_destroy(&device->api, &self->halves[i].batch);
    tonn_vk_semaphore_destroy(&device->api, self->semaphore);
    tonn_vk_buffer_destroy(device, self->buffer);
    free(self);
}

static tonn_status create_stage(tonn_driver_device *device, stage **out)
{
    const VkPhysicalDeviceMemoryProperties *memory = &device->properties->memory;
    uint32_t heap = memory->memoryTypes[device->properties->pinned_types.items[0]].heapIndex;
    stage *self = calloc(1, sizeof *self);
    if (!self)
        return tonn_vk_report(device->api.host, TONN_VK_NO_HOST_MEMORY);
    self->half_bytes = MOST_HALF_BYTES;
    while (self->half_bytes > LEAST_HALF_BYTES &&
           self->half_bytes > memory->memoryHeaps[heap].size / HALVES_IN_HEAP)
        self->half_bytes /= 2;
    tonn_vk_error error = tonn_vk_semaphore_create(&device->api, &self->semaphore);
    for (size_t i = 0; !error.result && i < TONN_COUNT_OF(self->halves); i++) {
        self->halves[i].start = TABLE_BYTES + i * self->half_bytes;
        error = tonn_vk_batch_create(device, &self->halves[i].batch);
    }
    tonn_status status = tonn_vk_report(device->api.host, error);
    if (status == TONN_OK)
        status = tonn_vk_buffer_create(device, TONN_VK_OWN, false,
                                       TABLE_BYTES + 2 * self->half_bytes, &self->buffer);
    if (status == TONN_OK)
        *out = self;
    else
        destroy_stage(device, self);
    return status;
}

tonn_status tonn_vk_staging_open(tonn_driver_device *device)
{
    struct tonn_vk_stages *stages = calloc(1, sizeof *stages);
    if (!stages)
        return tonn_vk_report(device->api.host, TONN_VK_NO_HOST_MEMORY);
    tonn_vk_condition_init(&stages->has_idle);
    device->stages = stages;
    tonn_status status = create_stage(device, &stages->idle);
    if (status != TONN_OK)
        return status;
    stages->count = 1;
    stages->first = stages->idle->buffer;
    for (unsigned i = 0; i < TABLE_BYTES; i++)
        ((unsigned char *)stages->first->address)[i] = (unsigned char)i;
    return TONN_OK;
}

void tonn_vk_staging_close(tonn_driver_device *device)
{
    struct tonn_vk_stages *stages = device->stages;
    if (!stages)
        return;
    for (stage *self; (self = stages->idle);) {
        stages->idle = self->next;
        destroy_stage(device, self);
    }
    pthread_cond_destroy(&stages->has_idle);
    free(stages);
}

tonn_vk_range tonn_vk_byte_table(const tonn_driver_device *device)
{
    const tonn_vk_buffer *buffer = device->stages->first;
    return (tonn_vk_range){buffer->handle, buffer->start, buffer->start + TABLE_BYTES};
}

/* A stage's user waits only for work that can run, so waiting for one cannot deadlock. */
static stage *take_stage(tonn_driver_device *device)
{
    struct tonn_vk_stages *stages = device->stages;
    stage *self = NULL;
    pthread_mutex_lock(&device->lock);
    if (!stages->idle && stages->count < MOST_STAGES) {
        stages->count++;
        pthread_mutex_unlock(&device->lock);
        if (create_stage(device, &self) == TONN_OK)
            return self;
        pthread_mutex_lock(&device->lock);
        stages->count--;
    }
    while (!(self = stages->idle))
        tonn_vk_wait(&stages->has_idle, &device->lock, 0);
    stages->idle = self->next;
    pthread_mutex_unlock(&device->lock);
    return self;
}

static void return_stage(tonn_driver_device *device, stage *self)
{
    pthread_mutex_lock(&device->lock);
    self->next = device->stages->idle;
    device->stages->idle = self;
    pthread_cond_signal(&device->stages->has_idle);
    pthread_mutex_unlock(&device->lock);
}

/* Goes through the pieces of transfers that fit in a half, from its `contents` on, and returns
 * where they end. It records their commands if there is a recorder, and else copies the host's side
 * of them. */
static cursor visit(const stage *self, const half *part, const tonn_vk_transfers *transfers,
                    const tonn_vk_recorder *recorder)
{
    cursor at = part->contents;
    for (uint64_t used = 0, bytes; used < self->half_bytes && at.index < transfers->count;
         used += bytes) {
        const tonn_vk_transfer *transfer = &transfers->items[at.index];
        uint64_t start = transfer->range.start + at.done_bytes;
        bytes = tonn_min(transfer->range.end - start, self->half_bytes - used);
        uint64_t staged_start = self->buffer->start + part->start + used;
        const tonn_vk_range far = {transfer->range.buffer, start, start + bytes},
                            near = {self->buffer->handle, staged_start, staged_start + bytes};
        char *host = transfer->host + at.done_bytes;
        char *staged = self->buffer->address + part->start + used;
        bool is_to_host = transfers->is_to_host;
        if (recorder)
            tonn_vk_record_copy(recorder, is_to_host ? near : far, is_to_host ? far : near);
        else
            memcpy(is_to_host ? host : staged, is_to_host ? staged : host, bytes);
        at = far.end == transfer->range.end ? (cursor){at.index + 1, 0}
                                            : (cursor){at.index, at.done_bytes + bytes};
    }
    return at;
}

/* Submits the next pieces, from `*at` on. */
static tonn_vk_error start_half(tonn_vk_api *api, tonn_vk_queue *queue, stage *self, half *part,
                                const tonn_vk_transfers *transfers, cursor *at)
{
    const tonn_vk_recorder recorder = {api, part->batch.commands, &self->hazards};
    part->contents = *at;
    if (!transfers->is_to_host)
        visit(self, part, transfers, NULL);
    tonn_vk_error error;
    unsigned try_count = 0;
    do {
        tonn_vk_hazards_clear(&self->hazards);
        if ((error = tonn_vk_batch_begin(api, &part->batch)).result)
            continue;
        TONN_VK_RUN(*at = visit(self, part, transfers, &recorder));
        error = tonn_vk_batch_end(api, &part->batch);
    } while (tonn_vk_should_retry(error, &try_count));
    if (!error.result)
        error = tonn_vk_queue_submit(api, queue, part->batch.commands, self->semaphore,
                                     self->last_value + 1);
    if (!error.result)
        part->value = ++self->last_value;
    return error;
}

static tonn_vk_error finish_half(tonn_vk_api *api, stage *self, half *part,
                                 const tonn_vk_transfers *transfers)
{
    if (!part->value)
        return TONN_VK_OK;
    tonn_vk_error error = tonn_vk_semaphore_await(api, self->semaphore, part->value);
    part->value = 0;
    if (!error.result && transfers->is_to_host)
        TONN_VK_RUN(visit(self, part, transfers, NULL));
    return error;
}

tonn_vk_error tonn_vk_staging_run(tonn_driver_device *device, tonn_vk_queue *queue,
                                  const tonn_vk_transfers *transfers)
{
    tonn_vk_api *api = &device->api;
    stage *self = take_stage(device);
    tonn_vk_error error = TONN_VK_OK;
    size_t turn = 0;
    for (cursor at = {0}; !error.result && at.index < transfers->count; turn++) {
        half *part = &self->halves[turn % 2];
        if (!(error = finish_half(api, self, part, transfers)).result)
            error = start_half(api, queue, self, part, transfers, &at);
    }
    for (size_t i = 0; i < 2; i++) {
        tonn_vk_error last = finish_half(api, self, &self->halves[(turn + i) % 2], transfers);
        error = error.result ? error : last;
    }
    return_stage(device, self);
    return error;
}
