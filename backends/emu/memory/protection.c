#include "emu/memory/protection.h"

#include "emu/host/backing.h"
#include "emu/hostile/redzones.h"
#include "util/numbers.h"

/* It works in the host's pages, and leaves the buffer the one that it ends in. With `guard`, it
 * also leaves room for a redzone. A failure to protect only leaves a stray access uncaught. */
void tonn_emu_pages_protect(tonn_driver_device *device, const tonn_driver_location *start,
                            uint64_t bytes, bool is_accessible)
{
    uint64_t page = tonn_emu_host_page_bytes(), address = (uintptr_t)start->address;
    uint64_t redzone = device->driver->guard ? TONN_EMU_REDZONE_BYTES : 0;
    uint64_t first = tonn_round_up(address + redzone, page);
    uint64_t end = tonn_round_up(address + bytes + (is_accessible ? redzone : 0), page);
    if (first >= end)
        return;
    char *low = (char *)start->address + (first - address);
    (void)(is_accessible ? tonn_emu_space_enable : tonn_emu_space_protect)(low, end - first);
}
