/* The NVRTC side of ../gpu/rtc.h. */
#include "gpu/rtc.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ARCHITECTURES = 128
};

/* A driver loads what an older major version compiled, but not what a newer one did. */
const char *const tonn_vendor_rtc_names[] = {
#if CUDART_VERSION >= 14000
    "libnvrtc.so.14",
#endif
#if CUDART_VERSION >= 13000
    "libnvrtc.so.13",
#endif
    "libnvrtc.so.12", NULL};

/* pip gives each of CUDA 12's packages a folder of its own. */
const char *const tonn_vendor_rtc_folders[] = {"../../cuda_nvrtc/lib/", "/usr/local/cuda/lib64/",
                                               NULL};

/* C++20 has C's designated initializers. */
const char *const tonn_vendor_rtc_options[] = {"--std=c++20", "--device-as-default-execution-space",
                                               "--disable-warnings", NULL};

/* NVRTC opens its built-ins by name, and so may miss the file that lies beside it. */
void tonn_vendor_rtc_prepare(const tonn_rtc *rtc, const char *path)
{
    char real[PATH_MAX], builtins[PATH_MAX];
    const char *slash = realpath(path, real) ? strrchr(real, '/') : NULL;
    int major = 0, minor = 0;
    if (slash && rtc->version(&major, &minor) == 0 &&
        (size_t)snprintf(builtins, sizeof builtins, "%.*s/libnvrtc-builtins.so.%d.%d",
                         (int)(slash - real), real, major, minor) < sizeof builtins)
        (void)dlopen(builtins, RTLD_NOW | RTLD_LOCAL);
}

tonn_status tonn_vendor_rtc_target(const tonn_backend_host *host, const tonn_rtc *rtc,
                                   const gpu_properties *properties, tonn_rtc_target *out)
{
    int known[MOST_ARCHITECTURES], count = 0, best = 0;
    int wanted = 10 * properties->major + properties->minor;
    if (rtc->architecture_count(&count) != 0 || count > MOST_ARCHITECTURES ||
        rtc->architectures(known) != 0)
        return host->fail(TONN_DRIVER_ERROR, "NVRTC does not list its architectures");
    for (int i = 0; i < count; i++)
        if (known[i] <= wanted && known[i] > best)
            best = known[i];
    if (!best)
        return host->fail(TONN_UNAVAILABLE,
                          "this version of NVRTC no longer compiles for sm_%d; use tonnage with an "
                          "older CUDA toolkit",
                          wanted);
    snprintf(out->option, sizeof out->option, "--gpu-architecture=sm_%d", best);
    out->needs_ptx = best != wanted;
    return TONN_OK;
}
