/* Work-items, local memory and atomics. The grid is 8 x 6 x 4, in groups of 4 x 3 x 2. */
#define ITEMS 24

int place(void) { return get_local_id(0) + 4 * (get_local_id(1) + 3 * get_local_id(2)); }

void exchange(__local int *slots, int *value)
{
    slots[place()] = *value;
    barrier(CLK_LOCAL_MEM_FENCE);
    *value = slots[ITEMS - 1 - place()];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

/* Each call returns the value from before it. */
#define CHECK_ATOMICS(T, prefix, p)                                                                \
    *p = 5;                                                                                        \
    CHECK(prefix##add(p, 3) == 5 && prefix##sub(p, 1) == 8 && prefix##inc(p) == 7 &&               \
          prefix##dec(p) == 8 && prefix##xchg(p, 12) == 7 && prefix##cmpxchg(p, 0, 1) == 12 &&     \
          prefix##cmpxchg(p, 12, 6) == 12 && prefix##and(p, 3) == 6 && prefix##or(p, 9) == 2 &&    \
          prefix##xor(p, 1) == 11 && prefix##max(p, 20) == 10 && prefix##min(p, (T)-1) == 20 &&    \
          *p == ((T)-1 < 0 ? (T)-1 : 20))

__kernel void run(__global int *outcome, int one)
{
    __local int slots[ITEMS];
    __local uint arrivals;
    local float last;

    for (uint axis = 0; axis < 3; axis++) {
        CHECK(get_local_size(axis) == 4 - axis && get_num_groups(axis) == 2 &&
              get_global_size(axis) == 8 - 2 * axis && get_group_id(axis) < 2);
        CHECK(get_global_id(axis) == get_group_id(axis) * (4 - axis) + get_local_id(axis));
    }

    if (place() == 0)
        arrivals = 0;
    int value = place() + one;
    exchange(slots, &value);
    CHECK(value == ITEMS - place());

    atomic_inc(&arrivals);
    mem_fence(CLK_LOCAL_MEM_FENCE);
    read_mem_fence(CLK_GLOBAL_MEM_FENCE);
    write_mem_fence(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(arrivals == ITEMS);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0) {
        volatile __global int *shared = outcome + 2;
        __global uint *unsigned_shared = (__global uint *)outcome + 3;
        volatile __local uint *unsigned_slot = &arrivals;
        CHECK_ATOMICS(int, atomic_, shared);
        CHECK_ATOMICS(uint, atomic_, unsigned_shared);
        CHECK_ATOMICS(int, atomic_, slots);
        CHECK_ATOMICS(uint, atomic_, unsigned_slot);
        CHECK_ATOMICS(int, atom_, shared);
        CHECK_ATOMICS(uint, atom_, unsigned_slot);
        last = 1.5f;
        CHECK(atomic_xchg(&last, 2.5f) == 1.5f && last == 2.5f);
    }

    /* A vendor's own features. */
    int own = one;
#if defined(__CUDA_ARCH__)
    asm("mov.s32 %0, %1;" : "=r"(own) : "r"(__shfl_down_sync(__activemask(), one, 0)));
    own += threadIdx.x - get_local_id(0);
#elif defined(__HIP_DEVICE_COMPILE__)
    own = __shfl_down(one, 0) + threadIdx.x - get_local_id(0);
#endif
    CHECK(own == 1);
}
