/* Checks samples of memory use, and reads the resident set. */
#include "memory_watch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stress/stop.h"
#include "support/heap_bytes.h"

/* malloc_trim leaves the free tops of the threads' arenas resident, and emulated slabs pass through
 * them. */
void memory_watch_prepare(void)
{
    mallopt(M_ARENA_MAX, 1);
}

void memory_watch_add(memory_watch *watch, size_t bytes, bool is_warming)
{
    size_t *most = is_warming ? &watch->warm_bytes : &watch->later_bytes;
    if (bytes > *most)
        *most = bytes;
    CHECK(watch->later_bytes <= watch->warm_bytes + watch->slack_bytes,
          "%s grew from %zu KiB to %zu KiB", watch->name, watch->warm_bytes >> 10, bytes >> 10);
}

size_t resident_bytes(void)
{
    if (__sanitizer_get_current_allocated_bytes)
        return 0;
    malloc_trim(0);
    char line[256];
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(line, sizeof line, file), "/proc/self/statm cannot be read");
    fclose(file);
    return strtoull(line + strcspn(line, " "), NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}
