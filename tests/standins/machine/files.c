#include "standins/machine/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "standins/machine/codes.h"
#include "standins/machine/settings.h"

/* It follows the memory's bytes. */
typedef struct trailer {
    char vendor[8];
    uint8_t uuid[16];
    uint8_t pci_bus;
} trailer;

static trailer trailer_of(int device)
{
    trailer made = {.pci_bus = settings.pci_buses[device]};
    memcpy(made.vendor, vendor.name, strlen(vendor.name));
    memcpy(made.uuid, settings.uuids[device], sizeof made.uuid);
    return made;
}

/* Takes over the descriptor. */
static int map_file(int descriptor, int device, size_t bytes, memory_file *out)
{
    void *at = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, descriptor, 0);
    if (at == MAP_FAILED) {
        close(descriptor);
        return OUT_OF_MEMORY;
    }
    *out = (memory_file){descriptor, device, bytes, at};
    return OK;
}

int file_create(int device, size_t bytes, memory_file *out)
{
    const trailer end = trailer_of(device);
    int descriptor = memfd_create("standin", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor < 0)
        return OUT_OF_MEMORY;
    if (pwrite(descriptor, &end, sizeof end, (off_t)bytes) != sizeof end ||
        fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK) != 0) {
        close(descriptor);
        return OUT_OF_MEMORY;
    }
    int code = map_file(descriptor, device, bytes, out);
    if (!code && settings.dirty_memory)
        memset(out->bytes, 0xa5, bytes);
    return code;
}

int file_import(int descriptor, memory_file *out)
{
    struct stat file;
    trailer end;
    if (fcntl(descriptor, F_GET_SEALS) != F_SEAL_SHRINK || fstat(descriptor, &file) != 0 ||
        file.st_size <= (off_t)sizeof end ||
        pread(descriptor, &end, sizeof end, file.st_size - (off_t)sizeof end) != sizeof end)
        return INVALID_VALUE;
    for (int device = 0; device < settings.device_count; device++) {
        const trailer own = trailer_of(device);
        if (memcmp(&own, &end, sizeof end) == 0)
            return map_file(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), device,
                            (size_t)file.st_size - sizeof end, out);
    }
    return INVALID_DEVICE;
}
