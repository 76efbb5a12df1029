/* Reads the host's memory figures from /proc, the control groups and sysfs. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/os_memory.h"
#include "util/compiler.h"
#include "util/numbers.h"

/* Version 1 spells "no limit" as nearly 2^63. */
#define NO_LIMIT_BYTES ((uint64_t)1 << 62)

/* Where a version of control groups keeps its figures. */
typedef struct hierarchy {
    const char *mount;
    const char *limits[2];
    const char *usage;
    const char *caches[3]; /* in memory.stat; they leave out tmpfs, which cannot be dropped */
} hierarchy;

static const hierarchy version_1 = {"/sys/fs/cgroup/memory",
                                    {"memory.limit_in_bytes"},
                                    "memory.usage_in_bytes",
                                    {"total_inactive_file ", "total_active_file "}};
static const hierarchy version_2 = {"/sys/fs/cgroup",
                                    {"memory.max", "memory.high"},
                                    "memory.current",
                                    {"inactive_file ", "active_file ", "slab_reclaimable "}};

/* Callers may hold a lock, so "c" makes the file no cancellation point. */
static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < (int)sizeof path ? fopen(path, "rce") : NULL;
}

/* For each key, reads the number on the first line that starts with it. Returns a bit for each key
 * that had a number; "max" is not one. */
static unsigned read_figures(const char *folder, const char *name, const char *const *keys,
                             size_t count, uint64_t *out)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    unsigned found = 0;
    for (char line[256]; found != (1U << count) - 1 && fgets(line, sizeof line, file);) {
        for (size_t i = 0; i < count; i++) {
            if (found >> i & 1 || strncmp(line, keys[i], strlen(keys[i])) != 0)
                continue;
            char *start = line + strlen(keys[i]), *end;
            out[i] = strtoull(start, &end, 10);
            found |= (unsigned)(end != start) << i;
        }
    }
    fclose(file);
    return found;
}

static bool read_figure(const char *folder, const char *name, const char *key, uint64_t *out)
{
    return read_figures(folder, name, &key, 1, out);
}

/* Lowers the figures to what the group allows. */
static void apply_group(const hierarchy *kind, const char *folder, tonn_os_memory *memory)
{
    uint64_t limit = UINT64_MAX;
    uint64_t used = 0;
    uint64_t figure;
    for (size_t i = 0; i < 2 && kind->limits[i]; i++)
        if (read_figure(folder, kind->limits[i], "", &figure))
            limit = tonn_min(limit, figure);
    if (limit >= NO_LIMIT_BYTES)
        return;
    if (read_figure(folder, kind->usage, "", &figure))
        used = figure;
    uint64_t caches[3] = {0};
    read_figures(folder, "memory.stat", kind->caches, kind->caches[2] ? 3 : 2, caches);
    used = tonn_sub_or_zero(used, caches[0] + caches[1] + caches[2]);
    memory->limit_bytes = tonn_min(memory->limit_bytes, limit);
    memory->available_bytes = tonn_min(memory->available_bytes, tonn_sub_or_zero(limit, used));
}

/* Applies the group and all its ancestors. In a container the root may be the process's own group,
 * and the path from /proc may then not exist. */
static void apply_groups(const char *root, const hierarchy *kind, const char *group,
                         tonn_os_memory *memory)
{
    char folder[PATH_MAX];
    size_t top_length = strlen(root) + strlen(kind->mount);
    if (snprintf(folder, sizeof folder, "%s%s%s", root, kind->mount,
                 strcmp(group, "/") == 0 ? "" : group) >= (int)sizeof folder)
        return;
    apply_group(kind, folder, memory);
    for (char *slash; (slash = strrchr(folder + top_length, '/'));) {
        *slash = '\0';
        apply_group(kind, folder, memory);
    }
}

/* A line is "ID:CONTROLLERS:GROUP", with no controllers for version 2. */
static void apply_line(const char *root, char *line, tonn_os_memory *memory)
{
    line[strcspn(line, "\n")] = '\0';
    char *controllers = strchr(line, ':');
    char *group = controllers ? strchr(++controllers, ':') : NULL;
    if (!group)
        return;
    *group++ = '\0';
    if (!*controllers || strstr(controllers, "memory"))
        apply_groups(root, *controllers ? &version_1 : &version_2, group, memory);
}

bool tonn_os_memory_read(const char *root, tonn_os_memory *out)
{
    /* GPUReclaim is what the kernel's GPU drivers cache; MemAvailable leaves it out. */
    static const char *const keys[] = {
        "MemTotal:",    "MemAvailable:", "GPUReclaim:", "MemFree:",     "Active:",
        "Inactive:",    "Unevictable:",  "Slab:",       "KernelStack:", "PageTables:",
        "VmallocUsed:", "Hugetlb:",      "Balloon:"};
    /* The indexes of the first keys. Those from GPU_RECLAIM on are parts of the total. */
    enum {
        TOTAL,
        AVAILABLE,
        GPU_RECLAIM,
        FREE,
        ACTIVE,
        INACTIVE
    };
    const unsigned needed = 1U << TOTAL | 1U << AVAILABLE;
    const unsigned main_parts = 1U << FREE | 1U << ACTIVE | 1U << INACTIVE;
    uint64_t kib[TONN_COUNT_OF(keys)] = {0};
    unsigned found = read_figures(root, "proc/meminfo", keys, TONN_COUNT_OF(keys), kib);
    if ((found & needed) != needed)
        return false;
    uint64_t other_kib = (found & main_parts) == main_parts ? kib[TOTAL] : 0;
    for (size_t i = GPU_RECLAIM; i < TONN_COUNT_OF(keys); i++)
        other_kib = tonn_sub_or_zero(other_kib, kib[i]);
    *out = (tonn_os_memory){kib[TOTAL] * TONN_KIB, kib[TOTAL] * TONN_KIB,
                            (kib[AVAILABLE] + kib[GPU_RECLAIM]) * TONN_KIB, other_kib * TONN_KIB};
    FILE *groups = open_in(root, "proc/self/cgroup");
    if (!groups)
        return true;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);)
        apply_line(root, line, out);
    fclose(groups);
    return true;
}

uint64_t tonn_os_resident_bytes(const char *root)
{
    uint64_t kib;
    return read_figure(root, "proc/self/status", "RssAnon:", &kib) ? kib * TONN_KIB : 0;
}

bool tonn_os_gpu_memory_read(const char *root, const char *pci_address, tonn_os_gpu_memory *out)
{
    char folder[PATH_MAX];
    return snprintf(folder, sizeof folder, "%s/sys/bus/pci/devices/%s", root, pci_address) <
               (int)sizeof folder &&
           read_figure(folder, "mem_info_vram_total", "", &out->vram_bytes) &&
           read_figure(folder, "mem_info_gtt_total", "", &out->gtt_bytes);
}
