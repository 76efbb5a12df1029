/* The guard on Vulkan, where commands that use different bytes may overlap in time. lavapipe runs
 * them in order, so it is the validation layer that shows a missing barrier. */
#include <vulkan/vulkan.h>

#include "support/fixture.h"
#include "support/pattern.h"

enum {
    WORD = 4 /* a fill is in whole words */
};

static int store_word(const tonn_launch *launch)
{
    const int64_t *offset = launch->arguments;
    vkCmdFillBuffer(launch->native_stream, launch->views->memory,
                    launch->views->offset + (size_t)*offset, WORD, 0x11111111);
    return 0;
}

static tonn_status store_and_sync(tonn_stream *stream, tonn_use use, int64_t offset)
{
    CHECK_OK(tonn_submit(stream, &(tonn_work){.struct_size = sizeof(tonn_work),
                                              .label = "scribble",
                                              .kernels = &(tonn_kernel){"vulkan", store_word},
                                              .kernel_count = 1,
                                              .uses = &use,
                                              .use_count = 1,
                                              .arguments = &offset,
                                              .argument_bytes = sizeof offset}));
    return tonn_stream_sync(stream);
}

CASE(guard, catches_a_write_on_either_side)
{
    fixture f = open_fixture("backend=vulkan;check=on");
    const tonn_use uses[] = {{new_buffer(f.stream, KIB), TONN_WRITES, 0, 0},
                             {new_buffer(f.stream, 3 * KIB), TONN_WRITES, KIB, KIB}};
    tonn_buffer neighbour = new_painted_buffer(f.stream, KIB, 1);
    const int64_t offsets[] = {-512, -WORD, KIB, KIB + 512 - WORD};
    for (size_t i = 0; i < COUNT(uses); i++) {
        CHECK_OK(store_and_sync(f.stream, uses[i], KIB - WORD));
        for (size_t j = 0; j < COUNT(offsets); j++) {
            CHECK_FAILS(store_and_sync(f.stream, uses[i], offsets[j]), TONN_DRIVER_ERROR);
            CHECK_SAYS("the kernel scribble");
        }
    }
    check_painted(f.stream, neighbour, KIB, 1);
}
