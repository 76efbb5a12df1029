/* Plain Vulkan, without the library: the layers must notice what the other tests count on them
 * for. */
#include <string.h>

#include "layer/layer.h"
#include "support/fixture.h"

#define CHECK_VK(call) CHECK_EQ(call, VK_SUCCESS)
#define INFO(type, ...)                                                                            \
    {                                                                                              \
        .sType = VK_STRUCTURE_TYPE_##type, __VA_ARGS__                                             \
    }

/* The types of layout=discrete. */
enum {
    DEVICE_ONLY = 1,
    SMALL_HEAP = 3,
    CACHED = 4
};

typedef struct raw {
    VkInstance instance;
    VkDevice device;
    VkQueue queues[2];
    VkCommandPool pool;
    VkBuffer buffer;
    VkDeviceMemory memory;
} raw;

static void close_raw(void *argument)
{
    raw *gpu = argument;
    vkDestroyCommandPool(gpu->device, gpu->pool, NULL);
    vkDestroyBuffer(gpu->device, gpu->buffer, NULL);
    vkFreeMemory(gpu->device, gpu->memory, NULL);
    vkDestroyDevice(gpu->device, NULL);
    vkDestroyInstance(gpu->instance, NULL);
    layer_tolerate_violations(false);
}

static VkResult allocate(const raw *gpu, uint32_t type, size_t bytes, VkDeviceMemory *out)
{
    VkMemoryAllocateInfo info =
        INFO(MEMORY_ALLOCATE_INFO, .allocationSize = bytes, .memoryTypeIndex = type);
    return vkAllocateMemory(gpu->device, &info, NULL, out);
}

