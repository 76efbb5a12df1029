/* For emulation, where the callback is the kernel itself. */
#include "kernel.h"

int stencil_launch(const tonn_launch *launch)
{
    const grid_size *size = launch->arguments;
    float *to = launch->views[0].pointer;
    const float *from = launch->views[1].pointer;
    int pitch = size->columns;
    for (int y = 1; y < size->rows - 1; y++)
        for (int x = 1; x < size->columns - 1; x++) {
            int i = y * pitch + x;
            to[i] = 0.25f * ((from[i - 1] + from[i + 1]) + (from[i - pitch] + from[i + pitch]));
        }
    return 0;
}
