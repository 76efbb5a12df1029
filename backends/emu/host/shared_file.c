#include "emu/host/shared_file.h"

#include "common/descriptor.h"

#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* Nobody can then shorten the file, which would make its mappings fault. */
#define SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

int tonn_emu_file_create(uint64_t bytes)
{
    int descriptor = tonn_plugin_own_descriptor(
        memfd_create("tonnage-emulated-pages", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (descriptor < 0 ||
        (ftruncate(descriptor, (off_t)bytes) == 0 && fcntl(descriptor, F_ADD_SEALS, SEALS) == 0))
        return descriptor;
    tonn_plugin_close(descriptor);
    return -1;
}

/* Only /proc can take the right to write away. Without it, a read-only buffer is still mapped as
 * one, which is all that a GPU's driver offers. */
int tonn_emu_file_reopen(int descriptor, bool is_read_only)
{
    if (!is_read_only)
        return tonn_plugin_copy_descriptor(descriptor);
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/thread-self/fd/%d", descriptor);
    int cancel_state = tonn_plugin_disable_cancel();
    int reopened = tonn_plugin_own_descriptor(open(path, O_RDONLY | O_CLOEXEC));
    tonn_plugin_restore_cancel(cancel_state);
    return reopened >= 0 ? reopened : tonn_plugin_copy_descriptor(descriptor);
}

const char *tonn_emu_file_fault(int descriptor, uint64_t bytes, bool is_read_only)
{
    struct stat file;
    struct statfs system;
    int seals = fcntl(descriptor, F_GET_SEALS), mode = fcntl(descriptor, F_GETFL) & O_ACCMODE;
    if (seals < 0 || (seals & SEALS) != SEALS || (seals & (F_SEAL_WRITE | F_SEAL_FUTURE_WRITE)) ||
        fstat(descriptor, &file) != 0 || fstatfs(descriptor, &system) != 0 ||
        system.f_type != TMPFS_MAGIC || mode == O_WRONLY)
        return "it is not the memory of an emulated device";
    if ((uint64_t)file.st_size != bytes)
        return (uint64_t)file.st_size < bytes ? "its memory is shorter than the size given"
                                              : "its memory is longer than the size given";
    return mode == O_RDONLY && !is_read_only ? "its memory is read-only" : NULL;
}

bool tonn_emu_file_map(int descriptor, void *address, uint64_t bytes, bool is_read_only)
{
    if (mmap(address, bytes, is_read_only ? PROT_READ : PROT_READ | PROT_WRITE,
             MAP_SHARED | MAP_FIXED | MAP_NORESERVE, descriptor, 0) == MAP_FAILED)
        return false;
    (void)madvise(address, bytes, MADV_DONTDUMP);
    return true;
}

bool tonn_emu_file_unmap(void *address, uint64_t bytes)
{
    return mmap(address, bytes, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) != MAP_FAILED;
}
