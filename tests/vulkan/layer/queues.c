/* Independent queues, over the driver's one. A batch goes to the driver only when the signals that
 * it waits for have gone before it, so the driver's queue never stalls. Until then it holds up the
 * later batches of its own queue. */
#include <stdlib.h>
#include <string.h>

#include "state.h"

typedef struct semaphores {
    uint32_t count;
    VkSemaphore *handles;
    uint64_t *values;
} semaphores;

typedef struct batch {
    struct batch *later;
    semaphores waits, signals;
    uint32_t command_count, bind_count;
    VkCommandBuffer *commands;
    VkSparseBufferMemoryBindInfo *binds;
    VkFence fence;
} batch;

typedef struct queue {
    void *loader_data; /* first, as in every dispatchable object */
    object *device;
    uint32_t family;
    bool has_had_work;
    batch *first, **end;
} queue;

static void *copy_of(const void *items, size_t bytes)
{
    void *copy = allocate(bytes);
    return items ? memcpy(copy, items, bytes) : copy;
}

static semaphores copy_semaphores(uint32_t count, const VkSemaphore *handles,
                                  const uint64_t *values)
{
    return (semaphores){count, copy_of(handles, count * sizeof(VkSemaphore)),
                        copy_of(values, count * sizeof *values)};
}

static void drop_first(queue *from)
{
    batch *dropped = from->first;
    from->first = dropped->later;
    if (!from->first)
        from->end = &from->first;
    for (uint32_t i = 0; i < dropped->bind_count; i++) {
        void *ranges;
        memcpy(&ranges, &dropped->binds[i].pBinds, sizeof ranges);
        free(ranges);
    }
    free(dropped->waits.handles);
    free(dropped->waits.values);
    free(dropped->signals.handles);
    free(dropped->signals.values);
    free(dropped->commands);
    free(dropped->binds);
    free(dropped);
}

static object *semaphore_at(const semaphores *list, uint32_t index)
{
    object *found = object_find(list->handles[index]);
    if (!found) {
        violation("a semaphore was destroyed while a batch needed it");
        abort();
    }
    return found;
}

static bool can_run(const batch *work)
{
    for (uint32_t i = 0; i < work->waits.count; i++) {
        const object *wait = semaphore_at(&work->waits, i);
        if (wait->semaphore.promised < (wait->semaphore.is_timeline ? work->waits.values[i] : 1))
            return false;
    }
    return true;
}

static void promise(object *semaphore, uint64_t value)
{
    if (semaphore->semaphore.is_timeline && value <= semaphore->semaphore.promised)
        violation("a timeline semaphore goes from %zu to %zu",
                  (size_t)semaphore->semaphore.promised, (size_t)value);
    semaphore->semaphore.promised = semaphore->semaphore.is_timeline ? value : 1;
}

static void run(VkQueue real, const batch *work)
{
    const semaphores *waits = &work->waits, *signals = &work->signals;
    VkPipelineStageFlags *stages = allocate(waits->count * sizeof *stages);
    for (uint32_t i = 0; i < waits->count; i++) {
        stages[i] = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
        if (!semaphore_at(waits, i)->semaphore.is_timeline)
            semaphore_at(waits, i)->semaphore.promised = 0;
    }
    for (uint32_t i = 0; i < signals->count; i++)
        promise(semaphore_at(signals, i), signals->values[i]);

    VkTimelineSemaphoreSubmitInfo values = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                            NULL,
                                            waits->count,
                                            waits->values,
                                            signals->count,
                                            signals->values};
    VkSubmitInfo submit = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO, &values,        waits->count,   waits->handles,  stages,
        work->command_count,           work->commands, signals->count, signals->handles};
    VkBindSparseInfo bind = {VK_STRUCTURE_TYPE_BIND_SPARSE_INFO,
                             &values,
                             waits->count,
                             waits->handles,
                             work->bind_count,
                             work->binds,
                             0,
                             NULL,
                             0,
                             NULL,
                             signals->count,
                             signals->handles};
    VkResult result = work->bind_count ? next.QueueBindSparse(real, 1, &bind, work->fence)
                                       : next.QueueSubmit(real, 1, &submit, work->fence);
    if (result != VK_SUCCESS)
        violation("the driver refused a batch, with %d", result);
    free(stages);
}

static queue *queue_at(const object *device, size_t index)
{
    return device->device.queues[index / MOST_QUEUES][index % MOST_QUEUES];
}

