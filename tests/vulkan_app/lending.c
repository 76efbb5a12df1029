/* An application that creates its own instance, device and queue, and lends them. */
#include <pthread.h>
#include <stdatomic.h>
#include <vulkan/vulkan.h>

#include "support/arenas.h"
#include "support/clock.h"
#include "support/hold.h"
#include "support/pattern.h"

#define CHECK_VK(call) CHECK_EQ(call, VK_SUCCESS)

typedef struct application {
    tonn_vulkan_context handles;
    VkDeviceCreateInfo create_info;
    VkDeviceQueueCreateInfo queue_info;
    VkPhysicalDeviceVulkan12Features features;
    pthread_mutex_t queue_lock;
    atomic_size_t lock_count;
    atomic_bool should_stop;
    atomic_size_t batch_count;
    VkBuffer buffer;
    VkDeviceMemory memory;
    tonn_device *device;
} application;

static void lock_queue(void *argument)
{
    application *app = argument;
    pthread_mutex_lock(&app->queue_lock);
    app->lock_count++;
}

static void unlock_queue(void *argument)
{
    pthread_mutex_unlock(&((application *)argument)->queue_lock);
}

/* The validation layer reports whatever tonnage has left on the device. */
static void close_application(void *argument)
{
    const application *app = argument;
    vkDestroyBuffer(app->handles.device, app->buffer, NULL);
    vkFreeMemory(app->handles.device, app->memory, NULL);
    vkDestroyDevice(app->handles.device, NULL);
    vkDestroyInstance(app->handles.instance, NULL);
}

static application *new_application(bool has_timelines, bool has_addresses)
{
    static const float priority = 1;
    application *app = case_memory(sizeof *app);
    tonn_vulkan_context *own = &app->handles;
    *own = (tonn_vulkan_context){.struct_size = sizeof *own,
                                 .create_info = &app->create_info,
                                 .lock_queue = lock_queue,
                                 .unlock_queue = unlock_queue,
                                 .user_data = app};
    pthread_mutex_init(&app->queue_lock, NULL);
    const VkApplicationInfo version = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                       .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &version};
    CHECK_VK(vkCreateInstance(&instance, NULL, &own->instance));
    VkPhysicalDevice all[8];
    CHECK_VK(vkEnumeratePhysicalDevices(own->instance, &(uint32_t){COUNT(all)}, all));
    own->physical_device = all[0];
    app->features.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
    app->features.timelineSemaphore = has_timelines;
    app->features.bufferDeviceAddress = has_addresses;
    app->queue_info = (VkDeviceQueueCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                                .queueCount = 1,
                                                .pQueuePriorities = &priority};
    app->create_info = (VkDeviceCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                            .pNext = &app->features,
                                            .queueCreateInfoCount = 1,
                                            .pQueueCreateInfos = &app->queue_info};
    CHECK_VK(vkCreateDevice(own->physical_device, &app->create_info, NULL, &own->device));
    vkGetDeviceQueue(own->device, 0, 0, &own->queue);
    case_defer(close_application, app);
    app->device = tonn_device_at(open_context("environment=off;backend=vulkan"), 0);
    return app;
}

static application *new_lender(void)
{
    application *app = new_application(true, true);
    CHECK_OK(tonn_device_lend_context(app->device, &app->handles));
    return app;
}

