/* What a case needs to act as an application with CUDA or HIP code of its own. */
#ifndef APP_APP_H
#define APP_APP_H

#include "standins/machine/codes.h"
#include "standins/names.h"
#include "support/fixture.h"

#define GPU_OK(call) CHECK_EQ(call, OK)

/* The call gives `code` and keeps it as the last error, which this then clears. */
#define GPU_FAILS(call, code) (CHECK_EQ(call, code), CHECK_EQ(GPU(GetLastError)(), code))

#if !FOR_HIP
/* A call of the driver, by its name and the version of its type: DRIVER(CtxGetCurrent, 4000). */
#define DRIVER(name, version) ((PFN_cu##name##_v##version)driver_call("cu" #name))
void (*driver_call(const char *name))(void);

CUcontext current_context(void);
/* It is made current, and lasts until the machine restarts. */
CUcontext app_context(int device);
#endif

/* A case that starts on a machine which nothing has used. Its first call reads the variables. */
#define GPU_CASE(group, name)                                                                      \
    static void body_of_##group##_##name(void);                                                    \
    CASE(group, name)                                                                              \
    {                                                                                              \
        case_defer(restart_machine, NULL);                                                         \
        body_of_##group##_##name();                                                                \
    }                                                                                              \
    static void body_of_##group##_##name(void)

void restart_machine(void *unused);
#define MACHINE GPU_STANDIN()

standin_device machine_device(int device);
int current_device(void);

/* These are of the current device, and last until the machine restarts. */
gpu_stream app_stream(void); /* non-blocking */
gpu_event app_event(void);
unsigned char *app_memory(size_t bytes);
unsigned char *app_pinned(size_t bytes);

gpu_error app_call(gpu_stream stream, void (*function)(void *), void *argument);
/* Waits for the stream, and checks that each of the bytes is `value`. */
void check_device_bytes(gpu_stream stream, const void *address, size_t bytes, unsigned char value);

void begin_capture(gpu_stream stream);
/* Fails the case if the capture was broken. */
gpu_graph end_capture(gpu_stream stream);
gpu_executable instantiate(gpu_graph graph);
/* Makes `waiter` wait for the work of `other`. During a capture, this forks or joins. */
void app_wait(gpu_stream waiter, gpu_stream other);

/* Stalls a native stream, as support/hold.h does the library's. */
typedef struct stall stall;
stall *stall_stream(gpu_stream stream);
/* These fail the case if a call since stall_stream blocked until the stall gave up. */
void stall_end(stall *s);
void stall_end_soon(stall *s);
bool stall_has_ended(const stall *s);

/* Sleeps briefly. Once a case has slept for several seconds in total, this fails it instead. */
void nap(unsigned *count);

#endif
