/* Fails the Nth call of each driver function, for every N that a small program reaches. */
#include <string.h>

#include "layer/layer.h"
#include "support/fixture.h"
#include "support/pattern.h"

enum {
    BYTES = 64 * KIB
};

typedef struct trial {
    const char *function;
    VkResult result;
    tonn_context *context;
    tonn_device *device;
    unsigned char sent[BYTES], received[BYTES];
} trial;

static void check_report(trial *run, tonn_status status)
{
    if (!layer_has_failed())
        FAIL("a call failed unprovoked: %s", tonn_last_error());
    if (run->result == VK_ERROR_DEVICE_LOST) {
        CHECK_EQ(status, TONN_DEVICE_LOST);
        return;
    }
    if (status != TONN_OUT_OF_MEMORY && status != TONN_OUT_OF_HOST_MEMORY &&
        (run->context || status != TONN_UNAVAILABLE))
        FAIL("the status is %s: %s", tonn_status_name(status), tonn_last_error());
    /* The loader lists the extensions itself, inside vkCreateDevice. */
    if (run->context && !strstr(tonn_last_error(), "vkCreateDevice"))
        CHECK_SAYS(run->function);
}

/* A call that fails must work when it is made again, unless queued work was lost. */
#define STEP(call)                                                                                 \
    for (int tries = 0; (status = (call)) != TONN_OK; tries++) {                                   \
        check_report(run, status);                                                                 \
        if (tries)                                                                                 \
            return false;                                                                          \
    }

static void count_call(void *count)
{
    ++*(int *)count;
}

static bool use_device(trial *run)
{
    const tonn_alloc_options dedicated = {.struct_size = sizeof dedicated, .dedicated = 1};
    tonn_status status;
    tonn_stream *first, *second;
    tonn_buffer a, b, large;
    tonn_event *start, *end;
    void *pinned;
    double elapsed_ms;
    int *call_count = case_memory(sizeof *call_count);
    STEP(tonn_stream_create(run->device, &first))
    STEP(tonn_stream_create(run->device, &second))
    STEP(tonn_alloc(first, BYTES, &a))
    STEP(tonn_alloc_with(first, BYTES, &dedicated, &b))
    STEP(tonn_host_alloc(run->device, BYTES, &pinned))
    STEP(tonn_event_record(first, &start))
    STEP(tonn_write(first, a, 0, run->sent, BYTES))
    STEP(tonn_fill(first, a, 8, "abcdefgh", 8, 3000))
    STEP(tonn_stream_call(first, count_call, call_count))
    STEP(tonn_stream_wait(second, first))
    STEP(tonn_copy(second, b, 0, a, 0, BYTES))
    STEP(tonn_read_async(second, pinned, b, 0, BYTES))
    STEP(tonn_event_record(second, &end))
    STEP(tonn_event_elapsed_ms(start, end, &elapsed_ms))
    STEP(tonn_read(second, run->received, b, 0, BYTES))

    for (size_t i = 0; i < BYTES; i++)
        if (run->received[i] != (i >= 8 && i < 3008 ? "abcdefgh"[i % 8] : run->sent[i]))
            FAIL("byte %zu is wrong, though every call succeeded", i);
    CHECK(memcmp(pinned, run->received, BYTES) == 0);
    CHECK_EQ(*call_count, 1);

    STEP(tonn_free(second, a))
    STEP(tonn_alloc(second, 9 * MIB, &large))
    STEP(tonn_free(second, large))
    STEP(tonn_stream_sync(second))
    STEP(tonn_device_trim(run->device, 0))
    return true;
}

static bool open_and_use(trial *run)
{
    tonn_status status;
    const char *options = isolated_options("devices=0");
    STEP(tonn_open(options, &run->context))
    run->device = tonn_device_at(run->context, 0);
    return use_device(run);
}

static void close_trial(void *argument)
{
    trial *run = argument;
    layer_fail("", 0, VK_SUCCESS);
    tonn_close(run->context);
    run->context = NULL;
}

