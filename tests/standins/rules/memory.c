/* Allocations, copies and peers. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "standins/rules/misuse.h"

static bool host_can_read(const void *address)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    bool faulted = write(ends[1], address, 1) < 0 && errno == EFAULT;
    close(ends[0]);
    close(ends[1]);
    return !faulted;
}

GPU_CASE(memory, host_reaches_managed_and_pinned_but_not_device_memory)
{
    void *managed;
    GPU_OK(GPU(MallocManaged)(&managed, 1, GPU(MemAttachGlobal)));
    CHECK(host_can_read(managed) && host_can_read(app_pinned(1)));
    CHECK(!host_can_read(app_memory(1)));
}

GPU_CASE(memory, capacity_is_enforced)
{
    void *more, *all = app_memory(GIB - 4 * MIB);
    GPU_FAILS(GPU(Malloc)(&more, 1), OUT_OF_MEMORY);
    GPU_OK(GPU(Free)(all));
    GPU_FAILS(GPU(Free)(all), INVALID_VALUE);
    app_memory(1);
}

GPU_CASE(memory, transfer_past_the_end_or_in_the_wrong_direction_is_refused)
{
    unsigned char *memory = app_memory(KIB), *host = case_memory(2 * KIB);
    GPU_FAILS(GPU(Memcpy)(memory, host, KIB + 1, GPU(MemcpyHostToDevice)), INVALID_VALUE);
    GPU_FAILS(GPU(Memcpy)(memory, host, KIB, GPU(MemcpyDeviceToHost)), INVALID_VALUE);
    GPU_FAILS(GPU(MemsetAsync)(memory + 1, 0, KIB, NULL), INVALID_VALUE);
}

MISUSE_CASE(memory, overlapping_copy_aborts, "overlap")
{
    unsigned char *memory = app_memory(KIB);
    (void)GPU(Memcpy)(memory, memory + 1, 2, GPU(MemcpyDeviceToDevice));
}

GPU_CASE(memory, pageable_source_is_read_at_once_and_a_pinned_one_in_its_turn)
{
    gpu_stream stream = app_stream();
    unsigned char *memory = app_memory(2), *pageable = case_memory(1), *pinned = app_pinned(1);
    stall *stalled = stall_stream(stream);
    *pageable = *pinned = 1;
    GPU_OK(GPU(MemcpyAsync)(memory, pageable, 1, GPU(MemcpyHostToDevice), stream));
    GPU_OK(GPU(MemcpyAsync)(memory + 1, pinned, 1, GPU(MemcpyHostToDevice), stream));
    *pageable = *pinned = 2;
    stall_end_soon(stalled);
    GPU_OK(GPU(MemcpyAsync)(pageable, memory, 1, GPU(MemcpyDeviceToHost), stream));
    CHECK(stall_has_ended(stalled) && *pageable == 1);
    check_device_bytes(stream, memory + 1, 1, 2);
}

static stall *free_under_work(void)
{
    gpu_stream stream = app_stream();
    unsigned char *memory = app_memory(KIB);
    stall *stalled = stall_stream(stream);
    GPU_OK(GPU(MemsetAsync)(memory, 1, KIB, stream));
    if (getenv("STANDIN_BLOCKING"))
        stall_end_soon(stalled);
    GPU_OK(GPU(Free)(memory));
    return stalled;
}

MISUSE_CASE(memory, free_under_queued_work_aborts, "queued work still uses")
{
    free_under_work();
}

GPU_CASE(memory, free_of_a_blocking_driver_waits_for_the_device)
{
    case_variable("STANDIN_BLOCKING", "1");
    CHECK(stall_has_ended(free_under_work()));
}

GPU_CASE(memory, stream_ordered_free_takes_its_turn)
{
    gpu_stream stream = app_stream();
    gpu_pool pool;
    void *memory;
    uint64_t used, peak;
    GPU_OK(GPU(DeviceGetDefaultMemPool)(&pool, 0));
    GPU_OK(GPU(MallocAsync)(&memory, MIB, stream));
    stall *stalled = stall_stream(stream);
    GPU_OK(GPU(FreeAsync)(memory, stream));
    CHECK_EQ(MACHINE->usage().allocations, 1);
    stall_end(stalled);
    GPU_OK(GPU(StreamSynchronize)(stream));
    GPU_OK(GPU(MemPoolGetAttribute)(pool, GPU(MemPoolAttrUsedMemCurrent), &used));
    GPU_OK(GPU(MemPoolGetAttribute)(pool, GPU(MemPoolAttrReservedMemHigh), &peak));
    CHECK(used == 0 && peak == MIB);
}

GPU_CASE(peers, access_goes_one_way)
{
    unsigned char *on_0 = app_memory(KIB);
    GPU_OK(GPU(DeviceEnablePeerAccess)(1, 0));
    GPU_FAILS(GPU(DeviceEnablePeerAccess)(1, 0), PEER_ALREADY_ENABLED);
    GPU_OK(GPU(SetDevice)(1));
    unsigned char *on_1 = app_memory(KIB);
    GPU_FAILS(GPU(DeviceDisablePeerAccess)(0), PEER_NOT_ENABLED);
    GPU_OK(MACHINE->launch_copy(NULL, on_1, on_0, KIB));
    CHECK_EQ(GPU(DeviceSynchronize)(), ILLEGAL_ADDRESS);
    GPU_OK(GPU(SetDevice)(0));
    GPU_OK(MACHINE->launch_copy(NULL, on_0, on_1, KIB));
    GPU_OK(GPU(DeviceSynchronize)());
    CHECK_EQ(machine_device(0).peer_bytes, KIB);
}

GPU_CASE(peers, missing_link_is_refused_and_a_ninth_peer_too)
{
    case_variable("STANDIN_DEVICES", "8MiB,8MiB,8MiB,8MiB,8MiB,8MiB,8MiB,8MiB,8MiB,8MiB");
    case_variable("STANDIN_PEERS", "0-1,0-2,0-3,0-4,0-5,0-6,0-7,0-8,0-9");
    for (int peer = 1; peer <= 8; peer++)
        GPU_OK(GPU(DeviceEnablePeerAccess)(peer, 0));
    GPU_FAILS(GPU(DeviceEnablePeerAccess)(9, 0), TOO_MANY_PEERS);
    GPU_OK(GPU(SetDevice)(1));
    GPU_FAILS(GPU(DeviceEnablePeerAccess)(0, 0), PEER_UNSUPPORTED);
}

GPU_CASE(peers, corrupt_link_spoils_direct_copies_alone)
{
    MACHINE->corrupt_link(0, 1, true);
    GPU_OK(GPU(SetDevice)(1));
    unsigned char *far = app_memory(1);
    GPU_OK(GPU(SetDevice)(0));
    unsigned char *near = app_memory(1);
    GPU_OK(GPU(Memcpy)(near, far, 1, GPU(MemcpyDeviceToDevice)));
    check_device_bytes(NULL, near, 1, 0);
    GPU_OK(GPU(DeviceEnablePeerAccess)(1, 0));
    GPU_OK(GPU(Memcpy)(near, far, 1, GPU(MemcpyDeviceToDevice)));
    check_device_bytes(NULL, near, 1, 0x40);
}
