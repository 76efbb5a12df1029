#include "config/table.h"

#include "base/os_sharing.h"
#include "config/values.h"
#include "util/compiler.h"

#define AMOUNTS "6GiB, 80%, a list with one for each device, or entries such as cuda:1=6GiB"
#define OPTION(key_text, default_text, syntax_text, help_text)                                     \
    .option.key = (key_text), .option.default_value = (default_text),                              \
    .option.syntax = (syntax_text), .option.help = (help_text)
#define CHOICE(key, default_text, choices, help)                                                   \
    OPTION(key, default_text, choices, help), .option.words = (choices)

const tonn_option_row tonn_core_options[] = {
    {OPTION("backend", "auto", "auto, or a list such as cuda,opencl",
            "cuda, hip, opencl, vulkan or emu. auto uses every real backend that has devices, but "
            "vulkan only as a last resort. A named backend must load, or the open fails."),
     .option.words = "auto", .check = tonn_check_backends, .separators = ",",
     .is_lower_case = true},
    {OPTION("backend.path", "", "absolute folders, separated by : or ,",
            "Where to look for plugins first, before TONNAGE_BACKEND_PATH and the library's own "
            "folder."),
     .check = tonn_check_folders, .separators = TONN_FOLDER_SEPARATORS},
    {CHOICE("fallback", "none", "none|emu", "What backend=auto uses when it finds no device.")},
    {OPTION("devices", "", "a list of indexes, names such as cuda:1, PCI addresses or UUIDs",
            "Which devices to use, and in what order. Unset uses all."),
     .check = tonn_check_selectors, .separators = ","},
    {OPTION(
         "budget", "", "free-1GiB, " AMOUNTS,
         "The most memory to hold from a device's driver. It is never more than the device has."),
     .check = tonn_check_budgets},
    {OPTION("budget.shared", "", "a name of at most 64 letters, digits, _, - and .",
            "The processes of one user that give the same name share one limit on each device."),
     .check = tonn_check_shared_name},
    {OPTION(
         "budget.shared_limit", "", AMOUNTS,
         "What those processes may hold of a device in total. Set it together with budget.shared."),
     .check = tonn_check_amounts},
    {OPTION("budget.shared_folder", TONN_OS_SHARED_FOLDER, "an absolute folder",
            "Where shared budgets keep their files. Processes that share one must see the same "
            "folder."),
     .check = tonn_check_folder},
    {OPTION("budget.named", "", "entries such as weights=8GiB,model/cache=25%",
            "Named budgets that every device starts with. A percentage is of its total memory."),
     .check = tonn_check_named_budgets, .separators = ","},
    {CHOICE(
        "pool.remap", "auto", "auto|on|off",
        "Whether pools remap pages (on) or split slabs (off). auto follows the backend's advice.")},
    {OPTION("pool.handle_size", "auto", "auto, a size, a percentage of the device's memory, or off",
            "The largest physical allocation that a remapping pool makes. auto is up to 32 MiB, "
            "and off is one page."),
     .option.words = "auto|off", .check = tonn_check_amount},
    {OPTION(
         "pool.reserve", "", AMOUNTS,
         "What a pool reserves when its device is first used, and keeps. It must fit the budget."),
     .check = tonn_check_amounts},
    {OPTION("pool.decay", "10s", "a time such as 10s, 500ms or 2min, or off",
            "How long unused memory stays cached before it goes back to the driver. off waits for "
            "a trim."),
     .option.words = "off", .check = tonn_check_duration},
    {OPTION("arena.host_limit", "50%", "a size, or a percentage of the host's memory",
            "The most host memory that a context's paused arenas may keep their contents in. They "
            "also leave host.headroom free."),
     .check = tonn_check_amount},
    {OPTION("host.headroom", "auto", "auto, a size, a percentage of the host's memory, or off",
            "The host memory that pinned and unified allocations must leave free. auto is 2%, up "
            "to 2 GiB."),
     .option.words = "auto|off", .check = tonn_check_amount},
    {OPTION("check", "auto", "auto, on, off, or a list of races, poison and guard",
            "Checks for races, reads of unwritten memory and kernels' overruns, on any backend. "
            "auto leaves that to emu.check and emu.hostile."),
     .option.words = "auto|on|off", .check = tonn_check_checks},
    {OPTION("fault.allocation", "0", "a whole number",
            "Refuses the allocation with that number, counted from 1. 0 refuses none."),
     .check = tonn_check_count},
    {OPTION("fault.counter", "", "a file",
            "Counts allocations across contexts and processes: the file grows by a byte for each."),
     .check = tonn_check_file},
    {OPTION("log", "off", "off, stderr or a file",
            "Where to write leaks, races and injected faults. A file is appended to."),
     .check = tonn_check_file},
    {OPTION("record", "off", "off, or a file; %p is the process id, %n a new number",
            "Where to record a trace of the allocations, for tonnage replay and tonnage report."),
     .check = tonn_check_file},
    {CHOICE(
        "environment", "on", "on|off",
        "off ignores TONNAGE_CONFIG, TONNAGE_OPTIONS, TONNAGE_BACKEND and TONNAGE_BACKEND_PATH.")},
    /* The core acts on these two, for the devices of any backend with TONN_BACKEND_EMULATED. */
    {CHOICE("emu.check", "on", "on|off",
            "With check=auto, whether a context with an emulated device checks for races.")},
    {CHOICE("emu.skip_kernels", "off", "on|off",
            "With on, work that has no kernel for emu is checked for races and then skipped.")},
};

const size_t tonn_core_option_count = TONN_COUNT_OF(tonn_core_options);
