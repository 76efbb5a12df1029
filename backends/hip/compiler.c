/* The hiprtc side of ../gpu/rtc.h. */
#include "gpu/rtc.h"

#include <stdio.h>

#define TEXT(number) #number
#define TEXT_OF(macro) TEXT(macro)

const char *const tonn_vendor_rtc_names[] = {"libhiprtc.so." TEXT_OF(HIP_VERSION_MAJOR),
                                             "libhiprtc.so", NULL};

const char *const tonn_vendor_rtc_folders[] = {NULL};

const char *const tonn_vendor_rtc_options[] = {"-std=c++17", "-fsigned-char",
                                               "-fno-strict-aliasing", NULL};

void tonn_vendor_rtc_prepare(const tonn_rtc *rtc, const char *path)
{
    (void)rtc;
    (void)path;
}

/* The name includes the device's features, as in "gfx90a:sramecc+:xnack-". */
tonn_status tonn_vendor_rtc_target(const tonn_backend_host *host, const tonn_rtc *rtc,
                                   const gpu_properties *properties, tonn_rtc_target *out)
{
    (void)host;
    (void)rtc;
    snprintf(out->option, sizeof out->option, "--gpu-architecture=%.64s", properties->gcnArchName);
    out->needs_ptx = false;
    return TONN_OK;
}
