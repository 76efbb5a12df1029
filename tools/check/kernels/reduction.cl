#ifndef GROUP
#define GROUP 128
#endif

/* Each group sums a strided share of the input, and adds that to the total. */
__kernel void reduction(__global int *total, __global const int *values, uint count)
{
    __local int sums[GROUP];
    size_t me = get_local_id(0);
    int sum = 0;
    for (size_t i = get_global_id(0); i < count; i += get_global_size(0))
        sum += values[i];
    sums[me] = sum;
    for (size_t step = GROUP / 2; step; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < step)
            sums[me] += sums[me + step];
    }
    if (me == 0)
        atomic_add(total, sums[0]);
}
