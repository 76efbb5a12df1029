/* Stands in for the core, so that a test can call a plugin's table itself. */
#include "plugin.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

const tonn_backend *backend;
tonn_driver *driver;

static _Thread_local char message[1024];
static char emulated_sizes[64];

__attribute__((format(printf, 2, 3))) static tonn_status fail(tonn_status status,
                                                              const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it was just started */
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return status;
}

static const char *option(const tonn_backend_host *host, const char *key)
{
    (void)host;
    return strcmp(key, "emu.devices") == 0 ? emulated_sizes : NULL;
}

tonn_status plugin_try_open(const char *path, size_t *device_count)
{
    static const tonn_backend_host host = {sizeof host, .fail = fail, .option = option};
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    cr_assert(library, "%s", dlerror());
    void *symbol = dlsym(library, "tonn_backend_entry");
    cr_assert(symbol, "%s", dlerror());
    const tonn_backend *(*entry)(void);
    memcpy(&entry, &symbol, sizeof entry);
    backend = entry();
    return backend->open(&host, &driver, device_count);
}

size_t plugin_open(const char *path, size_t count, uint64_t device_bytes)
{
    snprintf(emulated_sizes, sizeof emulated_sizes, "%zux%" PRIu64, count, device_bytes);
    size_t device_count = 0;
    OK(plugin_try_open(path, &device_count));
    return device_count;
}

const char *plugin_message(void)
{
    return message;
}

void expect_failure(tonn_status status, tonn_status expected, const char *phrase)
{
    cr_expect(status == expected, "status %d, not %d: %s", (int)status, (int)expected, message);
    cr_expect(strstr(message, phrase), "no '%s' in: %s", phrase, message);
}

uint64_t resident_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    cr_assert(file && fgets(line, sizeof line, file));
    fclose(file);
    const char *second_field = line + strcspn(line, " ");
    return strtoull(second_field, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}

void sleep_ms(long ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
}
