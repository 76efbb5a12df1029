#include <stdio.h>
#include <tonnage/tonnage.h>

static const char source[] =
    "__kernel void saxpy(__global float *y, __global const float *x, float a)\n"
    "{ size_t i = get_global_id(0); y[i] += a * x[i]; }\n";

int main(void)
{
    float a = 2, x[] = {1, 2, 3}, y[] = {10, 20, 30};
    tonn_context *context;
    tonn_stream *stream;
    tonn_program *program;
    tonn_buffer dx, dy;
    int failed = tonn_open("fallback=emu", &context) || /* use the emulator if there is no GPU */
                 tonn_device_stream(tonn_device_at(context, 0), &stream) ||
                 tonn_program_create(context, source, NULL, &program) ||
                 tonn_alloc(stream, sizeof x, &dx) || tonn_write(stream, dx, 0, x, sizeof x) ||
                 tonn_alloc(stream, sizeof y, &dy) || tonn_write(stream, dy, 0, y, sizeof y) ||
                 tonn_run(stream, program, "saxpy", &(tonn_grid){.global = {3}},
                          (tonn_arg[]){tonn_arg_buffer(dy), tonn_arg_buffer(dx),
                                       tonn_arg_value(&a, sizeof a)},
                          3) ||
                 tonn_read(stream, y, dy, 0, sizeof y) || tonn_free(stream, dx) ||
                 tonn_free(stream, dy);
    if (failed)
        fprintf(stderr, "%s\n", tonn_last_error());
    else
        printf("%g %g %g\n", y[0], y[1], y[2]);
    tonn_close(context);
    return failed;
}
