/* The public calls on arenas. */
#ifndef TONN_ARENA_ARENA_H
#define TONN_ARENA_ARENA_H

#include "device/device.h"

/* At close, once no other thread can pause one. The pools go with their device. */
void tonn_arenas_destroy(tonn_device *device);

#endif
