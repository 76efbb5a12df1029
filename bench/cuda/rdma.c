/* Asks the driver which memory GPUDirect RDMA can use. No network card is needed. */
#include "card.h"
#include "cells.h"
#include "driver.h"
#include "measurements.h"

#define HEADING "RDMA-capable"

enum {
    BYTES = 8 << 20
};

static void ask_card(const char *row, CUdevice_attribute attribute)
{
    print_row(row);
    print_cell(HEADING, "%s", driver_attribute(attribute) ? "yes" : "no");
}

static void ask_pointer(CUdeviceptr address)
{
    uint64_t is_capable = 0; /* the header does not say how wide the answer is */
    CUresult result =
        cu.PointerGetAttribute
            ? cu.PointerGetAttribute(&is_capable, CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE,
                                     address)
            : CUDA_ERROR_NOT_SUPPORTED;
    if (result == CUDA_SUCCESS)
        print_cell(HEADING, "%s", is_capable ? "yes" : "no");
    else
        print_cell(HEADING, "cuPointerGetAttribute gives %s", driver_result_name(result));
}

static void ask_handle(const char *row, bool for_rdma)
{
    print_row(row);
    CUmemGenericAllocationHandle handle;
    CUresult result = driver_create(BYTES, for_rdma, &handle);
    if (result != CUDA_SUCCESS) {
        print_cell(HEADING, "cuMemCreate gives %s", driver_result_name(result));
        return;
    }
    CUdeviceptr address;
    DRIVER_MUST(cu.MemAddressReserve(&address, BYTES, 0, 0, 0));
    DRIVER_MUST(cu.MemMap(address, BYTES, 0, handle, 0));
    DRIVER_MUST(driver_allow_access(address, BYTES));
    ask_pointer(address);
}

void measure_rdma(void)
{
    driver_open();
    ask_card("the card", CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED);
    ask_card("the card, with virtual memory",
             CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED);

    print_row("memory from cudaMalloc");
    void *memory;
    CUDA_MUST(cudaMalloc(&memory, BYTES));
    ask_pointer((uintptr_t)memory);
    if (driver_page_bytes()) {
        ask_handle("a plain handle", false);
        ask_handle("a handle with gpuDirectRDMACapable", true);
    }

    print_row("a buffer of tonnage");
    const stream_pool *pool = stream_pool_open("tonnage");
    pool->create_stream(0);
    ask_pointer((uintptr_t)pool->address(pool->allocate(0, BYTES)));
}
