/* The host's memory, read from made-up /proc and /sys trees. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/os.h"
#include "base/os_memory.h"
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

static const char *new_root(const char *groups)
{
    const char *root = new_folder();
    put(root, "proc/meminfo", "MemTotal: 9000 kB\nMemFree:   100 kB\nMemAvailable:    8000 kB\n");
    put(root, "proc/self/cgroup", groups);
    return root;
}

static tonn_os_memory memory_of(const char *root)
{
    tonn_os_memory memory;
    CHECK(tonn_os_memory_read(root, &memory));
    return memory;
}

static uint64_t available(const char *root)
{
    return memory_of(root).available_bytes;
}

CASE(files, page_cache_counts_as_available)
{
    const char *root = new_root("0::/\n");
    CHECK_EQ(available(root), 8000 * KIB);
    CHECK_EQ(memory_of(root).limit_bytes, 9000 * KIB);
    put(root, "proc/meminfo",
        "MemTotal: 9000 kB\nMemAvailable: 1000 kB\nGPUActive: 20 kB\nGPUReclaim: 300 kB\n");
    CHECK_EQ(available(root), 1300 * KIB);
    CHECK(!tonn_os_memory_read(new_folder(), &(tonn_os_memory){0}));
}

CASE(files, memory_in_no_other_category_is_taken_to_be_the_drivers)
{
    const char *root = new_root("0::/\n");
    CHECK_EQ(memory_of(root).driver_bytes, 0);
    put(root, "proc/meminfo",
        "MemTotal: 9000 kB\nMemFree: 1000 kB\nMemAvailable: 1500 kB\nActive: 400 kB\n"
        "Inactive: 500 kB\nActive(anon): 300 kB\nSlab: 100 kB\nSecPageTables: 0 kB\n");
    CHECK_EQ(memory_of(root).driver_bytes, 7000 * KIB);
}

CASE(files, amdgpu_tells_its_carve_out_and_its_gtt)
{
    const char *root = new_folder();
    tonn_os_gpu_memory gpu;
    put(root, "sys/bus/pci/devices/0000:c5:00.0/mem_info_vram_total", "536870912\n");
    put(root, "sys/bus/pci/devices/0000:c5:00.0/mem_info_gtt_total", "133143986176\n");
    CHECK(tonn_os_gpu_memory_read(root, "0000:c5:00.0", &gpu));
    CHECK_EQ(gpu.vram_bytes, 512 * MIB);
    CHECK_EQ(gpu.gtt_bytes, 124 * GIB);
    CHECK(!tonn_os_gpu_memory_read(root, "0000:00:02.0", &gpu));
    CHECK(!tonn_os_gpu_memory_read(root, "", &gpu));
}

CASE(files, resident_memory_is_the_anonymous_part)
{
    const char *root = new_folder();
    CHECK_EQ(tonn_os_resident_bytes(root), 0);
    put(root, "proc/self/status", "VmRSS:\t  900 kB\nRssAnon:\t  700 kB\nRssFile:\t  200 kB\n");
    CHECK_EQ(tonn_os_resident_bytes(root), 700 * KIB);
}

CASE(files, tightest_group_up_to_the_top_wins_and_never_wraps)
{
    const char *root = new_root("0::/job/step\n");
    put(root, "sys/fs/cgroup/job/step/memory.max", "max\n");
    put(root, "sys/fs/cgroup/job/step/memory.current", "1000\n");
    CHECK_EQ(available(root), 8000 * KIB);
    put(root, "sys/fs/cgroup/job/memory.max", "50000\n");
    put(root, "sys/fs/cgroup/job/memory.current", "45000\n");
    put(root, "sys/fs/cgroup/job/memory.stat",
        "file 40000\nshmem 10000\ninactive_file 20000\nactive_file 9000\nslab_reclaimable 1000\n");
    CHECK_EQ(available(root), 35000);
    CHECK_EQ(memory_of(root).limit_bytes, 50000);
    CHECK_EQ(memory_of(root).total_bytes, 9000 * KIB);
    put(root, "sys/fs/cgroup/job/step/memory.high", "900\n");
    CHECK_EQ(available(root), 0);
}

CASE(files, container_sees_its_version_1_group_as_the_top)
{
    const char *root = new_root("5:cpu:/other\n4:memory:/docker/abc\n0::/\n");
    put(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "50000\n");
    put(root, "sys/fs/cgroup/memory/memory.usage_in_bytes", "45000\n");
    put(root, "sys/fs/cgroup/memory/memory.stat", "inactive_file 7\ntotal_inactive_file 20000\n");
    CHECK_EQ(available(root), 25000);
}
