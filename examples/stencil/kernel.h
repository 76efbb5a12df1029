/* One step of heat flow on a grid, for every backend. The border cells stay as they are. */
#ifndef STENCIL_KERNEL_H
#define STENCIL_KERNEL_H

#include <tonnage/tonnage.h>

static const char diffuse_source[] =
    "__kernel void diffuse(__global float *to, __global const float *from, int pitch)\n"
    "{\n"
    "    int i = (1 + get_global_id(1)) * pitch + 1 + get_global_id(0);\n"
    "    to[i] = 0.25f * ((from[i - 1] + from[i + 1]) + (from[i - pitch] + from[i + pitch]));\n"
    "}\n";

static inline tonn_status diffuse(tonn_stream *stream, tonn_program *program, tonn_buffer to,
                                  tonn_buffer from, size_t rows, size_t columns)
{
    const int pitch = (int)columns;
    const tonn_arg args[] = {tonn_arg_buffer(to), tonn_arg_buffer(from),
                             tonn_arg_value(&pitch, sizeof pitch)};
    const tonn_grid grid = {.global = {columns - 2, rows - 2}};
    return tonn_run(stream, program, "diffuse", &grid, args, 3);
}

#endif
