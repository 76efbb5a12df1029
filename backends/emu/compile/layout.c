#include "emu/compile/layout.h"

#include "emu/host/fail.h"
#include "source/cxx.h"
#include "source/elf_file.h"
#include "util/numbers.h"

#include <inttypes.h>

#define KERNEL_PREFIX "tonn_kernel_"
#define CALLER_PREFIX "tonn_call_"

enum {
    MOST_LOCAL_BYTES = 32 << 10,    /* the least that OpenCL promises */
    MOST_CONSTANT_BYTES = 64 << 10, /* likewise */
    MOST_FRAME_BYTES = 128 << 10    /* AMD's limit for a work-item */
};

/* Finds the next name in a mangled symbol, where each comes after its length. */
static bool next_name(const char **at, tonn_span *out)
{
    char *name;
    const size_t length = strtoul(*at + strcspn(*at, "123456789"), &name, 10);
    if (!length || strnlen(name, length) < length)
        return false;
    *out = (tonn_span){name, length};
    *at = name + length;
    return true;
}

static tonn_emu_variable read_variable(const tonn_elf *file, const Elf64_Sym *symbol,
                                       const char *name)
{
    tonn_emu_variable variable = {symbol->st_value,   symbol->st_size,
                                  symbol->st_size,    strncmp(name, "_Z", 2) == 0,
                                  tonn_span_of(name), {"", 0}};
    Elf64_Shdr section;
    const bool is_zeros =
        tonn_elf_section(file, symbol->st_shndx, &section) && section.sh_type == SHT_NOBITS;
    if (!variable.is_users)
        return variable;
    tonn_span part, kernel = {"", 0};
    while (!(name[0] == '_' && tonn_is_digit(name[1])) && next_name(&name, &part))
        if (!kernel.length && tonn_span_skip(&part, KERNEL_PREFIX))
            kernel = part;
        else
            variable.name = part;
    (void)tonn_span_skip(&variable.name, TONN_WORD_PREFIX);
    if (is_zeros)
        variable.kernel = kernel;
    return variable;
}

static int compare_offsets(const void *first, const void *second)
{
    const tonn_emu_variable *a = first, *b = second;
    return a->offset + a->padded_bytes <= b->offset ? -1 : b->offset + b->padded_bytes <= a->offset;
}

tonn_emu_variable *tonn_emu_variable_at(const tonn_emu_layout *layout, uint64_t offset)
{
    const tonn_emu_variable byte = {.offset = offset, .padded_bytes = 1};
    return bsearch(&byte, layout->variables, layout->variable_count, sizeof byte, compare_offsets);
}

static int compare_name(const void *key, const void *signature)
{
    const tonn_span *name = key;
    const char *other = ((const tonn_signature *)signature)->symbol + strlen(KERNEL_PREFIX);
    const int order = strncmp(name->at, other, name->length);
    return order ? order : -(other[name->length] != '\0');
}

static tonn_emu_entry *find_entry(const tonn_emu_layout *layout, tonn_span name)
{
    const tonn_signature *found =
        bsearch(&name, layout->signatures, layout->kernel_count, sizeof *found, compare_name);
    return found ? &layout->entries[found - layout->signatures] : NULL;
}

static void read_symbols(const tonn_elf *file, tonn_emu_layout *out)
{
    Elf64_Sym symbol;
    const char *text;
    for (size_t i = 0; (text = tonn_elf_symbol(file, i, &symbol)); i++) {
        tonn_span name = tonn_span_of(text);
        tonn_emu_entry *entry;
        if (tonn_span_skip(&name, KERNEL_PREFIX) && (entry = find_entry(out, name)))
            entry->function = symbol.st_value;
        else if (tonn_span_skip(&name, CALLER_PREFIX) && (entry = find_entry(out, name)))
            entry->caller = symbol.st_value;
        else if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size)
            out->variables[out->variable_count++] = read_variable(file, &symbol, text);
    }
    qsort(out->variables, out->variable_count, sizeof *out->variables, compare_offsets);
}

/* A symbol's size includes the padding that the sanitizer has added. */
static void remove_padding(const tonn_emu_library *library, const tonn_emu_layout *layout)
{
    for (size_t i = 0; i < library->runtime->global_count; i++) {
        const tonn_emu_global *global = &library->runtime->globals[i];
        tonn_emu_variable *variable =
            tonn_emu_variable_at(layout, global->start - (uintptr_t)library->base);
        if (variable)
            variable->bytes = global->bytes;
    }
}

