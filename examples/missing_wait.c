/* A bug that most GPUs hide: the kernel does not wait for the upload, which usually finishes in
 * time anyway. The emulator reports it on every run. The commented-out line below fixes it. */
#include <stdio.h>
#include <stdlib.h>
#include <tonnage/tonnage.h>

enum {
    COUNT = 1024
};

static void must(tonn_status status)
{
    if (status != TONN_OK) {
        fprintf(stderr, "%s: %s\n", tonn_status_name(status), tonn_last_error());
        exit(1);
    }
}

static int double_on_cpu(const tonn_launch *launch)
{
    float *values = launch->views[0].pointer;
    for (size_t i = 0; i < COUNT; i++)
        values[i] *= 2;
    return 0;
}

int main(void)
{
    static float input[COUNT], output[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        input[i] = (float)i;

    tonn_context *context;
    tonn_stream *upload, *compute;
    tonn_buffer samples;
    must(tonn_open("backend=emu", &context));
    must(tonn_stream_create(tonn_device_at(context, 0), &upload));
    must(tonn_stream_create(tonn_device_at(context, 0), &compute));
    tonn_alloc_options options = {.struct_size = sizeof options, .label = "samples"};
    must(tonn_alloc_with(upload, sizeof input, &options, &samples));

    tonn_kernel kernel = {"emu", double_on_cpu};
    tonn_use use = {.buffer = samples, .access = TONN_READS | TONN_WRITES};
    tonn_work work = {.struct_size = sizeof work,
                      .label = "double",
                      .kernels = &kernel,
                      .kernel_count = 1,
                      .uses = &use,
                      .use_count = 1};
    must(tonn_write_async(upload, samples, 0, input, sizeof input));
    /* must(tonn_stream_wait(compute, upload)); */
    must(tonn_submit(compute, &work));
    must(tonn_read(compute, output, samples, 0, sizeof output));

    size_t wrong = 0;
    for (size_t i = 0; i < COUNT; i++)
        wrong += output[i] != 2 * input[i];
    printf("%zu of %d values are wrong.\n", wrong, COUNT);
    must(tonn_free(compute, samples));
    must(tonn_close(context));
    return wrong != 0;
}
