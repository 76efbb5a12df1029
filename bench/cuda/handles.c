/* What the driver's virtual memory costs, call by call, as the card fills and empties. */
#include <stdlib.h>

#include "card.h"
#include "cells.h"
#include "driver.h"
#include "measurements.h"
#include "support.h"

typedef struct fill {
    size_t handle_bytes;
    bool for_rdma;
    CUdeviceptr base;
    CUmemGenericAllocationHandle *handles;
    double *opening_ns; /* of each handle: to create it, map it and set its access */
    size_t count;
    double create_ns, map_ns, access_ns;
} fill;

/* Adds the time since `*since_ns` to a sum, and starts the next interval. */
static void add_interval(double *sum_ns, double *since_ns)
{
    double now = now_ns();
    *sum_ns += now - *since_ns;
    *since_ns = now;
}

/* Page tables take memory too, so any of the three calls may run out of it. */
static CUresult add_handle(fill *self)
{
    CUdeviceptr address = self->base + self->count * self->handle_bytes;
    CUmemGenericAllocationHandle *handle = &self->handles[self->count];
    double start_ns = now_ns(), since_ns = start_ns;
    CUresult result = driver_create(self->handle_bytes, self->for_rdma, handle);
    if (result != CUDA_SUCCESS)
        return result;
    add_interval(&self->create_ns, &since_ns);
    if ((result = cu.MemMap(address, self->handle_bytes, 0, *handle, 0)) == CUDA_SUCCESS) {
        add_interval(&self->map_ns, &since_ns);
        if ((result = driver_allow_access(address, self->handle_bytes)) == CUDA_SUCCESS) {
            add_interval(&self->access_ns, &since_ns);
            self->opening_ns[self->count++] = since_ns - start_ns;
            return result;
        }
        DRIVER_MUST(cu.MemUnmap(address, self->handle_bytes));
    }
    DRIVER_MUST(cu.MemRelease(*handle));
    return result;
}

static void print_growth(const fill *self)
{
    size_t tenth = (self->count + 9) / 10;
    double first_ns = 0, last_ns = 0;
    for (size_t i = 0; i < tenth; i++) {
        first_ns += self->opening_ns[i];
        last_ns += self->opening_ns[self->count - 1 - i];
    }
    print_mib("filled", (double)(self->count * self->handle_bytes));
    print_ms("create", self->create_ns);
    print_ms("map", self->map_ns);
    print_ms("set access", self->access_ns);
    print_cell("us a handle, first tenth", "%.1f", first_ns / (double)tenth / 1e3);
    print_cell("us a handle, last tenth", "%.1f", last_ns / (double)tenth / 1e3);
}

static void empty(const fill *self)
{
    double start_ns = now_ns();
    for (size_t i = 0; i < self->count; i++)
        DRIVER_MUST(cu.MemUnmap(self->base + i * self->handle_bytes, self->handle_bytes));
    print_ms("unmap", now_ns() - start_ns);
    start_ns = now_ns();
    for (size_t i = 0; i < self->count; i++)
        DRIVER_MUST(cu.MemRelease(self->handles[i]));
    print_ms("release", now_ns() - start_ns);
}

void measure_handles(uint64_t handle_bytes, bool for_rdma, double seconds)
{
    driver_open();
    size_t page_bytes = driver_page_bytes();
    if (!page_bytes)
        card_skip("the card has no virtual memory");
    if (handle_bytes % page_bytes)
        card_skip("the card's pages are of %zu KiB", page_bytes >> 10);
    if (for_rdma && !driver_attribute(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED))
        card_skip("the card has no RDMA with virtual memory");
    card_need_room(2 * handle_bytes);

    uint64_t free_bytes = card_free_bytes();
    size_t most = card_room_bytes() / handle_bytes;
    fill self = {.handle_bytes = handle_bytes,
                 .for_rdma = for_rdma,
                 .handles = zeroed(most, sizeof *self.handles),
                 .opening_ns = zeroed(most, sizeof *self.opening_ns)};
    DRIVER_MUST(cu.MemAddressReserve(&self.base, most * handle_bytes, 0, 0, 0));
    CUresult result;
    double end_ns = now_ns() + seconds * 1e9;
    do
        result = add_handle(&self);
    while (result == CUDA_SUCCESS && self.count < most && now_ns() < end_ns);
    if (!self.count)
        die("the first handle gave %s", driver_result_name(result));
    print_cell("ended by", "%s",
               result != CUDA_SUCCESS ? driver_result_name(result)
               : self.count < most    ? "the clock"
                                      : "a full card");
    print_growth(&self);
    empty(&self);
    print_mib("not back", (double)free_bytes - (double)card_free_bytes());
    DRIVER_MUST(cu.MemAddressFree(self.base, most * handle_bytes));
    print_mib("nor with the range freed", (double)free_bytes - (double)card_free_bytes());
    free(self.handles);
    free(self.opening_ns);
}
