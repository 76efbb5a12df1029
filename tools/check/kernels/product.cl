#define TILE 8

typedef struct {
    uint rows, inner, columns;
} shape;

__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1))) void
product(__global float *c, __global const float *a, __global const float *b, shape size)
{
    __local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    size_t x = get_local_id(0), y = get_local_id(1);
    size_t column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (uint k = 0; k < size.inner; k += TILE) {
        a_tile[y][x] = row < size.rows && k + x < size.inner ? a[row * size.inner + k + x] : 0;
        b_tile[y][x] =
            column < size.columns && k + y < size.inner ? b[(k + y) * size.columns + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < TILE; i++)
            sum = fma(a_tile[y][i], b_tile[i][x], sum);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < size.rows && column < size.columns)
        c[row * size.columns + column] = sum;
}
