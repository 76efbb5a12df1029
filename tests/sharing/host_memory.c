/* The host's available memory, read from made-up /proc and /sys trees. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/os_sharing.h"
#include "support/fixture.h"
#include "support/plugin_folder.h"

static void put(const char *root, const char *name, const char *text)
{
    char path[TONN_OS_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    CHECK(file != NULL);
    fputs(text, file);
    fclose(file);
}

static const char *new_host(const char *groups)
{
    const char *root = new_folder();
    put(root, "proc/meminfo", "MemTotal: 9000 kB\nMemFree:   100 kB\nMemAvailable:    8000 kB\n");
    put(root, "proc/self/cgroup", groups);
    return root;
}

static uint64_t available(const char *root)
{
    uint64_t bytes;
    CHECK(tonn_os_available_bytes(root, &bytes));
    return bytes;
}

CASE(host_memory, page_cache_counts_as_available)
{
    uint64_t bytes;
    CHECK_EQ(available(new_host("0::/\n")), 8000 * KIB);
    CHECK(!tonn_os_available_bytes(new_folder(), &bytes));
}

CASE(host_memory, tightest_group_up_to_the_top_wins_and_never_wraps)
{
    const char *root = new_host("0::/job/step\n");
    put(root, "sys/fs/cgroup/job/step/memory.max", "max\n");
    put(root, "sys/fs/cgroup/job/step/memory.current", "1000\n");
    CHECK_EQ(available(root), 8000 * KIB);
    put(root, "sys/fs/cgroup/job/memory.max", "50000\n");
    put(root, "sys/fs/cgroup/job/memory.current", "45000\n");
    put(root, "sys/fs/cgroup/job/memory.stat",
        "file 40000\nshmem 10000\ninactive_file 20000\nactive_file 10000\n");
    CHECK_EQ(available(root), 35000);
    put(root, "sys/fs/cgroup/job/step/memory.high", "900\n");
    CHECK_EQ(available(root), 0);
}

CASE(host_memory, container_sees_its_version_1_group_as_the_top)
{
    const char *root = new_host("5:cpu:/other\n4:memory:/docker/abc\n0::/\n");
    put(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "50000\n");
    put(root, "sys/fs/cgroup/memory/memory.usage_in_bytes", "45000\n");
    put(root, "sys/fs/cgroup/memory/memory.stat", "inactive_file 7\ntotal_inactive_file 20000\n");
    CHECK_EQ(available(root), 25000);
}