/* Returns how many calls it failed. */
static uint64_t fail_each_call(trial *run)
{
    uint64_t objects = layer_count().objects;
    for (uint64_t nth = 1;; nth++) {
        case_note("call %zu of vk%s, with %d", (size_t)nth, run->function, run->result);
        layer_fail(run->function, nth, run->result);
        bool has_finished = open_and_use(run), has_failed = layer_has_failed();
        if (!has_finished && run->result != VK_ERROR_DEVICE_LOST) {
            /* Recorded commands are lost only if their buffer cannot be completed. */
            CHECK_TEXT(run->function, "EndCommandBuffer");
            CHECK(use_device(run));
        }
        close_trial(run);
        CHECK_EQ(layer_count().objects, objects);
        if (!has_failed)
            return nth - 1;
    }
}

static trial *new_trial(VkResult result)
{
    case_variable("TEST_GPU", "queues=2");
    open_context("environment=off;backend=vulkan"); /* keeps the driver loaded */
    trial *run = case_memory(sizeof *run);
    run->result = result;
    pattern_store(run->sent, BYTES, 1);
    case_defer(close_trial, run);
    return run;
}

static void fail_every_function(VkResult result)
{
    trial *run = new_trial(result);
    size_t reached = 0;
    for (size_t i = 0; (run->function = layer_function(i)); i++)
        reached += fail_each_call(run) > 0;
    CHECK_AT_LEAST(reached, 16);
}

CASE(faults, host_memory_runs_out_in_each_call)
{
    fail_every_function(VK_ERROR_OUT_OF_HOST_MEMORY);
}

CASE(faults, device_memory_runs_out_in_each_call)
{
    fail_every_function(VK_ERROR_OUT_OF_DEVICE_MEMORY);
}

CASE(faults, lost_commands_fail_every_stream_that_waits_for_them)
{
    case_variable("TEST_GPU", "queues=2");
    open_context("environment=off;backend=vulkan"); /* keeps the driver loaded */
    for (int asks_first = 0; asks_first < 2; asks_first++) {
        tonn_context *context;
        CHECK_OK(tonn_open("environment=off;backend=vulkan", &context));
        tonn_device *device = tonn_device_at(context, 0);
        tonn_stream *first = new_stream(device), *second = new_stream(device),
                    *third = new_stream(device);
        tonn_buffer buffer = new_buffer(first, BYTES);
        layer_fail("EndCommandBuffer", 1, VK_ERROR_OUT_OF_DEVICE_MEMORY);
        CHECK_OK(tonn_fill(first, buffer, 0, "a", 1, BYTES));
        if (asks_first)
            CHECK_FAILS(tonn_stream_sync(first), TONN_OUT_OF_MEMORY);
        CHECK_OK(tonn_stream_wait(second, first));
        CHECK_OK(tonn_stream_wait(third, second));
        CHECK_FAILS(tonn_stream_sync(third), TONN_OUT_OF_MEMORY);
        CHECK_FAILS(tonn_stream_sync(second), TONN_OUT_OF_MEMORY);
        CHECK_SAYS("vkEndCommandBuffer");
        layer_fail("", 0, VK_SUCCESS);
        CHECK_FAILS(tonn_close(context), TONN_OUT_OF_MEMORY);
    }
}

CASE(page_faults, device_memory_runs_out_in_each_call_that_pages_need)
{
    static const char *const functions[] = {"AllocateMemory", "CreateBuffer", "QueueBindSparse"};
    trial *run = new_trial(VK_ERROR_OUT_OF_DEVICE_MEMORY);
    for (size_t i = 0; i < COUNT(functions); i++) {
        run->function = functions[i];
        CHECK_AT_LEAST(fail_each_call(run), 2);
    }
}

CASE(faults, device_is_lost_in_each_call_that_can_report_it)
{
    static const char *const functions[] = {"CreateDevice", "QueueSubmit", "WaitSemaphores",
                                            "GetSemaphoreCounterValue", "QueueBindSparse"};
    trial *run = new_trial(VK_ERROR_DEVICE_LOST);
    size_t reached = 0;
    for (size_t i = 0; i < COUNT(functions); i++) {
        run->function = functions[i];
        reached += fail_each_call(run) > 0;
    }
    CHECK_AT_LEAST(reached, 4);
}
