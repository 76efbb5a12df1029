/* Runs a compute shader of your own on tonnage's buffers. The shader is vulkan_shader.comp, which
 * the build compiles with:
 *
 *   glslangValidator -V --target-env vulkan1.2 --vn vulkan_shader -o vulkan_shader.h FILE */
#include <stdio.h>
#include <stdlib.h>
#include <tonnage/tonnage.h>
#include <vulkan/vulkan.h>

#include "vulkan_shader.h"

enum {
    COUNT = 100000,
    GROUP_SIZE = 64,
    ROUNDS = 10
};

/* As the shader declares them. */
typedef struct {
    VkDeviceAddress x;
    VkDeviceAddress y;
    float a;
    uint32_t count;
} constants;

typedef struct {
    VkPipelineLayout layout;
    VkPipeline pipeline;
} shader;

static void must(tonn_status status)
{
    if (status != TONN_OK) {
        fprintf(stderr, "%s\n", tonn_last_error());
        exit(1);
    }
}

static void must_vulkan(VkResult result)
{
    if (result != VK_SUCCESS) {
        fprintf(stderr, "Vulkan could not create the pipeline: error %d\n", result);
        exit(1);
    }
}

/* This is plain Vulkan. With device addresses, it needs no descriptor sets. */
static shader create_shader(VkDevice device)
{
    shader made;
    VkShaderModule module;
    const VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = sizeof vulkan_shader,
                                           .pCode = vulkan_shader};
    must_vulkan(vkCreateShaderModule(device, &code, NULL, &module));
    const VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(constants)};
    const VkPipelineLayoutCreateInfo layout = {.sType =
                                                   VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                               .pushConstantRangeCount = 1,
                                               .pPushConstantRanges = &range};
    must_vulkan(vkCreatePipelineLayout(device, &layout, NULL, &made.layout));
    const VkComputePipelineCreateInfo pipeline = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = "main"},
        .layout = made.layout};
    must_vulkan(
        vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &pipeline, NULL, &made.pipeline));
    vkDestroyShaderModule(device, module, NULL);
    return made;
}

static int dispatch(const tonn_launch *launch)
{
    const shader *saxpy = launch->arguments;
    VkCommandBuffer commands = launch->native_stream;
    const constants values = {.x = (uintptr_t)launch->views[0].pointer,
                              .y = (uintptr_t)launch->views[1].pointer,
                              .a = 2,
                              .count = COUNT};
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, saxpy->pipeline);
    vkCmdPushConstants(commands, saxpy->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof values,
                       &values);
    vkCmdDispatch(commands, (COUNT + GROUP_SIZE - 1) / GROUP_SIZE, 1, 1);
    return 0;
}

/* Each round reads what the last one wrote. The uses say so, and tonnage adds the barriers. */
static void run_rounds(tonn_stream *stream, const shader *saxpy, tonn_buffer x, tonn_buffer y)
{
    const tonn_use uses[] = {{x, TONN_READS, 0, 0}, {y, TONN_READS | TONN_WRITES, 0, 0}};
    const tonn_work work = {.struct_size = sizeof work,
                            .label = "saxpy",
                            .kernels = &(tonn_kernel){"vulkan", dispatch},
                            .kernel_count = 1,
                            .uses = uses,
                            .use_count = 2,
                            .arguments = saxpy};
    for (int round = 0; round < ROUNDS; round++)
        must(tonn_submit(stream, &work));
}

int main(void)
{
    tonn_context *context;
    must(tonn_open("backend=vulkan", &context));
    tonn_device *device = tonn_device_at(context, 0);
    tonn_device_info info = {.struct_size = sizeof info};
    must(tonn_device_describe(device, &info));
    if (!(info.capabilities & TONN_CAN_POINT)) {
        fprintf(stderr, "%s has no device addresses, which this shader needs\n", info.name);
        return 1;
    }
    void *native;
    must(tonn_device_native(device, NULL, &native));
    const tonn_vulkan_context *vulkan = native;
    const shader saxpy = create_shader(vulkan->device);

    static float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)i;
    tonn_stream *stream;
    tonn_buffer x, y;
    must(tonn_device_stream(device, &stream));
    must(tonn_alloc(stream, sizeof values, &x));
    must(tonn_alloc(stream, sizeof values, &y));
    must(tonn_write(stream, x, 0, values, sizeof values));
    must(tonn_fill(stream, y, 0, &(float){1}, sizeof(float), sizeof values));
    run_rounds(stream, &saxpy, x, y);
    must(tonn_read(stream, values, y, 0, sizeof values));

    int right_count = 0;
    for (int i = 0; i < COUNT; i++)
        right_count += (int)values[i] == 1 + 2 * ROUNDS * i;
    printf("%d of %d results are right, on %s\n", right_count, COUNT, info.name);

    /* The pipeline's work has run, and it must go before its VkDevice does. */
    vkDestroyPipeline(vulkan->device, saxpy.pipeline, NULL);
    vkDestroyPipelineLayout(vulkan->device, saxpy.layout, NULL);
    must(tonn_free(stream, x));
    must(tonn_free(stream, y));
    must(tonn_close(context));
    return right_count != COUNT;
}
