#include "emu/compile/library.h"

#include "common/descriptor.h"
#include "emu/host/fail.h"
#include "emu/host/shared_file.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    char text[256];
} file_name;

/* dlopen takes a name that it knows for a library that it has loaded, and descriptors are reused.
 * So the name also spells the file's inode, in steps that lead nowhere. It has the process's number
 * and not "self", which a debugger would take for itself. */
static bool name_file(int descriptor, file_name *out)
{
    struct stat about;
    char process[32] = "";
    if (fstat(descriptor, &about) != 0 || readlink("/proc/self", process, sizeof process - 1) < 0)
        return false;
    char *end = stpcpy(stpcpy(stpcpy(out->text, "/proc/"), process), "/fd/");
    for (uint64_t bits = about.st_ino; bits; bits >>= 1)
        end = stpcpy(end, bits & 1 ? "./" : "/");
    return snprintf(end, 16, "%d", descriptor) > 0;
}

/* Calls `fail` if it returns NULL. */
static void *open_image(const tonn_backend_host *host, tonn_emu_image image)
{
    file_name name;
    const int descriptor = tonn_emu_file_create(image.bytes);
    const bool is_ready = descriptor >= 0 &&
                          write(descriptor, image.start, image.bytes) == (ssize_t)image.bytes &&
                          name_file(descriptor, &name);
    void *handle = NULL;
    if (!is_ready)
        host->fail(TONN_UNAVAILABLE,
                   "cannot load the compiled program through a descriptor in /proc: %s",
                   strerror(errno));
    else if (!(handle = dlopen(name.text, RTLD_NOW | RTLD_LOCAL)))
        host->fail(TONN_UNAVAILABLE, "cannot load the compiled program: %s", dlerror());
    if (descriptor >= 0)
        tonn_plugin_close(descriptor);
    return handle;
}

tonn_status tonn_emu_library_load(const tonn_backend_host *host, tonn_emu_image image,
                                  tonn_emu_library **out)
{
    tonn_emu_library *library = calloc(1, sizeof *library);
    if (!library)
        return tonn_emu_no_host_memory(host, "a program");
    if (!(library->handle = open_image(host, image))) {
        free(library);
        return TONN_UNAVAILABLE;
    }
    struct link_map *map = NULL;
    void *symbol = dlsym(library->handle, "tonn_runtime");
    if (!symbol || dlinfo(library->handle, RTLD_DI_LINKMAP, (void *)&map) != 0) {
        host->fail(TONN_UNAVAILABLE, "cannot use the compiled program: %s", dlerror());
        tonn_emu_library_unload(library);
        return TONN_UNAVAILABLE;
    }
    tonn_emu_runtime *(*get_runtime)(void);
    memcpy((void *)&get_runtime, (void *)&symbol, sizeof symbol);
    library->base = (char *)map->l_addr;
    library->runtime = get_runtime();
    library->runtime->move = memmove;
    library->runtime->set = memset;
    *out = library;
    return TONN_OK;
}

void tonn_emu_library_unload(tonn_emu_library *library)
{
    (void)dlclose(library->handle);
    free(library);
}