void queues_advance(object *device)
{
    for (size_t i = 0; i < ALL_QUEUES; i++) {
        queue *one = queue_at(device, i);
        if (one && one->first && can_run(one->first)) {
            run(device->device.real_queue, one->first);
            drop_first(one);
            i = SIZE_MAX; /* its signals may release any queue */
        }
    }
}

void queues_lose(object *device, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < ALL_QUEUES; i++)
        while (queue_at(device, i) && queue_at(device, i)->first)
            drop_first(queue_at(device, i));
    /* The application may now destroy whatever the driver still uses. */
    next.QueueWaitIdle(device->device.real_queue);
    device->device.is_lost = true;
}

void queues_create(object *device, const VkDeviceCreateInfo *info)
{
    VkDevice handle = device->handle;
    next.GetDeviceQueue(handle, 0, 0, &device->device.real_queue);
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        uint32_t family = info->pQueueCreateInfos[i].queueFamilyIndex;
        uint32_t count = info->pQueueCreateInfos[i].queueCount;
        if (family >= profile.family_count || count > profile.queue_count) {
            violation("the family %u does not have %u queues", family, count);
            continue;
        }
        for (uint32_t k = 0; k < count; k++) {
            queue *added = device->device.queues[family][k] = allocate(sizeof *added);
            *added = (queue){*(void **)handle, device, family, .end = &added->first};
        }
    }
}

void queues_destroy(object *device)
{
    for (size_t i = 0; i < ALL_QUEUES; i++) {
        queue *one = queue_at(device, i);
        if (one && one->first)
            violation("a device is destroyed while a batch still waits");
        while (one && one->first)
            drop_first(one);
        counts.busy_queues -= one && one->has_had_work;
        free(one);
    }
}

void layer_GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *out)
{
    bool is_in_range = family < MOST_FAMILIES && index < MOST_QUEUES;
    *out = is_in_range ? (VkQueue)object_of(device)->device.queues[family][index] : NULL;
    if (!*out)
        violation("the device has no queue %u in the family %u", index, family);
}

void layer_GetDeviceQueue2(VkDevice device, const VkDeviceQueueInfo2 *info, VkQueue *out)
{
    layer_GetDeviceQueue(device, info->queueFamilyIndex, info->queueIndex, out);
}

static batch *append(queue *to)
{
    batch *added = *to->end = allocate(sizeof *added);
    to->end = &added->later;
    return added;
}

/* Takes the lock, unless the device is lost. */
static bool begin(queue *to)
{
    pthread_mutex_lock(&layer_lock);
    if (!to->device->device.is_lost)
        return true;
    pthread_mutex_unlock(&layer_lock);
    return false;
}

static VkResult finish(queue *to, VkFence fence)
{
    if (fence)
        append(to)->fence = fence;
    queues_advance(to->device);
    pthread_mutex_unlock(&layer_lock);
    return VK_SUCCESS;
}

static void take_commands(queue *to, batch *work, uint32_t count, const VkCommandBuffer *commands)
{
    work->command_count = count;
    work->commands = copy_of(commands, count * sizeof(VkCommandBuffer));
    counts.busy_queues += count && !to->has_had_work;
    to->has_had_work |= count > 0;
}

/* For VkSubmitInfo and VkBindSparseInfo, which name these members alike. */
#define TAKE_SEMAPHORES(work, info)                                                                \
    take_semaphores(work, (info)->pNext, (info)->waitSemaphoreCount, (info)->pWaitSemaphores,      \
                    (info)->signalSemaphoreCount, (info)->pSignalSemaphores)

