/* Reads this process's memory and debug information. Function names and lines come from elfutils'
 * libdw, which is loaded at the first report if the machine has it. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/os_linux.h"
#include "base/os_watching.h"

bool tonn_os_try_read(const tonn_os_range *ranges, size_t count, void *out)
{
    struct iovec from[TONN_OS_MOST_READ_RANGES], to = {out, 0};
    for (size_t i = 0; i < count; i++) {
        from[i] = (struct iovec){(void *)ranges[i].at, ranges[i].bytes};
        to.iov_len += ranges[i].bytes;
    }
    return process_vm_readv(getpid(), &to, 1, from, count, 0) == (ssize_t)to.iov_len;
}

/* libdw's Dwfl_Callbacks. */
typedef struct finders {
    tonn_os_function find_elf;
    int (*find_debuginfo)(void *, void **, const char *, uint64_t, const char *, const char *,
                          uint32_t, char **);
    tonn_os_function section_address;
    char **debuginfo_path;
} finders;

struct tonn_os_symbols {
    void *session; /* NULL without libdw */
    void *(*dwfl_begin)(const finders *);
    void (*dwfl_end)(void *session);
    void (*dwfl_report_begin_add)(void *session);
    void *(*dwfl_report_elf)(void *session, const char *name, const char *path, int descriptor,
                             uint64_t base, bool base_is_bias);
    int (*dwfl_report_end)(void *session, tonn_os_function removed, void *argument);
    void *(*dwfl_addrmodule)(void *session, uint64_t address);
    const char *(*dwfl_module_info)(void *module, void ***data, uint64_t *start, uint64_t *end,
                                    uint64_t *debug_bias, uint64_t *symbol_bias, const char **path,
                                    const char **debug_path);
    const char *(*dwfl_module_addrname)(void *module, uint64_t address);
    void *(*dwfl_module_nextcu)(void *module, void *unit, uint64_t *bias);
    int (*dwarf_haspc)(void *unit, uint64_t address);
    void *(*dwarf_getsrc_die)(void *unit, uint64_t address);
    const char *(*dwarf_linesrc)(void *line, uint64_t *time, uint64_t *length);
    int (*dwarf_lineno)(void *line, int *number);
};

/* Replaces libdw's search for separate debug files, which may contact a debuginfod server. */
static int find_no_other_file(void *module, void **data, const char *name, uint64_t base,
                              const char *path, const char *link, uint32_t crc, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)path, (void)link, (void)crc;
    *found = NULL;
    return -1;
}

static bool load(void *member, const char *name)
{
    const char *reason;
    tonn_os_function function = tonn_os_load("libdw.so.1", name, &reason);
    memcpy(member, &function, sizeof function);
    return function != NULL;
}

static tonn_os_symbols *open_symbols(void)
{
    static const finders own_file_only = {.find_debuginfo = find_no_other_file};
    tonn_os_symbols *dw = calloc(1, sizeof *dw);
#define LOAD(name) load(&dw->name, #name)
    if (dw && LOAD(dwfl_begin) && LOAD(dwfl_end) && LOAD(dwfl_report_begin_add) &&
        LOAD(dwfl_report_elf) && LOAD(dwfl_report_end) && LOAD(dwfl_addrmodule) &&
        LOAD(dwfl_module_info) && LOAD(dwfl_module_addrname) && LOAD(dwfl_module_nextcu) &&
        LOAD(dwarf_haspc) && LOAD(dwarf_getsrc_die) && LOAD(dwarf_linesrc) && LOAD(dwarf_lineno))
        dw->session = dw->dwfl_begin(&own_file_only);
#undef LOAD
    return dw;
}

void tonn_os_symbols_destroy(tonn_os_symbols *symbols)
{
    if (symbols && symbols->session)
        symbols->dwfl_end(symbols->session);
    free(symbols);
}

