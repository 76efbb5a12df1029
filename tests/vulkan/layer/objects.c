/* The table of live objects, and the calls that only create or destroy one. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "state.h"

enum {
    BUCKETS = 509
};

pthread_mutex_t layer_lock = PTHREAD_MUTEX_INITIALIZER;
layer_counts counts;
static object *buckets[BUCKETS];
static _Atomic bool is_tolerant;
static _Atomic uint64_t violation_count;

void violation(const char *format, ...)
{
    violation_count++;
    if (is_tolerant)
        return;
    va_list arguments;
    va_start(arguments, format);
    fputs("Vulkan violation: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void layer_tolerate_violations(bool tolerates)
{
    is_tolerant = tolerates;
}

layer_counts layer_count(void)
{
    pthread_mutex_lock(&layer_lock);
    layer_counts now = counts;
    pthread_mutex_unlock(&layer_lock);
    now.violations = violation_count;
    return now;
}

void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes ? bytes : 1);
    if (!memory)
        abort();
    return memory;
}

void *find_in_chain(const void *chain, VkStructureType type)
{
    VkBaseOutStructure *item;
    memcpy(&item, &chain, sizeof chain); /* as strchr does, it serves both kinds of chain */
    while (item && item->sType != type)
        item = item->pNext;
    return item;
}

static object **link_to(const void *handle)
{
    object **link = &buckets[(uintptr_t)handle % BUCKETS];
    while (*link && (*link)->handle != handle)
        link = &(*link)->chain;
    return link;
}

object *object_find(const void *handle)
{
    return *link_to(handle);
}

object *object_of(const void *handle)
{
    pthread_mutex_lock(&layer_lock);
    object *found = object_find(handle);
    pthread_mutex_unlock(&layer_lock);
    if (!found) {
        violation("the object %p does not exist", handle);
        abort();
    }
    return found;
}

object *object_add(const char *kind, void *handle, const void *owner)
{
    object *added = allocate(sizeof *added);
    added->handle = handle;
    added->kind = kind;
    added->owner = object_find(owner);
    counts.objects++;
    return *link_to(handle) = added;
}

void objects_visit(const char *kind, void (*visit)(object *found, void *argument), void *argument)
{
    for (size_t i = 0; i < BUCKETS; i++)
        for (object *found = buckets[i]; found; found = found->chain)
            if (!kind || strcmp(found->kind, kind) == 0)
                visit(found, argument);
}

static void report_leak(object *found, void *owner)
{
    if (found->owner != owner)
        return;
    violation("a %s outlives its %s", found->kind, found->owner->kind);
    found->owner = NULL;
}

void object_remove(const void *handle)
{
    object **link = link_to(handle), *removed = *link;
    if (!removed) {
        if (handle)
            violation("the object %p is destroyed twice", handle);
        return;
    }
    if (strcmp(removed->kind, "Instance") == 0 || strcmp(removed->kind, "Device") == 0)
        objects_visit(NULL, report_leak, removed);
    *link = removed->chain;
    counts.objects--;
    free(removed);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of names */

#define CREATE(Kind, adjust, note)                                                                 \
    VkResult layer_Create##Kind(VkDevice device, const Vk##Kind##CreateInfo *asked,                \
                                const VkAllocationCallbacks *allocator, Vk##Kind *out)             \
    {                                                                                              \
        FAIL_IF_DUE();                                                                             \
        Vk##Kind##CreateInfo info = *asked;                                                        \
        VkResult result = adjust;                                                                  \
        if (result == VK_SUCCESS)                                                                  \
            result = next.Create##Kind(device, &info, allocator, out);                             \
        if (result != VK_SUCCESS)                                                                  \
            return result;                                                                         \
        pthread_mutex_lock(&layer_lock);                                                           \
        object *added = object_add(#Kind, *out, device);                                           \
        note;                                                                                      \
        pthread_mutex_unlock(&layer_lock);                                                         \
        return VK_SUCCESS;                                                                         \
    }                                                                                              \
    void layer_Destroy##Kind(VkDevice device, Vk##Kind handle,                                     \
                             const VkAllocationCallbacks *allocator)                               \
    {                                                                                              \
        pthread_mutex_lock(&layer_lock);                                                           \
        object_remove(handle);                                                                     \
        pthread_mutex_unlock(&layer_lock);                                                         \
        next.Destroy##Kind(device, handle, allocator);                                             \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

static VkResult adjust_buffer(VkBufferCreateInfo *info)
{
    if (info->size > profile.largest_bytes) {
        violation("a buffer of %zu bytes is above maxBufferSize", (size_t)info->size);
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    if (info->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT)
        info->size = (info->size + SPARSE_PAGE_BYTES - 1) / SPARSE_PAGE_BYTES * SPARSE_PAGE_BYTES;
    pthread_mutex_lock(&layer_lock);
    counts.exclusive_buffers += info->sharingMode == VK_SHARING_MODE_EXCLUSIVE;
    pthread_mutex_unlock(&layer_lock);
    info->sharingMode = VK_SHARING_MODE_EXCLUSIVE;
    return VK_SUCCESS;
}

static VkResult adjust_pool(VkDevice device, VkCommandPoolCreateInfo *info)
{
    uint32_t family = info->queueFamilyIndex;
    if (family >= profile.family_count || !object_of(device)->device.queues[family][0])
        violation("a command pool is for the family %u, which the device does not use", family);
    info->queueFamilyIndex = 0;
    return VK_SUCCESS;
}

static void note_semaphore(object *added, const VkSemaphoreCreateInfo *info)
{
    const VkSemaphoreTypeCreateInfo *type =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    added->semaphore.is_timeline = type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
    added->semaphore.promised = type ? type->initialValue : 0;
}

CREATE(Buffer, adjust_buffer(&info),
       added->buffer.is_sparse = info.flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT)
CREATE(CommandPool, adjust_pool(device, &info), (void)added)
CREATE(Semaphore, VK_SUCCESS, note_semaphore(added, &info))
CREATE(Fence, VK_SUCCESS, (void)added)
CREATE(QueryPool, VK_SUCCESS, (void)added)
