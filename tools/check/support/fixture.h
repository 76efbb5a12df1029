/* Contexts that close with their case, and short forms of calls that are expected to succeed. */
#ifndef SUPPORT_FIXTURE_H
#define SUPPORT_FIXTURE_H

#include "support/check.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

/* A context, its first device and that device's default stream. */
typedef struct fixture {
    tonn_context *context;
    tonn_device *device;
    tonn_stream *stream;
    tonn_device_info info;
} fixture;

/* Opens the target (see target.h) with `options` added, ignoring the environment. Cases size their
 * budgets for pages of up to 2 MiB, so it skips the case if larger pages do not divide a budget. */
fixture open_target(const char *options);
/* Opens `options` without the target's, ignoring the environment. */
fixture open_fixture(const char *options);
/* The options that open_target would use, for a case that calls tonn_open itself. */
const char *isolated_options(const char *options);
/* Opens exactly `options`; there may be no device. */
tonn_context *open_context(const char *options);
/* Checks that opening `options`, ignoring the environment, fails with `status`. */
void check_open_fails(const char *options, tonn_status status);

/* Defines a case whose body gets `fixture f`, opened with open_target(""). */
#define FIXTURE_CASE(group, name) CASE_TAKING(group, name, false, fixture, f, body(open_target("")))

/* These skip the case if the target lacks what they name. */
tonn_device *second_device(const fixture *f);
void need_capability(tonn_device *device, uint32_t capability, const char *name);
#define NEED(device, capability) need_capability(device, capability, #capability)
void need_pages_to_divide(tonn_device *device, uint64_t bytes);

bool can(tonn_stream *stream, uint32_t capability);
/* Whether no other program uses the device: it is emulated, or the target is private. */
bool is_private(tonn_device *device);

tonn_device_info device_info(tonn_device *device);
tonn_backend_info backend_named(const tonn_context *context, const char *name);
tonn_stats stats_of(tonn_device *device);
tonn_buffer_info buffer_info(tonn_context *context, tonn_buffer buffer);
tonn_stream *default_stream(tonn_device *device);
tonn_stream *new_stream(tonn_device *device);
void *native_of(tonn_stream *stream);
/* Lends the native handle of `owner`. Skips the case if the backend takes no lent stream. */
tonn_stream *lend_stream(tonn_stream *owner, uint32_t flags);
tonn_event *new_event(tonn_stream *stream);
bool is_done(tonn_event *event);
tonn_buffer new_buffer(tonn_stream *stream, size_t bytes);
tonn_buffer new_dedicated_buffer(tonn_stream *stream, size_t bytes);
void *new_host_memory(tonn_device *device, size_t bytes);
/* Zeroed pinned memory: the only kind that every driver transfers asynchronously. */
unsigned char *new_pinned(tonn_stream *stream, size_t bytes);

/* Runs `count` threads, the Nth on the Nth element of `arguments`, and waits for them all. */
void run_threads(void *(*run)(void *), void *arguments, size_t argument_bytes, size_t count);

#endif
