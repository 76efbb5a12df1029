#ifndef TILE
#define TILE 16
#endif

__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1))) void
product(__global float *c, __global const float *a, __global const float *b,
        uint rows, uint inner, uint columns)
{
    __local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    size_t x = get_local_id(0), y = get_local_id(1);
    size_t column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (uint k = 0; k < inner; k += TILE) {
        a_tile[y][x] = row < rows && k + x < inner ? a[row * inner + k + x] : 0;
        b_tile[y][x] =
            column < columns && k + y < inner ? b[(k + y) * columns + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < TILE; i++)
            sum = fma(a_tile[y][i], b_tile[i][x], sum);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < rows && column < columns)
        c[row * columns + column] = sum;
}