CASE(lending, own_buffer_is_wrapped_without_a_pointer_and_copied_both_ways)
{
    application *app = new_lender();
    VkDevice device = app->handles.device;
    const VkBufferCreateInfo request = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                        .size = 4 * KIB,
                                        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                                 VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    CHECK_VK(vkCreateBuffer(device, &request, NULL, &app->buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, app->buffer, &needs);
    const VkMemoryAllocateInfo memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                         .allocationSize = needs.size};
    CHECK_VK(vkAllocateMemory(device, &memory, NULL, &app->memory));
    CHECK_VK(vkBindBufferMemory(device, app->buffer, app->memory, 0));

    tonn_stream *stream = default_stream(app->device);
    tonn_buffer first, second, back = new_buffer(stream, KIB);
    CHECK_FAILS(tonn_buffer_wrap(app->device, app->buffer, 0, MIB, &first), TONN_INVALID_ARGUMENT);
    CHECK_OK(tonn_buffer_wrap(app->device, app->buffer, 0, 2 * KIB, &first));
    CHECK_OK(tonn_buffer_wrap(app->device, app->buffer, KIB, KIB, &second));
    tonn_buffer_info info = buffer_info(tonn_device_context(app->device), second);
    CHECK(info.memory == app->buffer && info.offset == KIB && !info.pointer);
    CHECK_OK(tonn_copy(stream, first, 0, new_painted_buffer(stream, KIB, 1), 0, KIB));
    CHECK_FAILS(tonn_copy(stream, second, 0, first, 1, KIB), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("overlap");
    CHECK_OK(tonn_copy(stream, second, 0, first, 0, KIB));
    CHECK_OK(tonn_copy(stream, back, 0, second, 0, KIB));
    check_painted(stream, back, KIB, 1);
}

static void *submit_until_stopped(void *argument)
{
    application *app = argument;
    while (!app->should_stop) {
        lock_queue(app);
        (void)vkQueueWaitIdle(app->handles.queue);
        unlock_queue(app);
        pause_us(50);
    }
    return NULL;
}

/* The validation layer reports two threads in one queue. */
CASE(lending, queue_is_shared_under_the_applications_lock)
{
    application *app = new_lender();
    tonn_stream *stream = default_stream(app->device);
    tonn_buffer buffer = new_buffer(stream, KIB);
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, submit_until_stopped, app), 0);
    unsigned wrong_count = 0;
    for (unsigned i = 0, seen = 0; i < 100; i++)
        wrong_count += tonn_fill(stream, buffer, 0, &i, sizeof i, KIB) != TONN_OK ||
                       tonn_read(stream, &seen, buffer, 0, sizeof seen) != TONN_OK || seen != i;
    app->should_stop = true;
    pthread_join(thread, NULL);
    CHECK_EQ(wrong_count, 0);
}

/* The stream is held, so that its batches close by size alone. */
CASE(lending, thousands_of_small_operations_take_a_few_submissions)
{
    enum {
        FILLS = 5000,
        WRITES = 2000
    };
    application *app = new_lender();
    tonn_stream *stream = default_stream(app->device);
    tonn_buffer buffer = new_buffer(stream, 4 * (size_t)FILLS);
    const unsigned char *pageable = new_pattern(WRITES, 1);
    hold *held = hold_stream(stream);
    for (uint32_t i = 0; i < FILLS; i++)
        CHECK_OK(tonn_fill(stream, buffer, 4 * (size_t)i, &i, sizeof i, sizeof i));
    for (size_t i = 0; i < WRITES; i++)
        CHECK_OK(tonn_write_async(stream, buffer, i, pageable + i, 1));
    hold_release(held);
    CHECK_OK(tonn_stream_sync(stream));
    CHECK_EQ(app->lock_count, 3);
    const uint32_t *words = (const void *)read_back(stream, buffer, 4 * (size_t)FILLS);
    check_pattern(words, WRITES, 1);
    for (size_t i = WRITES / 4; i < FILLS; i++)
        CHECK_EQ(words[i], i);
}

static int record_nothing(const tonn_launch *launch)
{
    (void)launch;
    return 0;
}

/* A GPU's driver resets the device if one submission runs for seconds. */
CASE(lending, long_work_is_spread_over_several_submissions)
{
    application *app = new_lender();
    tonn_stream *stream = default_stream(app->device);
    tonn_buffer buffer = new_buffer(stream, 4 * MIB);
    const tonn_kernel kernel = {"vulkan", record_nothing};
    const tonn_work work = {.struct_size = sizeof work, .kernels = &kernel, .kernel_count = 1};
    hold *held = hold_stream(stream);
    for (size_t i = 0; i < 3 * (size_t)64; i++)
        CHECK_OK(tonn_submit(stream, &work));
    for (size_t i = 0; i < 64 + 1; i++)
        CHECK_OK(tonn_fill(stream, buffer, 0, "", 1, 4 * MIB));
    hold_release(held);
    CHECK_OK(tonn_stream_sync(stream));
    CHECK_EQ(app->lock_count, 3 + 2);
}

enum {
    MANY_BATCHES = 700 /* more than a stream's backlog */
};

