#include "emu/compile/clang.h"

#include "emu/compile/code.h"
#include "emu/compile/screen.h"
#include "emu/host/child.h"
#include "emu/host/fail.h"
#include "source/cxx.h"
#include "source/log.h"
#include "source/messages.h"
#include "source/translate.h"
#include "text/text.h"
#include "util/compiler.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

extern const char tonn_emu_opencl_prelude[], tonn_emu_cxx_prelude[];

enum {
    OLDEST_CLANG = 14,
    NEWEST_CLANG = 40
};

#if defined(__x86_64__) && defined(__LP64__)
#define TARGET "--target=x86_64-linux-gnu", "-DTONN_X86_64"
#elif defined(__aarch64__) && defined(__LP64__)
#define TARGET "--target=aarch64-linux-gnu", "-mno-outline-atomics"
#else
#define TARGET "--target=the-emulator-needs-x86_64-or-aarch64"
#endif

/* Elsewhere the maths is part of the C library. */
#ifdef __GLIBC__
#define MATHS "-l:libm.so.6",
#else
#define MATHS
#endif

/* With -undef, the two passes see the same macros. */
static const char *const common_flags[] = {"-undef",
                                           "-D__clang__",
                                           "-fno-dollars-in-identifiers",
                                           "-ferror-limit=12",
                                           "-fno-caret-diagnostics",
                                           "-fno-show-column",
                                           "-fno-diagnostics-show-option",
                                           "-fno-diagnostics-fixit-info",
                                           "-fno-crash-diagnostics"};

// clang-format off
static const char *const check_flags[] = {
    "-x", "cl", "-cl-std=CL1.2", "--target=spir64", "-S", "-emit-llvm", "-O0", "-fgnu89-inline",
    "-Dcl_khr_fp16", "-Dcl_khr_fp64", "-Dcl_khr_byte_addressable_store",
    "-Dcl_khr_global_int32_base_atomics", "-Dcl_khr_global_int32_extended_atomics",
    "-Dcl_khr_local_int32_base_atomics", "-Dcl_khr_local_int32_extended_atomics",
    "-D__SIZE_TYPE__=unsigned long", "-D__UINTPTR_TYPE__=unsigned long", "-D__PTRDIFF_TYPE__=long",
    "-D__INTPTR_TYPE__=long",
    "-Werror=implicit-function-declaration", "-fdiscard-value-names"};

static const char *const build_flags[] = {
    "-x", "c++", "-std=c++17", TARGET, "-O1", "-nostdinc", "-fno-exceptions", "-fno-rtti",
    "-fsigned-char", "-fno-strict-aliasing", "-fno-math-errno",
    /* A kernel's bug must reach a check, and not be optimized into something else. */
    "-fwrapv", "-fno-finite-loops", "-fno-delete-null-pointer-checks",
    "-ftrivial-auto-var-init=pattern", "-fno-builtin",
    /* hooks.hpp takes the place of the sanitizers' libraries. */
    ("-fsanitize=kernel-address,array-bounds,alignment,integer-divide-by-zero,"
     "signed-integer-overflow,shift-exponent,return"),
    "-mllvm", "-asan-instrumentation-with-call-threshold=0",
    "-mllvm", "-asan-memory-access-callback-prefix=tonn_",
    "-mllvm", "-asan-opt-same-temp=0",
    "-mllvm", "-asan-force-dynamic-shadow",
    "-mllvm", "-asan-max-inline-poisoning-size=1000000",
    "-fno-sanitize-link-runtime", "-fno-stack-protector", "-fstack-size-section",
    "-fPIC", "-fvisibility=hidden", "-shared", "-nostdlib", MATHS "-Wl,-z,noexecstack"};
// clang-format on

typedef struct {
    const char *const *flags;
    size_t flag_count;
    const char *input, *output, *log; /* the names of its files */
    const char *remark;               /* on each of its errors */
} pass;

static const pass check_pass = {
    check_flags, TONN_COUNT_OF(check_flags), "check.cl", "check.ll", "check.log", ""};
static const pass build_pass = {build_flags, TONN_COUNT_OF(build_flags),
                                "build.cpp", "build.so",
                                "build.log", " (in C++, which CUDA and HIP compile)"};

typedef struct {
    const tonn_backend_host *host;
    tonn_emu_path compiler, folder;
} job;

static tonn_status find_compiler(job *self)
{
    const char *named = self->host->option(self->host, "emu.compiler");
    if (named && *named && strcmp(named, "auto") != 0)
        return tonn_emu_child_find(named, &self->compiler)
                   ? TONN_OK
                   : self->host->fail(TONN_UNAVAILABLE,
                                      "emu.compiler is %s, but there is no such program; name "
                                      "clang %d or later",
                                      TONN_QUOTE(tonn_span_of(named)), OLDEST_CLANG);
    char name[32] = "clang";
    for (int version = NEWEST_CLANG; !tonn_emu_child_find(name, &self->compiler); version--) {
        if (version < OLDEST_CLANG)
            return self->host->fail(TONN_UNAVAILABLE,
                                    "the emulator compiles kernels with clang %d or later, and "
                                    "there is none on PATH; install it (apt install clang), or "
                                    "give its path in the option emu.compiler",
                                    OLDEST_CLANG);
        (void)snprintf(name, sizeof name, "clang-%d", version);
    }
    return TONN_OK;
}

