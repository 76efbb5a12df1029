/* Tells the kinds of image apart, and checks each against the devices' architecture. */
#include "standins/machine/images.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "standins/machine/calls.h"
#include "standins/machine/settings.h"
#include "standins/machine/tables.h"

enum {
    NVIDIA_MACHINE = 190,
    AMD_MACHINE = 224,
    NVIDIA_NEW_ABI = 8 /* from which the architecture is in the second byte of the flags */
};

static bool is_elf(const void *start)
{
    return strncmp(start, ELFMAG, SELFMAG) == 0;
}

/* The driver is given no size. A file ends with its table of sections, or that of segments. */
static size_t size_of(const void *start)
{
    if (!is_elf(start))
        return strlen(start) + 1;
    const Elf64_Ehdr *header = start;
    size_t sections = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    size_t segments = header->e_phoff + (size_t)header->e_phnum * header->e_phentsize;
    return sections > segments ? sections : segments;
}

static int check_ptx(const image *self)
{
    static const char mark[] = "\n.target sm_";
    const char *target = strstr(self->copy, mark);
    if (!target || !vendor.has_contexts)
        return INVALID_IMAGE;
    return strtol(target + strlen(mark), NULL, 10) <= settings.compute ? OK : NO_BINARY;
}

/* A cubin also runs on later devices of the same major version. */
static int check_cubin(const Elf64_Ehdr *header)
{
    int shift = header->e_ident[EI_ABIVERSION] >= NVIDIA_NEW_ABI ? 8 : 0;
    int compute = (uint8_t)(header->e_flags >> shift);
    if (!vendor.has_contexts)
        return INVALID_IMAGE;
    return compute / 10 == settings.compute / 10 && compute <= settings.compute ? OK : NO_BINARY;
}

static int check_code_object(const image *self)
{
    static const char target[] = "amdgcn-amd-amdhsa--" AMD_ARCHITECTURE;
    if (vendor.has_contexts)
        return INVALID_IMAGE;
    return memmem(self->copy, self->bytes, target, strlen(target)) ? OK : NO_BINARY;
}

/* The file stays open, so that no other library is opened under the same name. */
static int open_for_cpu(image *self)
{
    char text[64];
    self->file = memfd_create("stand-in module", MFD_CLOEXEC);
    if (write(self->file, self->copy, self->bytes) != (ssize_t)self->bytes)
        return OUT_OF_MEMORY;
    snprintf(text, sizeof text, "/proc/self/fd/%d", self->file);
    if (!(self->library = dlopen(text, RTLD_NOW | RTLD_LOCAL)) ||
        !(self->code = dlsym(self->library, "standin_contents")))
        return INVALID_IMAGE;
    snprintf(text, sizeof text, "sm_%d", settings.compute);
    return strcmp(self->code->architecture, vendor.has_contexts ? text : AMD_ARCHITECTURE) == 0
               ? OK
               : NO_BINARY;
}

int image_open(const void *start, image *out)
{
    *out = (image){.bytes = size_of(start), .file = -1};
    out->copy = memcpy(resized(NULL, out->bytes), start, out->bytes);
    const Elf64_Ehdr *header = start;
    int code = !is_elf(start)                        ? check_ptx(out)
               : header->e_machine == NVIDIA_MACHINE ? check_cubin(header)
               : header->e_machine == AMD_MACHINE    ? check_code_object(out)
                                                     : open_for_cpu(out);
    if (code)
        image_close(out);
    return code;
}

void image_close(image *self)
{
    if (self->library)
        dlclose(self->library);
    if (self->file >= 0)
        close(self->file);
    free(self->copy);
}

/* A kernel has an entry in PTX, a section in a cubin, and a descriptor in a code object. */
static bool has_real_kernel(const image *self, const char *name)
{
    char text[512];
    bool is_ptx = !is_elf(self->copy);
    snprintf(text, sizeof text,
             is_ptx                ? ".entry %s("
             : vendor.has_contexts ? ".text.%s"
                                   : "%s.kd",
             name);
    return memmem(self->copy, self->bytes, text, strlen(text) + !is_ptx) != NULL;
}

bool image_find(const image *self, const char *name, const standin_kernel **out)
{
    *out = NULL;
    if (!self->code)
        return has_real_kernel(self, name);
    for (const standin_kernel *kernel = self->code->first; kernel != self->code->end; kernel++)
        if (strcmp(kernel->name, name) == 0)
            *out = kernel;
    return *out != NULL;
}