/* A device with a buffer of 1 KiB in memory of that type. */
static raw *open_raw(const char *profile, uint32_t type, uint32_t queue_count)
{
    case_variable("TEST_GPU", profile);
    raw *gpu = case_memory(sizeof *gpu);
    VkApplicationInfo application = INFO(APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2);
    VkInstanceCreateInfo instance = INFO(INSTANCE_CREATE_INFO, .pApplicationInfo = &application);
    CHECK_VK(vkCreateInstance(&instance, NULL, &gpu->instance));
    VkPhysicalDevice physical[2];
    uint32_t count = COUNT(physical);
    CHECK_VK(vkEnumeratePhysicalDevices(gpu->instance, &count, physical));

    const float priorities[] = {1, 1};
    VkDeviceQueueCreateInfo queues =
        INFO(DEVICE_QUEUE_CREATE_INFO, .queueCount = queue_count, .pQueuePriorities = priorities);
    VkPhysicalDeviceVulkan12Features features =
        INFO(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .timelineSemaphore = VK_TRUE);
    VkDeviceCreateInfo device = INFO(DEVICE_CREATE_INFO, .pNext = &features,
                                     .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues);
    CHECK_VK(vkCreateDevice(physical[0], &device, NULL, &gpu->device));
    case_defer(close_raw, gpu);
    for (uint32_t i = 0; i < queue_count; i++)
        vkGetDeviceQueue(gpu->device, 0, i, &gpu->queues[i]);

    VkCommandPoolCreateInfo pool = INFO(COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = 0);
    CHECK_VK(vkCreateCommandPool(gpu->device, &pool, NULL, &gpu->pool));
    VkBufferCreateInfo buffer =
        INFO(BUFFER_CREATE_INFO, .size = KIB, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    CHECK_VK(vkCreateBuffer(gpu->device, &buffer, NULL, &gpu->buffer));
    CHECK_VK(allocate(gpu, type, KIB, &gpu->memory));
    CHECK_VK(vkBindBufferMemory(gpu->device, gpu->buffer, gpu->memory, 0));
    return gpu;
}

/* Fills the buffer's first half with 0x11, `count` times and with no barrier. */
static void fill(const raw *gpu, int count)
{
    VkCommandBufferAllocateInfo wanted =
        INFO(COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = gpu->pool, .commandBufferCount = 1);
    VkCommandBufferBeginInfo begin = INFO(COMMAND_BUFFER_BEGIN_INFO, .flags = 0);
    VkCommandBuffer commands;
    CHECK_VK(vkAllocateCommandBuffers(gpu->device, &wanted, &commands));
    CHECK_VK(vkBeginCommandBuffer(commands, &begin));
    for (int i = 0; i < count; i++)
        vkCmdFillBuffer(commands, gpu->buffer, 0, KIB / 2, 0x11111111);
    CHECK_VK(vkEndCommandBuffer(commands));
    VkSubmitInfo submit = INFO(SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands);
    CHECK_VK(vkQueueSubmit(gpu->queues[0], 1, &submit, VK_NULL_HANDLE));
    CHECK_VK(vkQueueWaitIdle(gpu->queues[0]));
}

/* test_validation.py runs these two. */
CASE(validation, one_fill)
{
    fill(open_raw("", 0, 1), 1);
}

CASE(validation, two_fills_without_a_barrier)
{
    fill(open_raw("", 0, 1), 2);
}

CASE(layer, cached_memory_is_stale_in_both_directions)
{
    raw *gpu = open_raw("coherent=0", CACHED, 1);
    void *mapped;
    CHECK_VK(vkMapMemory(gpu->device, gpu->memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    unsigned char *bytes = mapped;
    VkMappedMemoryRange all = INFO(MAPPED_MEMORY_RANGE, .memory = gpu->memory, .size = KIB);
    VkMappedMemoryRange atom =
        INFO(MAPPED_MEMORY_RANGE, .memory = gpu->memory, .offset = 512, .size = 256);
    memset(bytes + 512, 0x22, 512);
    CHECK_VK(vkFlushMappedMemoryRanges(gpu->device, 1, &atom));
    fill(gpu, 1);
    CHECK(all_bytes_are(bytes, 512, 0));
    CHECK_VK(vkInvalidateMappedMemoryRanges(gpu->device, 1, &all));
    CHECK(all_bytes_are(bytes, 512, 0x11));
    CHECK(all_bytes_are(bytes + 512, 256, 0x22));
    CHECK(!all_bytes_are(bytes + 768, 256, 0x22));
}

CASE(layer, limits_are_enforced_and_breaking_one_is_a_violation)
{
    raw *gpu = open_raw("allocations=3 largest=12", DEVICE_ONLY, 1);
    VkDeviceMemory first, second, refused;
    uint64_t before = layer_count().violations;
    CHECK_VK(allocate(gpu, SMALL_HEAP, 10 * MIB, &first));
    CHECK(allocate(gpu, SMALL_HEAP, 10 * MIB, &refused) == VK_ERROR_OUT_OF_DEVICE_MEMORY);

    layer_tolerate_violations(true);
    CHECK(allocate(gpu, DEVICE_ONLY, 13 * MIB, &refused) == VK_ERROR_OUT_OF_DEVICE_MEMORY);
    CHECK_VK(allocate(gpu, DEVICE_ONLY, MIB, &second));
    CHECK(allocate(gpu, DEVICE_ONLY, MIB, &refused) == VK_ERROR_TOO_MANY_OBJECTS);
    void *mapped;
    CHECK(vkMapMemory(gpu->device, second, 0, MIB, 0, &mapped) == VK_ERROR_MEMORY_MAP_FAILED);
    VkMappedMemoryRange odd = INFO(MAPPED_MEMORY_RANGE, .memory = first, .size = 100);
    CHECK_VK(vkMapMemory(gpu->device, first, 0, MIB, 0, &mapped));
    vkFlushMappedMemoryRanges(gpu->device, 1, &odd);
    CHECK_EQ(layer_count().violations, before + 4);
    vkFreeMemory(gpu->device, first, NULL);
    vkFreeMemory(gpu->device, second, NULL);
}

static void submit_step(VkQueue queue, VkSemaphore wait, VkSemaphore signal)
{
    const uint64_t one = 1;
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    uint32_t waits = wait != VK_NULL_HANDLE, signals = signal != VK_NULL_HANDLE;
    VkTimelineSemaphoreSubmitInfo values = {
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, waits, &one, signals, &one};
    VkSubmitInfo submit = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, waits, &wait, &stage, 0, NULL, signals, &signal};
    CHECK_VK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
}

static uint64_t value_of(const raw *gpu, VkSemaphore semaphore)
{
    uint64_t value;
    CHECK_VK(vkGetSemaphoreCounterValue(gpu->device, semaphore, &value));
    return value;
}

CASE(layer, batch_that_waits_holds_up_only_its_own_queue)
{
    raw *gpu = open_raw("queues=2", 0, 2);
    VkSemaphoreTypeCreateInfo timeline =
        INFO(SEMAPHORE_TYPE_CREATE_INFO, .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE);
    VkSemaphoreCreateInfo info = INFO(SEMAPHORE_CREATE_INFO, .pNext = &timeline);
    VkSemaphore gate, behind, beside, *all[] = {&gate, &behind, &beside};
    for (size_t i = 0; i < COUNT(all); i++)
        CHECK_VK(vkCreateSemaphore(gpu->device, &info, NULL, all[i]));
    submit_step(gpu->queues[0], gate, VK_NULL_HANDLE);
    submit_step(gpu->queues[0], VK_NULL_HANDLE, behind);
    submit_step(gpu->queues[1], VK_NULL_HANDLE, beside);
    CHECK_VK(vkQueueWaitIdle(gpu->queues[1]));
    CHECK_EQ(value_of(gpu, beside), 1);
    CHECK_EQ(value_of(gpu, behind), 0);

    submit_step(gpu->queues[1], VK_NULL_HANDLE, gate);
    CHECK_VK(vkDeviceWaitIdle(gpu->device));
    CHECK_EQ(value_of(gpu, behind), 1);
    for (size_t i = 0; i < COUNT(all); i++)
        vkDestroySemaphore(gpu->device, *all[i], NULL);
}
