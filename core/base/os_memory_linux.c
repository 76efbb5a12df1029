/* How much of the host's memory is available, by /proc/meminfo and the control groups. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "base/os_sharing.h"

/* Where a version of control groups keeps its figures. */
typedef struct hierarchy {
    const char *mount;
    const char *limits[2];
    const char *usage;
    const char *caches[2]; /* in memory.stat; they leave out tmpfs, which cannot be dropped */
} hierarchy;

static const hierarchy version_1 = {"/sys/fs/cgroup/memory",
                                    {"memory.limit_in_bytes"},
                                    "memory.usage_in_bytes",
                                    {"total_inactive_file ", "total_active_file "}};
static const hierarchy version_2 = {"/sys/fs/cgroup",
                                    {"memory.max", "memory.high"},
                                    "memory.current",
                                    {"inactive_file ", "active_file "}};

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* The number on the first line that starts with `key`. The word "max" is none. */
static bool read_figure(const char *folder, const char *name, const char *key, uint64_t *out)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return false;
    bool found = false;
    for (char line[256]; !found && fgets(line, sizeof line, file);) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *end;
        *out = strtoull(line + strlen(key), &end, 10);
        found = end != line + strlen(key);
    }
    fclose(file);
    return found;
}

static uint64_t room_in_group(const hierarchy *kind, const char *folder)
{
    uint64_t limit = UINT64_MAX;
    uint64_t used = 0;
    uint64_t figure;
    for (size_t i = 0; i < 2 && kind->limits[i]; i++)
        if (read_figure(folder, kind->limits[i], "", &figure))
            limit = tonn_min(limit, figure);
    if (read_figure(folder, kind->usage, "", &figure))
        used = figure;
    for (size_t i = 0; i < 2; i++)
        if (read_figure(folder, "memory.stat", kind->caches[i], &figure))
            used -= tonn_min(used, figure);
    return limit - tonn_min(limit, used);
}

/* Every group up to the top counts. A container may see its own group as the top, under a name that
 * does not exist there. */
static uint64_t room_in_groups(const char *root, const hierarchy *kind, const char *group)
{
    char folder[PATH_MAX];
    size_t top_length = strlen(root) + strlen(kind->mount);
    if (snprintf(folder, sizeof folder, "%s%s%s", root, kind->mount, group) >= (int)sizeof folder)
        return UINT64_MAX;
    uint64_t room = room_in_group(kind, folder);
    for (char *slash; (slash = strrchr(folder + top_length, '/'));) {
        *slash = '\0';
        room = tonn_min(room, room_in_group(kind, folder));
    }
    return room;
}

/* A line is "ID:CONTROLLERS:GROUP", with no controllers for version 2. */
static uint64_t room_by_line(const char *root, char *line)
{
    line[strcspn(line, "\n")] = '\0';
    char *controllers = strchr(line, ':');
    char *group = controllers ? strchr(++controllers, ':') : NULL;
    if (!group)
        return UINT64_MAX;
    *group++ = '\0';
    if (!*controllers)
        return room_in_groups(root, &version_2, group);
    return strstr(controllers, "memory") ? room_in_groups(root, &version_1, group) : UINT64_MAX;
}

bool tonn_os_available_bytes(const char *root, uint64_t *out)
{
    uint64_t kib = 0;
    bool known = read_figure(root, "proc/meminfo", "MemAvailable:", &kib);
    *out = known ? kib * TONN_KIB : 0;
    FILE *groups = open_in(root, "proc/self/cgroup");
    if (!groups)
        return known;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);)
        *out = tonn_min(*out, room_by_line(root, line));
    fclose(groups);
    return known;
}
