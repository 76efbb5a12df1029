/* Showing a device's arenas to the other processes of a shared budget. */
#include "pause/pause.h"

void tonn_arenas_publish(tonn_device *device)
{
    (void)device;
}

uint64_t tonn_arenas_next_offer(tonn_device *device)
{
    return ++device->offer_count;
}