static tonn_status assign_locals(const tonn_backend_host *host, const tonn_emu_layout *layout)
{
    for (size_t i = 0; i < layout->variable_count; i++) {
        const tonn_emu_variable *variable = &layout->variables[i];
        tonn_emu_entry *entry = find_entry(layout, variable->kernel);
        if (!entry)
            continue;
        entry->first_local = entry->first_local ? entry->first_local : variable;
        entry->end_of_locals = variable + 1;
        if ((entry->local_bytes += variable->bytes) > MOST_LOCAL_BYTES)
            return host->fail(TONN_INVALID_ARGUMENT,
                              "with %s, the kernel %s has %" PRIu64 " bytes of __local memory; "
                              "more than 32 KiB is not portable",
                              TONN_QUOTE(variable->name), TONN_QUOTE(variable->kernel),
                              entry->local_bytes);
    }
    return TONN_OK;
}

static tonn_status check_constants(const tonn_backend_host *host, const tonn_emu_layout *layout)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < layout->variable_count; i++)
        if (layout->variables[i].is_users && !layout->variables[i].kernel.length)
            bytes += layout->variables[i].bytes;
    return bytes <= MOST_CONSTANT_BYTES
               ? TONN_OK
               : host->fail(TONN_INVALID_ARGUMENT,
                            "the program has %" PRIu64 " bytes of __constant tables; more than "
                            "64 KiB is not portable, so pass them in a buffer",
                            bytes);
}

/* The section has an address and a size in LEB128 for each function. With no recursion, a work-item
 * needs at most their sum. */
static tonn_status read_frames(const tonn_backend_host *host, const char *sizes, uint64_t bytes,
                               tonn_emu_layout *out)
{
    for (uint64_t at = sizeof(Elf64_Addr); at < bytes; at += sizeof(Elf64_Addr)) {
        uint64_t frame = 0;
        unsigned char byte = 0x80;
        for (unsigned shift = 0; byte & 0x80 && at < bytes && shift < 64; shift += 7) {
            byte = (unsigned char)sizes[at++];
            frame |= (uint64_t)(byte & 0x7f) << shift;
        }
        if (frame > MOST_FRAME_BYTES)
            return host->fail(TONN_INVALID_ARGUMENT,
                              "a function has %s of private variables; 128 KiB or more for a "
                              "work-item is not portable",
                              TONN_SIZE(frame));
        out->stack_bytes += frame;
    }
    return TONN_OK;
}

tonn_status tonn_emu_layout_read(const tonn_backend_host *host, tonn_emu_image image,
                                 const tonn_emu_library *library, tonn_emu_layout *out)
{
    *out = (tonn_emu_layout){0};
    tonn_status status =
        tonn_signatures_read(host, image.start, image.bytes, &out->signatures, &out->kernel_count);
    if (status != TONN_OK)
        return status;
    tonn_elf file;
    Elf64_Shdr frames, constants;
    const char *sizes;
    if (!tonn_elf_open(image.start, image.bytes, &file) || file.symbols.sh_type != SHT_SYMTAB ||
        !tonn_elf_section_named(&file, ".stack_sizes", &frames) ||
        !(sizes = tonn_elf_at(&file, frames.sh_offset, frames.sh_size)))
        return host->fail(TONN_UNAVAILABLE, "the compiler has stripped the program's symbols; "
                                            "name a plain clang in emu.compiler");
    if (tonn_elf_section_named(&file, ".rodata", &constants)) {
        out->constants = constants.sh_addr;
        out->constant_bytes = constants.sh_size;
    }
    out->entries = calloc(out->kernel_count + 1, sizeof *out->entries);
    out->variables = calloc(file.symbol_count, sizeof *out->variables);
    if (!out->entries || !out->variables)
        return tonn_emu_no_host_memory(host, "a program");
    read_symbols(&file, out);
    remove_padding(library, out);
    if ((status = assign_locals(host, out)) != TONN_OK ||
        (status = check_constants(host, out)) != TONN_OK)
        return status;
    return read_frames(host, sizes, frames.sh_size, out);
}

void tonn_emu_layout_free(tonn_emu_layout *layout)
{
    free(layout->signatures);
    free(layout->entries);
    free(layout->variables);
}