static void *module_of(const tonn_os_symbols *dw, const struct link_map *file, uint64_t address)
{
    /* For an address in no module that it knows, libdw may return an adjacent one. */
    void *module = dw->dwfl_addrmodule(dw->session, address);
    uint64_t start = 0, end = 0;
    if (module)
        dw->dwfl_module_info(module, NULL, &start, &end, NULL, NULL, NULL, NULL);
    if (start <= address && address < end)
        return module;
    const char *path = file->l_name[0] ? file->l_name : "/proc/self/exe";
    dw->dwfl_report_begin_add(dw->session);
    module = dw->dwfl_report_elf(dw->session, path, path, -1, file->l_addr, true);
    dw->dwfl_report_end(dw->session, NULL, NULL);
    return module;
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Searches each compilation unit, since clang writes no index of addresses. */
static void find_line(const tonn_os_symbols *dw, void *module, uint64_t address, char *place,
                      size_t place_bytes)
{
    uint64_t bias = 0;
    void *unit = dw->dwfl_module_nextcu(module, NULL, &bias);
    while (unit && dw->dwarf_haspc(unit, address - bias) != 1)
        unit = dw->dwfl_module_nextcu(module, unit, &bias);
    void *line = unit ? dw->dwarf_getsrc_die(unit, address - bias) : NULL;
    const char *path = line ? dw->dwarf_linesrc(line, NULL, NULL) : NULL;
    int number = 0;
    if (path && dw->dwarf_lineno(line, &number) == 0 && number > 0)
        snprintf(place, place_bytes, "%.60s:%d", last_part(path), number);
}

/* Omits a C++ function's parameters, and a clone's suffix as in "f.constprop.0". */
static void name_function(const char *symbol, const char *place, char *text, size_t text_bytes)
{
    char *(*demangle)(const char *symbol, char *buffer, size_t *bytes, int *status);
    void *address = strncmp(symbol, "_Z", 2) == 0 ? dlsym(RTLD_DEFAULT, "__cxa_demangle") : NULL;
    memcpy(&demangle, &address, sizeof demangle);
    char *demangled = address ? demangle(symbol, NULL, NULL, NULL) : NULL;
    const char *name = demangled ? demangled : symbol;
    static const char nameless[] = "(anonymous namespace)::";
    for (const char *found; (found = strstr(name, nameless)) && found == strchr(name, '(');)
        name = found + strlen(nameless);
    size_t length = strcspn(name, demangled ? "(" : ".");
    snprintf(text, text_bytes, "%.*s (%s)", length < 54 ? (int)length : 54, name, place);
    free(demangled);
}

void tonn_os_name_call(tonn_os_symbols **symbols, const void *return_address, char *text,
                       size_t text_bytes)
{
    const char *call =
        (const char *)return_address - 1; /* the return address may be on the next line */
    Dl_info info;
    struct link_map *file = NULL;
    if (!dladdr1(call, &info, (void **)&file, RTLD_DL_LINKMAP)) {
        snprintf(text, text_bytes, "%p", (const void *)call);
        return;
    }
    char place[88];
    snprintf(place, sizeof place, "%.60s+%#zx",
             file->l_name[0] ? last_part(file->l_name) : program_invocation_short_name,
             (size_t)((uintptr_t)call - file->l_addr));
    unsigned reserved = tonn_os_reserve_standard_descriptors(); /* libdw keeps its files open */
    const tonn_os_symbols *dw = *symbols = *symbols ? *symbols : open_symbols();
    void *module = dw && dw->session ? module_of(dw, file, (uintptr_t)call) : NULL;
    const char *function = module ? dw->dwfl_module_addrname(module, (uintptr_t)call) : NULL;
    if (module)
        find_line(dw, module, (uintptr_t)call, place, sizeof place);
    tonn_os_release_standard_descriptors(reserved);
    function = function ? function : info.dli_sname;
    if (function && *function)
        name_function(function, place, text, text_bytes);
    else
        snprintf(text, text_bytes, "%s", place);
}
