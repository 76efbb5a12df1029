#include "rtc.h"

#include "util/compiler.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* Never changes once it is loaded. The library is never closed. */
static tonn_rtc loaded;

static bool fetch_all(void *library)
{
    static const struct {
        const char *symbol;
        void *member;
    } rows[] = {
        {GPU_RTC_PREFIX "GetErrorString", &loaded.error_string},
        {GPU_RTC_PREFIX "Version", &loaded.version},
        {GPU_RTC_PREFIX "CreateProgram", &loaded.create},
        {GPU_RTC_PREFIX "CompileProgram", &loaded.compile},
        {GPU_RTC_PREFIX "DestroyProgram", &loaded.destroy},
        {GPU_RTC_PREFIX "GetProgramLogSize", &loaded.log.size},
        {GPU_RTC_PREFIX "GetProgramLog", &loaded.log.copy},
#if GPU_HAS_PTX
        {"nvrtcGetCUBINSize", &loaded.elf.size},
        {"nvrtcGetCUBIN", &loaded.elf.copy},
        {"nvrtcGetPTXSize", &loaded.ptx.size},
        {"nvrtcGetPTX", &loaded.ptx.copy},
        {"nvrtcGetNumSupportedArchs", &loaded.architecture_count},
        {"nvrtcGetSupportedArchs", &loaded.architectures},
#else
        {"hiprtcGetCodeSize", &loaded.elf.size},
        {"hiprtcGetCode", &loaded.elf.copy},
#endif
    };
    for (size_t i = 0; i < TONN_COUNT_OF(rows); i++) {
        void *address = dlsym(library, rows[i].symbol);
        if (!address)
            return false;
        memcpy(rows[i].member, &address, sizeof address);
    }
    return true;
}

/* The file that holds a function, or "" if that is not known. */
static const char *file_of(const void *function_pointer)
{
    void *address;
    Dl_info info;
    memcpy(&address, function_pointer, sizeof address);
    return dladdr(address, &info) && info.dli_fname ? info.dli_fname : "";
}

static bool try_file(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return false;
    if (!fetch_all(library)) {
        dlclose(library);
        return false;
    }
    tonn_vendor_rtc_prepare(&loaded, file_of(&loaded.version));
    return true;
}

/* Nothing is looked for relative to the working directory. */
static bool try_folder(const char *runtime, const char *folder, const char *name)
{
    char path[PATH_MAX];
    const char *slash = strrchr(runtime, '/');
    int start_length = *folder != '/' && slash ? (int)(slash + 1 - runtime) : 0;
    int length = snprintf(path, sizeof path, "%.*s%s%s", start_length, runtime, folder, name);
    return (size_t)length < sizeof path && *path == '/' && try_file(path);
}

static bool find(void)
{
    GPU(Error_t) (*const runtime_call)(int *) = GPU(GetDeviceCount);
    const char *runtime = file_of(&runtime_call);
    for (const char *const *name = tonn_vendor_rtc_names; *name; name++) {
        if (try_folder(runtime, "", *name) || try_file(*name))
            return true;
        for (const char *const *folder = tonn_vendor_rtc_folders; *folder; folder++)
            if (try_folder(runtime, *folder, *name))
                return true;
    }
    /* Early in ROCm 5, hiprtc was part of the runtime. */
    return *runtime == '/' && try_file(runtime);
}

tonn_status tonn_rtc_load(const tonn_backend_host *host, const tonn_rtc **out)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool is_loaded;
    pthread_mutex_lock(&lock);
    bool is_found = is_loaded = is_loaded || find();
    pthread_mutex_unlock(&lock);
    *out = &loaded;
    if (is_found)
        return TONN_OK;
    return host->fail(TONN_UNAVAILABLE,
                      "kernels from source need %s, which is neither beside the " GPU_TITLE
                      " runtime nor on the library path; install " GPU_RTC_PACKAGES,
                      tonn_vendor_rtc_names[0]);
}