static void *queue_many_batches(void *argument)
{
    application *app = argument;
    tonn_stream *stream = NULL;
    tonn_buffer buffer;
    bool is_ok = tonn_device_stream(app->device, &stream) == TONN_OK &&
                 tonn_alloc(stream, 4, &buffer) == TONN_OK;
    for (tonn_event *event; is_ok && app->batch_count < MANY_BATCHES; app->batch_count += is_ok)
        is_ok = tonn_fill(stream, buffer, 0, "", 1, 4) == TONN_OK &&
                tonn_event_record(stream, &event) == TONN_OK &&
                tonn_event_destroy(event) == TONN_OK;
    return NULL;
}

/* A submission that waits for the host stands for a slow shader. */
CASE(lending, caller_that_never_syncs_waits_for_a_slow_device)
{
    application *app = new_lender();
    VkDevice device = app->handles.device;
    const VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo request = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                           .pNext = &type};
    VkSemaphoreSignalInfo signal = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .value = 1};
    CHECK_VK(vkCreateSemaphore(device, &request, NULL, &signal.semaphore));
    const VkTimelineSemaphoreSubmitInfo value = {
        .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        .waitSemaphoreValueCount = 1,
        .pWaitSemaphoreValues = &signal.value};
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkSubmitInfo wait = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .pNext = &value,
                               .waitSemaphoreCount = 1,
                               .pWaitSemaphores = &signal.semaphore,
                               .pWaitDstStageMask = &stage};
    CHECK_VK(vkQueueSubmit(app->handles.queue, 1, &wait, VK_NULL_HANDLE));

    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, queue_many_batches, app), 0);
    size_t seen_count;
    do {
        seen_count = app->batch_count;
        pause_us(150 * (size_t)1000);
    } while (app->batch_count != seen_count);
    CHECK_VK(vkSignalSemaphore(device, &signal));
    pthread_join(thread, NULL);
    CHECK_OK(tonn_stream_sync(default_stream(app->device)));
    vkDestroySemaphore(device, signal.semaphore, NULL);
    CHECK_EQ(app->batch_count, MANY_BATCHES);
    CHECK(seen_count < MANY_BATCHES);
}

CASE(lending, arena_does_without_the_sparse_features)
{
    application *app = new_lender();
    arena_stream a = new_arena_stream(app->device, NULL);
    tonn_buffer buffer = new_painted_buffer(a.stream, KIB, 1);
    CHECK(!arena_info(a.arena).keeps_addresses && !can(a.stream, TONN_CAN_KEEP_ADDRESSES));
    CHECK_OK(tonn_arena_pause(a.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK_OK(tonn_arena_resume(a.arena, 0));
    check_painted(a.stream, buffer, KIB, 1);
}

CASE(lending, missing_feature_is_named)
{
    application *app = new_application(false, true);
    CHECK_FAILS(tonn_device_lend_context(app->device, &app->handles), TONN_UNSUPPORTED);
    CHECK_SAYS("timelineSemaphore");
    app = new_application(true, false);
    CHECK_FAILS(tonn_device_lend_context(app->device, &app->handles), TONN_UNSUPPORTED);
    CHECK_SAYS("bufferDeviceAddress");
}

CASE(lending, wrong_handles_are_refused_and_the_right_ones_still_work)
{
    application *app = new_application(true, true);
    CHECK_FAILS(tonn_device_lend_context(app->device, app->handles.device), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("tonn_vulkan_context");
    const char *const reasons[] = {"struct_size", "queue is NULL", "unlock_queue", "family 1"};
    tonn_vulkan_context wrong[] = {app->handles, app->handles, app->handles, app->handles};
    wrong[0].struct_size = 0;
    wrong[1].queue = NULL;
    wrong[2].unlock_queue = NULL;
    wrong[3].queue_family = 1;
    for (size_t i = 0; i < COUNT(wrong); i++) {
        CHECK_FAILS(tonn_device_lend_context(app->device, &wrong[i]), TONN_INVALID_ARGUMENT);
        CHECK_SAYS(reasons[i]);
    }
    CHECK_OK(tonn_device_lend_context(app->device, &app->handles));
    check_usable(default_stream(app->device));
}