static tonn_status fail_system(const job *self, const char *verb, const char *path, int error)
{
    return self->host->fail(error == ENOMEM ? TONN_OUT_OF_HOST_MEMORY : TONN_UNAVAILABLE,
                            "cannot %s %.300s: %s", verb, path, strerror(error));
}

/* Takes over `text`, which is NULL if memory ran out. */
static tonn_status start(const job *self, const pass *which, char *text, pid_t *child)
{
    if (!text)
        return tonn_emu_no_host_memory(self->host, "a program");
    int error = tonn_emu_folder_write(&self->folder, which->input, text) ? 0 : errno;
    free(text);
    if (error)
        return fail_system(self, "write the source in", self->folder.text, error);

    const tonn_emu_path input = tonn_emu_path_in(&self->folder, which->input);
    const tonn_emu_path output = tonn_emu_path_in(&self->folder, which->output);
    const char *const files[] = {input.text, "-o", output.text, NULL};
    const char *arguments[1 + TONN_COUNT_OF(common_flags) + TONN_COUNT_OF(check_flags) +
                          TONN_COUNT_OF(build_flags) + TONN_COUNT_OF(files)] = {
        self->compiler.text};
    void *end = mempcpy(arguments + 1, common_flags, sizeof common_flags);
    end = mempcpy(end, which->flags, which->flag_count * sizeof *which->flags);
    memcpy(end, files, sizeof files);
    error = tonn_emu_child_start(arguments, &self->folder, which->log, child);
    return error ? fail_system(self, "run", self->compiler.text, error) : TONN_OK;
}

static tonn_status collect(const job *self, const pass *which, bool has_failed, tonn_emu_image *out)
{
    if (!has_failed) {
        if ((out->start = tonn_emu_folder_read(&self->folder, which->output, &out->bytes)))
            return TONN_OK;
        if (errno != ENOENT)
            return fail_system(self, "read the compiler's output in", self->folder.text, errno);
    }
    char *log = tonn_emu_folder_read(&self->folder, which->log, &(size_t){0});
    if (!log)
        return fail_system(self, "read the compiler's messages in", self->folder.text, errno);
    char head[400];
    const tonn_span trimmed = tonn_span_trim(tonn_span_of(log));
    (void)snprintf(head, sizeof head, "%.*s", (int)trimmed.length, trimmed.at);
    const tonn_messages errors = tonn_messages_pick(log, self->folder.text, which->remark);
    free(log);
    if (*errors.text)
        return tonn_source_refuse(self->host, errors.text);
    return self->host->fail(TONN_UNAVAILABLE,
                            "%.200s cannot compile kernels here; the emulator needs clang %d or "
                            "later, with a linker for this processor (apt install clang)%s%s",
                            self->compiler.text, OLDEST_CLANG, *head ? ": " : "", head);
}

/* The passes run side by side. The first has the clearer messages. */
static tonn_status run_passes(const job *self, const char *source, tonn_emu_image *out)
{
    pid_t checker = 0, builder = 0;
    tonn_status status = start(
        self, &check_pass,
        tonn_source_translate(tonn_emu_opencl_prelude, source, TONN_DIALECT_OPENCL), &checker);
    if (status != TONN_OK)
        return status;
    status = start(self, &build_pass, tonn_source_to_cxx(tonn_emu_cxx_prelude, source), &builder);
    const bool is_checked = tonn_emu_child_wait(checker);
    if (status != TONN_OK)
        return status;
    const bool is_built = tonn_emu_child_wait(builder);

    tonn_emu_image code = {0};
    if ((status = collect(self, &check_pass, !is_checked, &code)) == TONN_OK)
        status = tonn_emu_code_check(self->host, code.start);
    free(code.start);
    return status == TONN_OK ? collect(self, &build_pass, !is_built, out) : status;
}

tonn_status tonn_emu_compile(const tonn_backend_host *host, const char *source, tonn_emu_image *out)
{
    job self = {.host = host};
    tonn_status status = find_compiler(&self);
    if (status != TONN_OK)
        return status;
    if (!tonn_emu_folder_create(&self.folder))
        return fail_system(&self, "make a folder for the compiler in", "TMPDIR or /tmp", errno);
    char *screened = tonn_emu_screen(source);
    status =
        screened ? run_passes(&self, screened, out) : tonn_emu_no_host_memory(host, "a program");
    free(screened);
    tonn_emu_folder_remove(&self.folder);
    return status;
}
