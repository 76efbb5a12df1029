#ifndef TILE
#define TILE 16
#endif

/* The third axis counts the matrices of a batch. */
__kernel void transpose(__global int *out, __global const int *in, uint rows, uint columns)
{
    __local int tile[TILE][TILE + 1];
    size_t start = get_global_id(2) * rows * columns;
    size_t x = get_local_id(0), y = get_local_id(1);
    size_t left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    if (top + y < rows && left + x < columns)
        tile[y][x] = in[start + (top + y) * columns + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left + y < columns && top + x < rows)
        out[start + (left + y) * rows + top + x] = tile[x][y];
}
