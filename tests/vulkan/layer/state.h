/* What the layer's files share. Only lavapipe lies below the layer, so one table of its functions
 * serves every instance and device. */
#ifndef TEST_VULKAN_STATE_H
#define TEST_VULKAN_STATE_H

#include <pthread.h>

#include "layer.h"

#define INSTANCE_FUNCTIONS(X)                                                                      \
    X(DestroyInstance)                                                                             \
    X(EnumeratePhysicalDevices)                                                                    \
    X(EnumerateDeviceExtensionProperties)                                                          \
    X(GetPhysicalDeviceProperties)                                                                 \
    X(GetPhysicalDeviceProperties2)                                                                \
    X(GetPhysicalDeviceMemoryProperties)                                                           \
    X(GetPhysicalDeviceMemoryProperties2)                                                          \
    X(GetPhysicalDeviceQueueFamilyProperties)                                                      \
    X(GetPhysicalDeviceQueueFamilyProperties2)

#define DEVICE_FUNCTIONS(X)                                                                        \
    X(DestroyDevice)                                                                               \
    X(GetDeviceQueue)                                                                              \
    X(GetDeviceQueue2)                                                                             \
    X(QueueSubmit)                                                                                 \
    X(QueueSubmit2)                                                                                \
    X(QueueBindSparse)                                                                             \
    X(QueueWaitIdle)                                                                               \
    X(DeviceWaitIdle)                                                                              \
    X(AllocateMemory)                                                                              \
    X(FreeMemory)                                                                                  \
    X(MapMemory)                                                                                   \
    X(UnmapMemory)                                                                                 \
    X(FlushMappedMemoryRanges)                                                                     \
    X(InvalidateMappedMemoryRanges)                                                                \
    X(GetMemoryHostPointerPropertiesEXT)                                                           \
    X(CreateBuffer)                                                                                \
    X(DestroyBuffer)                                                                               \
    X(BindBufferMemory)                                                                            \
    X(GetBufferMemoryRequirements)                                                                 \
    X(GetBufferMemoryRequirements2)                                                                \
    X(GetDeviceBufferMemoryRequirements)                                                           \
    X(CreateSemaphore)                                                                             \
    X(DestroySemaphore)                                                                            \
    X(SignalSemaphore)                                                                             \
    X(WaitSemaphores)                                                                              \
    X(GetSemaphoreCounterValue)                                                                    \
    X(CreateFence)                                                                                 \
    X(DestroyFence)                                                                                \
    X(ResetFences)                                                                                 \
    X(WaitForFences)                                                                               \
    X(GetFenceStatus)                                                                              \
    X(CreateCommandPool)                                                                           \
    X(DestroyCommandPool)                                                                          \
    X(ResetCommandPool)                                                                            \
    X(AllocateCommandBuffers)                                                                      \
    X(ResetCommandBuffer)                                                                          \
    X(BeginCommandBuffer)                                                                          \
    X(EndCommandBuffer)                                                                            \
    X(CreateQueryPool)                                                                             \
    X(DestroyQueryPool)                                                                            \
    X(GetQueryPoolResults)

/* layer_NAME takes the place of the driver's next.NAME. */
#define DECLARE(name) __typeof__(vk##name) layer_##name;
INSTANCE_FUNCTIONS(DECLARE)
DEVICE_FUNCTIONS(DECLARE)

#define MEMBER(name) PFN_vk##name name;
extern struct functions {
    INSTANCE_FUNCTIONS(MEMBER)
    DEVICE_FUNCTIONS(MEMBER)
} next;

enum {
    MOST_CARDS = 4,
    MOST_FAMILIES = 3,
    MOST_QUEUES = 16,
    ALL_QUEUES = MOST_FAMILIES * MOST_QUEUES,
    SLICE_NS = 20000000, /* of a wait, after which it checks for a lost device */
    ATOM_BYTES = 256,
    BUFFER_ALIGNMENT = 256,
    SPARSE_PAGE_BYTES = 65536
};

/* profile.c */
typedef struct card {
    uint32_t vendor, domain, bus, device, function;
    char model[32];
} card;

extern struct profile {
    bool is_unified;
    VkPhysicalDeviceMemoryProperties memory;
    uint32_t most_allocations, family_count, queue_count;
    uint64_t largest_bytes;
    char without[256];
    card cards[MOST_CARDS];
} profile;

void profile_read(void);

/* objects.c */
typedef struct object {
    void *handle;
    const char *kind;
    struct object *owner; /* a device's instance, or any other object's device */
    struct object *chain;
    union {
        struct {
            VkPhysicalDevice physical;
            VkQueue real_queue;
            struct queue *queues[MOST_FAMILIES][MOST_QUEUES];
            uint64_t allocations, heap_bytes[3];
            _Atomic bool is_lost;
        } device;
        struct {
            VkMemoryType type;
            uint64_t bytes, counted_bytes;
            /* While non-coherent memory is mapped: the driver's bytes, the host's cache of them,
             * and what that held when it was last clean. */
            char *real, *cache, *clean;
        } memory;
        struct {
            bool is_sparse;
        } buffer;
        struct {
            bool is_timeline;
            /* The highest value that the host has signalled, or that a batch which has gone to the
             * driver will. For a binary semaphore, 1 or 0. */
            uint64_t promised;
        } semaphore;
    };
} object;

/* Guards the objects, the queues and the driver's one queue. */
extern pthread_mutex_t layer_lock;
extern layer_counts counts;

/* These three need the lock. */
object *object_add(const char *kind, void *handle, const void *owner);
object *object_find(const void *handle);
void object_remove(const void *handle);
/* As object_find, without the lock held. */
object *object_of(const void *handle);
/* Calls a function for each object of a kind, with the lock held. */
void objects_visit(const char *kind, void (*visit)(object *found, void *argument), void *argument);

__attribute__((format(printf, 1, 2))) void violation(const char *format, ...);
void *allocate(size_t bytes);
void *find_in_chain(const void *chain, VkStructureType type);

/* faults.c */
VkResult fault(const char *function);
#define FAIL_IF_DUE()                                                                              \
    do {                                                                                           \
        VkResult due = fault(__func__ + sizeof "layer_" - 1);                                      \
        if (due != VK_SUCCESS)                                                                     \
            return due;                                                                            \
    } while (0)

/* physical.c */
VkQueueFlags family_flags(uint32_t family);

/* queues.c; with the lock held. */
void queues_create(object *device, const VkDeviceCreateInfo *info);
void queues_destroy(object *device);
void queues_advance(object *device);
void queues_lose(object *device, void *unused);

#endif
