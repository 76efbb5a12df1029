/* Virtual memory. */
#include "standins/rules/misuse.h"

#define PAGE GPU_EITHER((2 * MIB), (4 * KIB))

#if FOR_HIP
#define PAGES(name) hipMem##name
typedef void *address;
typedef hipMemGenericAllocationHandle_t handle;
#else
#define PAGES(name) DRIVER(Mem##name, 10020)
typedef CUdeviceptr address;
typedef CUmemGenericAllocationHandle handle;
#endif

#define ON_DEVICE GPU_EITHER(CU_MEM_LOCATION_TYPE_DEVICE, hipMemLocationTypeDevice)

static char *reserve(size_t bytes)
{
    address start;
    GPU_OK(PAGES(AddressReserve)(&start, bytes, 0, 0, 0));
    return (char *)start;
}

static int create(size_t bytes, handle *out)
{
    GPU_EITHER(CUmemAllocationProp, hipMemAllocationProp)
    on_device_0 = {.type = GPU_EITHER(CU_MEM_ALLOCATION_TYPE_PINNED, hipMemAllocationTypePinned),
                   .location.type = ON_DEVICE};
    return (int)PAGES(Create)(out, bytes, &on_device_0, 0);
}

static handle new_handle(size_t bytes)
{
    handle made;
    GPU_OK(create(bytes, &made));
    return made;
}

static int map(char *at, size_t bytes, handle h)
{
    return (int)PAGES(Map)((address)at, bytes, 0, h, 0);
}

static int unmap(char *at, size_t bytes)
{
    return (int)PAGES(Unmap)((address)at, bytes);
}

static int allow(char *at, size_t bytes, int device)
{
    GPU_EITHER(CUmemAccessDesc, hipMemAccessDesc)
    access = {{.type = ON_DEVICE, .id = device},
              GPU_EITHER(CU_MEM_ACCESS_FLAGS_PROT_READWRITE, hipMemAccessFlagsProtReadWrite)};
    return (int)PAGES(SetAccess)((address)at, bytes, &access, 1);
}

static char *usable_page(void)
{
    char *at = reserve(PAGE);
    GPU_OK(map(at, PAGE, new_handle(PAGE)));
    GPU_OK(allow(at, PAGE, 0));
    return at;
}

GPU_CASE(pages, handle_is_whole_pages_and_is_mapped_and_unmapped_whole)
{
    handle odd, two = new_handle(2 * PAGE);
    char *at = reserve(3 * PAGE);
    CHECK_EQ(create(PAGE + 1, &odd), INVALID_VALUE);
    CHECK_EQ(map(at, PAGE, two), NOT_SUPPORTED);
    CHECK_EQ(map(at + PAGE / 2, 2 * PAGE, two), INVALID_VALUE);
    CHECK_EQ(map(at + 2 * PAGE, 2 * PAGE, two), INVALID_VALUE);
    GPU_OK(map(at, 2 * PAGE, two));
    CHECK_EQ(map(at + PAGE, PAGE, new_handle(PAGE)), INVALID_VALUE);
    CHECK_EQ(unmap(at, PAGE), INVALID_VALUE);
    CHECK_EQ(allow(at, 3 * PAGE, 0), INVALID_VALUE);
    CHECK_EQ(PAGES(AddressFree)((address)at, 3 * PAGE), INVALID_VALUE);
    GPU_OK(unmap(at, 2 * PAGE));
    GPU_OK(PAGES(AddressFree)((address)at, 3 * PAGE));
}

GPU_CASE(pages, each_mapping_starts_without_access_and_contents_follow_the_handle)
{
    handle page = new_handle(PAGE);
    char *at = reserve(2 * PAGE);
    GPU_OK(map(at, PAGE, page));
    CHECK_EQ(GPU(MemsetAsync)(at, 7, PAGE, NULL), INVALID_VALUE);
    GPU_OK(allow(at, PAGE, 0));
    GPU_OK(GPU(MemsetAsync)(at, 7, PAGE, NULL));
    GPU_OK(GPU(DeviceSynchronize)());
    GPU_OK(unmap(at, PAGE));
    GPU_OK(map(at + PAGE, PAGE, page));
    CHECK_EQ(GPU(MemsetAsync)(at + PAGE, 8, PAGE, NULL), INVALID_VALUE);
    GPU_OK(allow(at + PAGE, PAGE, 0));
    check_device_bytes(NULL, at + PAGE, PAGE, 7);
}

GPU_CASE(pages, memory_comes_back_once_it_is_both_released_and_unmapped)
{
    handle page = new_handle(PAGE);
    char *at = reserve(PAGE);
    GPU_OK(map(at, PAGE, page));
    GPU_OK(PAGES(Release)(page));
    CHECK_EQ(machine_device(0).free_bytes, GIB - PAGE);
    GPU_OK(unmap(at, PAGE));
    CHECK_EQ(machine_device(0).free_bytes, GIB);
}

GPU_CASE(pages, peer_access_does_not_cover_them)
{
    char *at = usable_page();
    GPU_OK(GPU(SetDevice)(1));
    GPU_OK(GPU(DeviceEnablePeerAccess)(0, 0));
    unsigned char *own = app_memory(1);
    CHECK_EQ(GPU(Memcpy)(own, at, 1, GPU(MemcpyDeviceToDevice)), INVALID_VALUE);
    GPU_OK(allow(at, PAGE, 1));
    GPU_OK(GPU(Memcpy)(own, at, 1, GPU(MemcpyDeviceToDevice)));
}

MISUSE_CASE(pages, unmapping_under_queued_work_aborts, "queued work still uses")
{
    char *at = usable_page();
    stall_stream(NULL);
    GPU_OK(GPU(MemsetAsync)(at, 1, 1, NULL));
    unmap(at, PAGE);
}

#if FOR_HIP
MISUSE_CASE(pages, unmapping_two_in_one_call_aborts, "several mappings")
{
    char *at = reserve(2 * PAGE);
    GPU_OK(map(at, PAGE, new_handle(PAGE)));
    GPU_OK(map(at + PAGE, PAGE, new_handle(PAGE)));
    unmap(at, 2 * PAGE);
}

GPU_CASE(pages, access_to_a_mapping_of_another_size_fails_in_rocm_7_2)
{
    case_variable("STANDIN_VERSION", "70253211");
    char *at = reserve(3 * PAGE);
    GPU_OK(map(at, 2 * PAGE, new_handle(2 * PAGE)));
    GPU_OK(map(at + 2 * PAGE, PAGE, new_handle(PAGE)));
    GPU_OK(allow(at, 2 * PAGE, 0));
    GPU_FAILS(allow(at + 2 * PAGE, PAGE, 0), INVALID_VALUE);
}
#endif
