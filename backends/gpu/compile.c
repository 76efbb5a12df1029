#include "compile.h"

#include "rtc.h"
#include "source/cxx.h"
#include "source/log.h"
#include "source/messages.h"

#include <stdlib.h>

extern const char tonn_gpu_prelude[];

/* NVRTC and hiprtc number their results alike. */
enum {
    RTC_OUT_OF_MEMORY = 1,
    RTC_COMPILATION = 6,
    RTC_BUILTINS = 7
};

enum {
    MOST_OPTIONS = 8
};

typedef struct compilation {
    const tonn_backend_host *host;
    const tonn_rtc *rtc;
    tonn_rtc_target target;
    void *program;
} compilation;

static tonn_status check(const compilation *self, int result, const char *log)
{
    if (result == 0)
        return TONN_OK;
    if (result == RTC_OUT_OF_MEMORY)
        return tonn_gpu_no_host_memory(self->host, "the compiler");
    return self->host->fail(result == RTC_BUILTINS ? TONN_UNAVAILABLE : TONN_DRIVER_ERROR,
                            GPU_RTC_PREFIX " failed with %s (%d), given %s%s%.500s",
                            self->rtc->error_string(result), result, self->target.option,
                            *log ? ": " : "", log);
}

/* Replaces `*out`. The copy ends with a zero byte, which hiprtc's log lacks. */
static tonn_status fetch(const compilation *self, const tonn_rtc_output *output, char **out,
                         size_t *bytes)
{
    tonn_status status = check(self, output->size(self->program, bytes), "");
    if (status != TONN_OK)
        return status;
    free(*out);
    if (!(*out = calloc(*bytes + 1, 1)))
        return tonn_gpu_no_host_memory(self->host, "the compiler's output");
    return *bytes ? check(self, output->copy(self->program, *out), "") : TONN_OK;
}

/* Both compilers give the prelude an absolute path. A linker's errors have no line at all. */
static tonn_status refuse(const tonn_backend_host *host, char *log)
{
    tonn_status status = tonn_source_refuse(host, log);
    const tonn_messages errors = tonn_messages_pick(log, "/", "");
    return *errors.text ? tonn_source_refuse(host, errors.text) : status;
}

static tonn_status run_compiler(const compilation *self)
{
    const char *options[MOST_OPTIONS] = {self->target.option};
    int count = 1;
    for (const char *const *option = tonn_vendor_rtc_options; *option; option++)
        options[count++] = *option;
    int result = self->rtc->compile(self->program, count, options);
    if (result == 0)
        return TONN_OK;
    char *log = NULL;
    size_t bytes = 0;
    tonn_status status = fetch(self, &self->rtc->log, &log, &bytes);
    if (status == TONN_OK)
        status = result == RTC_COMPILATION ? refuse(self->host, log) : check(self, result, log);
    free(log);
    return status;
}

/* PTX has no table of symbols, so the signatures come from the ELF file in either case. */
static tonn_status collect(const compilation *self, tonn_gpu_code *out)
{
    size_t bytes = 0;
    tonn_status status = fetch(self, &self->rtc->elf, &out->image, &bytes);
    if (status == TONN_OK)
        status = tonn_signatures_read(self->host, out->image, bytes, &out->signatures,
                                      &out->kernel_count);
    if (status == TONN_OK && self->target.needs_ptx)
        status = fetch(self, &self->rtc->ptx, &out->image, &bytes);
    return status;
}

tonn_status tonn_gpu_compile(const tonn_backend_host *host, const gpu_properties *properties,
                             const char *source, tonn_gpu_code *out)
{
    compilation self = {.host = host};
    tonn_status status = tonn_rtc_load(host, &self.rtc);
    if (status == TONN_OK)
        status = tonn_vendor_rtc_target(host, self.rtc, properties, &self.target);
    if (status != TONN_OK)
        return status;
    char *text = tonn_source_to_cxx(tonn_gpu_prelude, source);
    if (!text)
        return tonn_gpu_no_host_memory(host, "a program's source");
    status = check(&self, self.rtc->create(&self.program, text, "/prelude", 0, NULL, NULL), "");
    if (status == TONN_OK) {
        status = run_compiler(&self);
        if (status == TONN_OK)
            status = collect(&self, out);
        (void)self.rtc->destroy(&self.program);
    }
    free(text);
    return status;
}
