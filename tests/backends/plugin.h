/* Stands in for the core, so that a test can call a plugin's table itself. */
#ifndef TONN_TESTS_BACKENDS_PLUGIN_H
#define TONN_TESTS_BACKENDS_PLUGIN_H

#include <tonnage/backend.h>

#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

/* Criterion gives each test a process, so these are the test's own. */
extern const tonn_backend *backend;
extern tonn_driver *driver;

/* Loads the plugin at `path` and opens it, with emu.devices set to `count` x `device_bytes`.
 * Returns how many devices it has. */
size_t plugin_open(const char *path, size_t count, uint64_t device_bytes);
tonn_status plugin_try_open(const char *path, size_t *device_count);

/* Arguments for the table's operations. */
#define REQUEST(...)                                                                               \
    (&(tonn_driver_memory_request){.struct_size = sizeof(tonn_driver_memory_request), __VA_ARGS__})
#define LOCATION(...)                                                                              \
    (&(tonn_driver_location){.struct_size = sizeof(tonn_driver_location), __VA_ARGS__})
#define ON_HOST(pointer) LOCATION(.address = (void *)(pointer), .on_host = true)

/* Emulation and the stand-ins have pages of this size. */
#define PAGE (2 * MIB)
#define PAGE_GROUPS(count, pages_each)                                                             \
    REQUEST(.bytes = PAGE * (count) * (pages_each), .group_bytes = PAGE * (pages_each))

/* The plugin's message for this thread's last failure. */
const char *plugin_message(void);
void expect_failure(tonn_status status, tonn_status expected, const char *phrase);

/* The process's memory that is really in use. */
uint64_t resident_bytes(void);

void sleep_ms(long ms);

#define OK(call) cr_assert((call) == TONN_OK, "%s: %s", #call, plugin_message())

#endif
