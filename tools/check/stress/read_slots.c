/* Hands out the parts of one pinned allocation. */
#include "read_slots.h"

#include "stop.h"
#include "support/clock.h"

void read_slots_open(read_slots *own, model *device)
{
    if (device->info.type != TONN_DEVICE_GPU)
        return;
    void *memory;
    CHECK_OK(tonn_host_alloc(device->device, SLOT_COUNT * SLOT_BYTES, &memory));
    model_add_host(device, SLOT_COUNT * SLOT_BYTES);
    for (size_t i = 0; i < SLOT_COUNT; i++)
        own->slots[i].bytes = (unsigned char *)memory + i * SLOT_BYTES;
}

read_slot *read_slots_take(read_slots *own)
{
    for (size_t i = 0; i < SLOT_COUNT && own->slots[i].bytes; i++)
        if (!atomic_exchange(&own->slots[i].is_taken, true))
            return &own->slots[i];
    return NULL;
}

void read_slots_close(read_slots *own, model *device)
{
    if (!own->slots[0].bytes)
        return;
    for (size_t i = 0; i < SLOT_COUNT; i++)
        while (atomic_load(&own->slots[i].is_taken))
            pause_us(500);
    model_add_host(device, -(SLOT_COUNT * SLOT_BYTES));
    CHECK_OK(tonn_host_free(device->device, own->slots[0].bytes));
}
