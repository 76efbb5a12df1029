#ifndef GROUP
#define GROUP 128
#endif

static uint scan_group(__local uint *partial, uint value)
{
    size_t me = get_local_id(0);
    for (size_t step = 1; step < GROUP; step *= 2) {
        partial[me] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me >= step)
            value += partial[me - step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return value;
}

/* An inclusive scan of each group, in place. `totals` may be null. */
__kernel void scan(__global uint *values, __global uint *totals)
{
    __local uint partial[GROUP];
    uint sum = scan_group(partial, values[get_global_id(0)]);
    values[get_global_id(0)] = sum;
    if (totals && get_local_id(0) == GROUP - 1)
        totals[get_group_id(0)] = sum;
}

__kernel void add_totals(__global uint *values, __global const uint *totals)
{
    if (get_group_id(0))
        values[get_global_id(0)] += totals[get_group_id(0) - 1];
}
