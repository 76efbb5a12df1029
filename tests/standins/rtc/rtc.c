/* Stand-ins for NVRTC and hiprtc. They compile the text that they are given for the CPU, so that
 * the stand-in runtimes can run it. compile.py does the work. Its images are cached, in the folder
 * that STANDIN_CACHE names or else in the build. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#if FOR_HIP
#define RTC(name) hiprtc##name
#define IMAGE(suffix) hiprtcGetCode##suffix
#else
#define RTC(name) nvrtc##name
#define IMAGE(suffix) nvrtcGetCUBIN##suffix
#endif
#define EXPORT(type, declarator)                                                                   \
    __attribute__((visibility("default"))) type declarator;                                        \
    type declarator

extern const char compiler_files[];

enum {
    SUCCESS = 0,
    OUT_OF_MEMORY = 1,
    INVALID_INPUT = 3,
    INVALID_OPTION = 5,
    COMPILATION = 6,
    INTERNAL_ERROR = 11
};

/* The compiler's standard input, output and error, in that order. */
typedef struct program {
    int files[3];
    uint64_t hash; /* of the text, and of the files that compile it */
} program;

/* FNV-1a. */
static uint64_t hashed(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash;
}

EXPORT(const char *, RTC(GetErrorString)(int result))
{
    return result == INVALID_OPTION ? "an invalid option" : "an error";
}

EXPORT(int, RTC(Version)(int *major, int *minor))
{
    *major = MAJOR;
    *minor = 0;
    return SUCCESS;
}

EXPORT(int, RTC(DestroyProgram)(program **self))
{
    for (int i = 0; i < 3; i++)
        close((*self)->files[i]);
    free(*self);
    *self = NULL;
    return SUCCESS;
}

EXPORT(int, RTC(CreateProgram)(program **out, const char *text, const char *name, int header_count,
                               const char *const *headers, const char *const *header_names))
{
    if (!text || !name || header_count || headers || header_names)
        return INVALID_INPUT;
    if (!(*out = malloc(sizeof **out)))
        return OUT_OF_MEMORY;
    (*out)->hash = hashed(hashed(0xcbf29ce484222325, compiler_files), text);
    for (int i = 0; i < 3; i++)
        (*out)->files[i] = memfd_create("stand-in compiler", MFD_CLOEXEC);
    if (pwrite((*out)->files[0], text, strlen(text), 0) == (ssize_t)strlen(text))
        return SUCCESS;
    RTC(DestroyProgram)(out);
    return INTERNAL_ERROR;
}

static int run_script(const program *self, const char *architecture)
{
    const char *words[] = {PYTHON, "-I", "-S", SCRIPT, CLANG, architecture, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++)
        posix_spawn_file_actions_adddup2(&actions, self->files[i], i);
    pid_t child;
    int status = 0;
    bool has_run = !posix_spawn(&child, PYTHON, &actions, NULL, (char **)(void *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (has_run && waitpid(child, &status, 0) < 0)
        has_run = errno == EINTR;
    return !has_run || !WIFEXITED(status) ? INTERNAL_ERROR : status ? COMPILATION : SUCCESS;
}

/* Other processes share the cache, so an image gets its name only once it is whole. */
static int compile(program *self, const char *architecture)
{
    const char *chosen = getenv("STANDIN_CACHE"), *folder = chosen ? chosen : CACHE;
    char path[PATH_MAX], draft[PATH_MAX];
    snprintf(path, sizeof path, "%s/%016" PRIx64, folder, hashed(self->hash, architecture));
    snprintf(draft, sizeof draft, "%s/draft-XXXXXX", folder);
    (void)mkdir(folder, 0777);
    close(self->files[1]);
    if ((self->files[1] = open(path, O_RDONLY | O_CLOEXEC)) >= 0)
        return SUCCESS;
    if ((self->files[1] = mkostemp(draft, O_CLOEXEC)) < 0)
        return INTERNAL_ERROR;
    int result = run_script(self, architecture);
    if (result != SUCCESS || rename(draft, path) != 0)
        unlink(draft);
    return result;
}

/* The tests with the real compilers judge the other options. */
EXPORT(int, RTC(CompileProgram)(program *self, int count, const char *const *options))
{
    static const char flag[] = "--gpu-architecture=";
    for (int i = 0; i < count; i++)
        if (strncmp(options[i], flag, strlen(flag)) == 0)
            return compile(self, options[i] + strlen(flag));
    return INVALID_OPTION;
}

static size_t size_of(int file)
{
    return (size_t)lseek(file, 0, SEEK_END);
}

static int copy_out(int file, char *out)
{
    return pread(file, out, size_of(file), 0) < 0 ? INTERNAL_ERROR : SUCCESS;
}

EXPORT(int, IMAGE(Size)(program *self, size_t *bytes))
{
    *bytes = size_of(self->files[1]);
    return SUCCESS;
}

EXPORT(int, IMAGE()(program *self, char *out))
{
    return copy_out(self->files[1], out);
}

/* As in hiprtc, no zero byte ends the log. */
EXPORT(int, RTC(GetProgramLogSize)(program *self, size_t *bytes))
{
    *bytes = size_of(self->files[2]);
    return SUCCESS;
}

EXPORT(int, RTC(GetProgramLog)(program *self, char *out))
{
    return copy_out(self->files[2], out);
}

#if !FOR_HIP

EXPORT(int, nvrtcGetNumSupportedArchs(int *count))
{
    *count = 1;
    return SUCCESS;
}

/* That of the stand-in devices, unless a test chooses another. */
EXPORT(int, nvrtcGetSupportedArchs(int *out))
{
    *out = 86;
    return SUCCESS;
}

/* There is no PTX. */
EXPORT(int, nvrtcGetPTXSize(program *self, size_t *bytes))
{
    (void)self;
    *bytes = 0;
    return SUCCESS;
}

EXPORT(int, nvrtcGetPTX(program *self, char *out))
{
    (void)self;
    *out = 0;
    return SUCCESS;
}

#endif