static void take_semaphores(batch *work, const void *chain, uint32_t wait_count,
                            const VkSemaphore *waits, uint32_t signal_count,
                            const VkSemaphore *signals)
{
    const VkTimelineSemaphoreSubmitInfo *values =
        find_in_chain(chain, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    work->waits = copy_semaphores(
        wait_count, waits,
        values && values->waitSemaphoreValueCount ? values->pWaitSemaphoreValues : NULL);
    work->signals = copy_semaphores(
        signal_count, signals,
        values && values->signalSemaphoreValueCount ? values->pSignalSemaphoreValues : NULL);
}

VkResult layer_QueueSubmit(VkQueue handle, uint32_t count, const VkSubmitInfo *infos, VkFence fence)
{
    FAIL_IF_DUE();
    queue *to = (queue *)handle;
    if (!begin(to))
        return VK_ERROR_DEVICE_LOST;
    for (const VkSubmitInfo *info = infos; info < infos + count; info++) {
        batch *work = append(to);
        TAKE_SEMAPHORES(work, info);
        take_commands(to, work, info->commandBufferCount, info->pCommandBuffers);
    }
    return finish(to, fence);
}

static semaphores copy_semaphore_infos(uint32_t count, const VkSemaphoreSubmitInfo *infos)
{
    semaphores copy = copy_semaphores(count, NULL, NULL);
    for (uint32_t i = 0; i < count; i++) {
        copy.handles[i] = infos[i].semaphore;
        copy.values[i] = infos[i].value;
    }
    return copy;
}

VkResult layer_QueueSubmit2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *infos,
                            VkFence fence)
{
    FAIL_IF_DUE();
    queue *to = (queue *)handle;
    if (!begin(to))
        return VK_ERROR_DEVICE_LOST;
    for (const VkSubmitInfo2 *info = infos; info < infos + count; info++) {
        batch *work = append(to);
        work->waits = copy_semaphore_infos(info->waitSemaphoreInfoCount, info->pWaitSemaphoreInfos);
        work->signals =
            copy_semaphore_infos(info->signalSemaphoreInfoCount, info->pSignalSemaphoreInfos);
        take_commands(to, work, info->commandBufferInfoCount, NULL);
        for (uint32_t i = 0; i < work->command_count; i++)
            work->commands[i] = info->pCommandBufferInfos[i].commandBuffer;
    }
    return finish(to, fence);
}

static void take_binds(batch *work, const VkBindSparseInfo *info)
{
    work->bind_count = info->bufferBindCount;
    work->binds = copy_of(info->pBufferBinds, work->bind_count * sizeof *work->binds);
    for (VkSparseBufferMemoryBindInfo *bind = work->binds; bind < work->binds + work->bind_count;
         bind++) {
        bind->pBinds = copy_of(bind->pBinds, bind->bindCount * sizeof *bind->pBinds);
        for (const VkSparseMemoryBind *range = bind->pBinds; range < bind->pBinds + bind->bindCount;
             range++)
            if ((range->resourceOffset | range->memoryOffset | range->size) % SPARSE_PAGE_BYTES)
                violation("a sparse bind does not consist of whole pages");
    }
}

VkResult layer_QueueBindSparse(VkQueue handle, uint32_t count, const VkBindSparseInfo *infos,
                               VkFence fence)
{
    FAIL_IF_DUE();
    queue *to = (queue *)handle;
    if (!(family_flags(to->family) & VK_QUEUE_SPARSE_BINDING_BIT))
        violation("the family %u cannot bind sparse memory", to->family);
    if (!begin(to))
        return VK_ERROR_DEVICE_LOST;
    for (const VkBindSparseInfo *info = infos; info < infos + count; info++) {
        batch *work = append(to);
        TAKE_SEMAPHORES(work, info);
        take_binds(work, info);
    }
    return finish(to, fence);
}

VkResult layer_SignalSemaphore(VkDevice device, const VkSemaphoreSignalInfo *info)
{
    FAIL_IF_DUE();
    pthread_mutex_lock(&layer_lock);
    VkResult result = next.SignalSemaphore(device, info);
    object *semaphore = object_find(info->semaphore);
    if (semaphore->semaphore.promised < info->value)
        semaphore->semaphore.promised = info->value;
    queues_advance(semaphore->owner);
    pthread_mutex_unlock(&layer_lock);
    return result;
}

static VkResult drain(queue *one)
{
    VkDevice device = one->device->handle;
    VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence;
    if (next.CreateFence(device, &info, NULL, &fence) != VK_SUCCESS)
        abort();
    if (begin(one))
        finish(one, fence);
    while (!one->device->device.is_lost &&
           next.WaitForFences(device, 1, &fence, VK_TRUE, SLICE_NS) == VK_TIMEOUT)
        continue;
    next.DestroyFence(device, fence, NULL);
    return one->device->device.is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

VkResult layer_QueueWaitIdle(VkQueue handle)
{
    FAIL_IF_DUE();
    return drain((queue *)handle);
}

VkResult layer_DeviceWaitIdle(VkDevice handle)
{
    FAIL_IF_DUE();
    const object *device = object_of(handle);
    VkResult result = VK_SUCCESS;
    for (size_t i = 0; result == VK_SUCCESS && i < ALL_QUEUES; i++)
        if (queue_at(device, i))
            result = drain(queue_at(device, i));
    return result;
}
