/* The vendor's run-time compiler, NVRTC or hiprtc. It is loaded on first use, so that the plugin
 * works without it. The two have the same calls, which are declared here so that building the
 * plugin needs neither's header. */
#ifndef TONN_GPU_RTC_H
#define TONN_GPU_RTC_H

#include "api.h"

/* One of a program's outputs. Like every call, these return 0 on success. */
typedef struct tonn_rtc_output {
    int (*size)(void *program, size_t *bytes);
    int (*copy)(void *program, char *out);
} tonn_rtc_output;

typedef struct tonn_rtc {
    const char *(*error_string)(int result);
    int (*version)(int *major, int *minor);
    int (*create)(void **program, const char *text, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*compile)(void *program, int option_count, const char *const *options);
    int (*destroy)(void **program);
    tonn_rtc_output log, elf;
    /* Only NVRTC has the rest. */
    tonn_rtc_output ptx;
    int (*architecture_count)(int *out);
    int (*architectures)(int *out);
} tonn_rtc;

/* Fails with TONN_UNAVAILABLE and what to install. A later call looks again. */
tonn_status tonn_rtc_load(const tonn_backend_host *host, const tonn_rtc **out);

/* What to compile a device's code for. */
typedef struct tonn_rtc_target {
    char option[96];
    bool needs_ptx; /* the compiler does not know the device, so the driver must finish the job */
} tonn_rtc_target;

/* The rest is in each plugin's compiler.c. */

/* The names of the library, best first. The list ends with NULL. */
extern const char *const tonn_vendor_rtc_names[];
/* Where else to look, after the runtime's folder and the loader's path. A relative folder starts
 * from the runtime's. The list ends with NULL. */
extern const char *const tonn_vendor_rtc_folders[];
/* The compiler's options besides the target. The list ends with NULL. */
extern const char *const tonn_vendor_rtc_options[];

/* Finishes loading the library at `path`. */
void tonn_vendor_rtc_prepare(const tonn_rtc *rtc, const char *path);
tonn_status tonn_vendor_rtc_target(const tonn_backend_host *host, const tonn_rtc *rtc,
                                   const gpu_properties *properties, tonn_rtc_target *out);

#endif
