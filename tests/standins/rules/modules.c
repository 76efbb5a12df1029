/* Modules and their launches. */
#include <dlfcn.h>
#include <string.h>

#include "standins/rules/misuse.h"

#if FOR_HIP
#define MODULE(name, version) hipModule##name
#define LAUNCH hipModuleLaunchKernel
#define RTC_FILE "libhiprtc.so"
#define RTC_IMAGE "hiprtcGetCode"
typedef hipModule_t module;
typedef hipFunction_t function;
#else
#define MODULE(name, version) DRIVER(Module##name, version)
#define LAUNCH DRIVER(LaunchKernel, 4000)
#define RTC_FILE "libnvrtc.so"
#define RTC_IMAGE "nvrtcGetCUBIN"
typedef CUmodule module;
typedef CUfunction function;
#endif

#define OWN_ARCHITECTURE GPU_EITHER("sm_86", "gfx90a:sramecc+:xnack-")

static const char text[] = "extern \"C\" __global__ void __launch_bounds__(64) mark(char value, "
                           "char *out, int waiters) {\n"
                           "    if (threadIdx.x < waiters) __syncthreads();\n"
                           "    out[blockIdx.x * blockDim.x + threadIdx.x] = value;\n"
                           "}\n";

static void fetch(void *library, const char *name, void *member)
{
    void *address = dlsym(library, name);
    CHECK(address != NULL);
    memcpy(member, &address, sizeof address);
}

static char *compile_for(const char *architecture)
{
    int (*create)(void **, const char *, const char *, int, void *, void *);
    int (*compile)(void *, int, const char **), (*copy)(void *, char *), (*destroy)(void **);
    void *library = dlopen(RTC_FILE, RTLD_NOW), *program;
    CHECK(library != NULL);
    fetch(library, GPU_EITHER("nvrtc", "hiprtc") "CreateProgram", &create);
    fetch(library, GPU_EITHER("nvrtc", "hiprtc") "CompileProgram", &compile);
    fetch(library, GPU_EITHER("nvrtc", "hiprtc") "DestroyProgram", &destroy);
    fetch(library, RTC_IMAGE, &copy);
    const char *option = case_format("--gpu-architecture=%s", architecture);
    char *image = case_memory(MIB);
    CHECK(!create(&program, text, "text", 0, NULL, NULL) && !compile(program, 1, &option) &&
          !copy(program, image) && !destroy(&program));
    return image;
}

typedef struct scene {
    gpu_stream stream;
    unsigned char *memory;
    module loaded;
    function mark;
} scene;

static scene new_scene(void)
{
    case_variable("STANDIN_VERSION", "60000000");
    scene s = {.stream = app_stream(), .memory = app_memory(KIB)};
    GPU_OK(MODULE(LoadData, 2000)(&s.loaded, compile_for(OWN_ARCHITECTURE)));
    GPU_OK(MODULE(GetFunction, 2000)(&s.mark, s.loaded, "mark"));
    return s;
}

static int launch(scene *s, unsigned blocks, unsigned threads, int waiters)
{
    void *arguments[] = {&(char){7}, &s->memory, &waiters};
    return (int)LAUNCH(s->mark, blocks, 1, 1, threads, 1, 1, 0, s->stream, arguments, NULL);
}

GPU_CASE(modules, refuse_a_wrong_image_name_size_or_device)
{
    scene s = new_scene();
    module other;
    function absent;
    CHECK_EQ(MODULE(LoadData, 2000)(&other, "no image"), INVALID_IMAGE);
    CHECK_EQ(MODULE(LoadData, 2000)(&other, compile_for("other")), NO_BINARY);
    CHECK_EQ(MODULE(GetFunction, 2000)(&absent, s.loaded, "mar"), NOT_FOUND);
    CHECK_EQ(launch(&s, 0, 1, 0), INVALID_VALUE);
    CHECK_EQ(launch(&s, 1U << 31, 1, 0), INVALID_VALUE);
    CHECK_EQ(launch(&s, 1, 65, 0), OUT_OF_RESOURCES);
    GPU_OK(GPU(SetDevice)(1));
    CHECK_EQ(launch(&s, 1, 1, 0), INVALID_HANDLE);
}

GPU_CASE(modules, launch_runs_in_stream_order_and_faults_on_host_memory)
{
    scene s = new_scene();
    GPU_OK(launch(&s, KIB / 64, 64, 64));
    check_device_bytes(s.stream, s.memory, KIB, 7);
    s.memory = case_memory(1);
    GPU_OK(launch(&s, 1, 1, 0));
    CHECK_EQ(GPU(StreamSynchronize)(s.stream), ILLEGAL_ADDRESS);
}

MISUSE_CASE(modules, unload_under_queued_work_aborts, "queued work still uses the module")
{
    scene s = new_scene();
    stall_stream(s.stream);
    GPU_OK(launch(&s, 1, 1, 0));
    (void)MODULE(Unload, 2000)(s.loaded);
}

MISUSE_CASE(modules, graph_of_an_unloaded_module_aborts, "module that has been unloaded")
{
    scene s = new_scene();
    begin_capture(s.stream);
    GPU_OK(launch(&s, 1, 1, 0));
    gpu_executable executable = instantiate(end_capture(s.stream));
    GPU_OK(MODULE(Unload, 2000)(s.loaded));
    (void)GPU(GraphLaunch)(executable, s.stream);
}

MISUSE_CASE(modules, barrier_that_some_threads_miss_aborts, "reach a barrier in mark")
{
    scene s = new_scene();
    GPU_OK(launch(&s, 1, 8, 4));
    (void)GPU(StreamSynchronize)(s.stream);
}
