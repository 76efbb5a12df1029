#include "unified/host.h"

#include "support/plugin_folder.h"
#include "support/target.h"
#include "util/numbers.h"

enum {
    MOST_DEVICES = 3
};

made_up_host host;

static struct {
    const char *folder;
    const char *backends;
    size_t count;
    shim *scripts[MOST_DEVICES];
    device_kind kinds[MOST_DEVICES];
} machine;

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names */
bool __real_tonn_os_memory_read(const char *root, tonn_os_memory *out);
bool __wrap_tonn_os_memory_read(const char *root, tonn_os_memory *out);
bool __real_tonn_os_gpu_memory_read(const char *root, const char *address, tonn_os_gpu_memory *out);
bool __wrap_tonn_os_gpu_memory_read(const char *root, const char *address, tonn_os_gpu_memory *out);
uint64_t __real_tonn_os_resident_bytes(const char *root);
uint64_t __wrap_tonn_os_resident_bytes(const char *root);

bool __wrap_tonn_os_memory_read(const char *root, tonn_os_memory *out)
{
    if (*root)
        return __real_tonn_os_memory_read(root, out);
    uint64_t taken = 0;
    for (size_t i = 0; host.sees_devices && i < machine.count; i++)
        taken += machine.kinds[i] != DISCRETE ? machine.scripts[i]->held_bytes : 0;
    if (host.driver_caches)
        host.driver_bytes = tonn_max(host.driver_bytes, taken);
    taken = host.driver_caches ? host.driver_bytes : taken;
    taken += host.others_bytes;
    *out = (tonn_os_memory){host.total_bytes, host.limit_bytes,
                            tonn_sub_or_zero(host.available_bytes, taken),
                            host.driver_caches || host.others_bytes ? taken : 0};
    host.read_count++;
    return true;
}

bool __wrap_tonn_os_gpu_memory_read(const char *root, const char *address, tonn_os_gpu_memory *out)
{
    if (*root)
        return __real_tonn_os_gpu_memory_read(root, address, out);
    *out = host.gpu;
    return out->gtt_bytes != 0;
}

uint64_t __wrap_tonn_os_resident_bytes(const char *root)
{
    return *root ? __real_tonn_os_resident_bytes(root) : host.resident_bytes;
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

void new_host(uint64_t spare_bytes)
{
    host.total_bytes = host.limit_bytes = HOST_BYTES;
    host.resident_bytes = 0;
    host.sees_devices = true;
    host.driver_caches = false;
    host.driver_bytes = host.others_bytes = 0;
    host.gpu = (tonn_os_gpu_memory){0};
    set_spare(spare_bytes);
    machine.folder = new_folder();
    machine.count = 0;
}

void set_spare(uint64_t spare_bytes)
{
    host.available_bytes = spare_bytes + HEADROOM_BYTES;
}

shim *add_device(device_kind kind, uint64_t total_bytes)
{
    CHECK(machine.count < MOST_DEVICES);
    const char *name = case_format("shim%zu", machine.count);
    shim *script = install_shim(machine.folder, name);
    script->total_bytes = total_bytes;
    script->devices[0] = (shim_device){.type = kind == CPU ? TONN_DEVICE_CPU : TONN_DEVICE_GPU,
                                       .unified_memory = kind != DISCRETE,
                                       .free_is_limit = kind == APU};
    machine.backends = machine.count ? case_format("%s,%s", machine.backends, name) : name;
    machine.kinds[machine.count] = kind;
    machine.scripts[machine.count++] = script;
    return script;
}

const char *machine_options(const char *options)
{
    return case_format("environment=off;%s;backend=%s;backend.path=%s;pool.decay=1h;%s",
                       target_options(), machine.backends, machine.folder, options);
}

tonn_context *open_machine(const char *options)
{
    return open_context(machine_options(options));
}

tonn_device *open_device(device_kind kind, uint64_t total_bytes, const char *options)
{
    add_device(kind, total_bytes);
    return tonn_device_at(open_machine(options), machine.count - 1);
}

uint64_t free_bytes(tonn_device *device)
{
    tonn_device_info info = device_info(device);
    CHECK(info.free_known);
    return info.free_bytes;
}

uint64_t fill(tonn_device *device, size_t buffer_bytes)
{
    uint64_t bytes = 0;
    tonn_stream *stream = default_stream(device);
    tonn_status status;
    for (tonn_buffer buffer; (status = tonn_alloc(stream, buffer_bytes, &buffer)) == TONN_OK;)
        bytes += buffer_bytes;
    CHECK_EQ(status, TONN_OUT_OF_MEMORY);
    return bytes;
}
