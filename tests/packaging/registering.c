/* A static build's user: registers its backends, lists them, and sends a greeting through the
 * default context. With WITH_VENDORS it links them all. */
#include <stdio.h>
#include <tonnage/backend.h>
#include <tonnage/tonnage.h>

static int register_backends(void)
{
#ifdef WITH_VENDORS
    if (tonn_backend_register("cuda", tonn_backend_cuda()) ||
        tonn_backend_register("hip", tonn_backend_hip()) ||
        tonn_backend_register("opencl", tonn_backend_opencl()) ||
        tonn_backend_register("vulkan", tonn_backend_vulkan()))
        return 1;
#endif
    return tonn_backend_register("emu", tonn_backend_emu()) != TONN_OK;
}

static int list_backends(tonn_context *context)
{
    for (size_t i = 0; i < tonn_backend_count(context); i++) {
        tonn_backend_info info = {.struct_size = sizeof info};
        if (tonn_backend_describe(context, i, &info))
            return 1;
        printf("%s: %s\n", info.name, info.path ? info.path : info.reason ? info.reason : "in use");
    }
    return 0;
}

int main(void)
{
    const char sent[] = "hello, device";
    char received[sizeof sent];
    tonn_context *context = NULL;
    tonn_stream *stream = NULL;
    tonn_buffer buffer = {0};
    int failed = register_backends() || tonn_default_context(&context) || list_backends(context) ||
                 tonn_device_stream(tonn_device_at(context, 0), &stream) ||
                 tonn_alloc(stream, sizeof sent, &buffer) ||
                 tonn_write(stream, buffer, 0, sent, sizeof sent) ||
                 tonn_read(stream, received, buffer, 0, sizeof received);
    if (failed)
        fprintf(stderr, "%s\n", tonn_last_error());
    else
        printf("greeting: %s\n", received);
    tonn_close(context);
    return failed;
}
