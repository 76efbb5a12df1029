/* A third party's plugin: emulation that calls itself a GPU, takes no lent stream, and has the
 * fault that TEST_FAULT names. The build defines EMU_PLUGIN. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tonnage/backend.h>
#include <unistd.h>

static const tonn_backend *emu;
static const tonn_backend_host *core;

static bool has_fault(const char *name)
{
    const char *fault = getenv("TEST_FAULT");
    return fault && strcmp(fault, name) == 0;
}

/* Uses a signal that no sanitizer catches and that leaves no core file. */
static void crash(void)
{
    fputs("last words\n\033[2J\xff", stderr);
    raise(SIGUSR1);
}

/* The file is for a test that waits until the hang has begun. */
static void hang(void)
{
    FILE *mark = fopen("hanging", "w");
    if (mark)
        fclose(mark);
    for (;;)
        pause();
}

static tonn_status open_driver(const tonn_backend_host *host, tonn_driver **out, size_t *count)
{
    core = host;
    if (has_fault("crash-on-listing"))
        crash();
    return emu->open(host, out, count);
}

static tonn_status device_describe(tonn_driver *driver, size_t ordinal,
                                   tonn_driver_device_info *out)
{
    tonn_status status = emu->device_describe(driver, ordinal, out);
    snprintf(out->name, sizeof out->name, "Odd \"GPU\"\033[2J\xff");
    out->type = TONN_DEVICE_GPU;
    return status;
}

static tonn_status device_open(tonn_driver *driver, size_t ordinal, tonn_driver_device **out)
{
    if (has_fault("second-is-busy") && ordinal == 1)
        return core->fail(TONN_UNAVAILABLE, "another process has it to itself");
    if (has_fault("crash-at-exit"))
        atexit(crash);
    return emu->device_open(driver, ordinal, out);
}

static tonn_status write_memory(tonn_driver_stream *stream, const tonn_driver_location *dst,
                                const tonn_driver_location *src, uint64_t bytes)
{
    if (has_fault("hang-on-write"))
        hang();
    return emu->write(stream, dst, src, bytes);
}

static tonn_status copy(tonn_driver_stream *stream, const tonn_driver_location *dst,
                        const tonn_driver_location *src, uint64_t bytes)
{
    if (has_fault("crash"))
        crash();
    if (has_fault("hang"))
        hang();
    if (has_fault("corrupt"))
        return emu->fill(stream, dst, "?", 1, bytes);
    return emu->copy(stream, dst, src, bytes);
}

static tonn_status range_reserve(tonn_driver_device *device,
                                 const tonn_driver_memory_request *request, tonn_driver_memory *out)
{
    if (has_fault("refuses-pages"))
        return core->fail(TONN_UNSUPPORTED, "no virtual memory after all");
    return emu->range_reserve(device, request, out);
}

static tonn_status pages_create(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, uint64_t *pages)
{
    if (has_fault("lacks-pages"))
        return core->fail(TONN_OUT_OF_MEMORY, "out of memory");
    return emu->pages_create(device, request, pages);
}

const tonn_backend *tonn_backend_entry(void)
{
    static tonn_backend table;
    void *library = dlopen(EMU_PLUGIN, RTLD_NOW | RTLD_LOCAL);
    void *address = library ? dlsym(library, "tonn_backend_entry") : NULL;
    if (!address)
        return NULL;
    const tonn_backend *(*entry)(void);
    memcpy(&entry, &address, sizeof entry);
    emu = entry();
    table = *emu;
    table.struct_size = offsetof(tonn_backend, device_borrow);
    table.flags = 0;
    table.open = open_driver;
    table.device_describe = device_describe;
    table.device_open = device_open;
    table.write = write_memory;
    table.copy = copy;
    table.range_reserve = range_reserve;
    table.pages_create = pages_create;
    return &table;
}
