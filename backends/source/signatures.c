#include "source/signatures.h"

#include "util/grid_limits.h"
#include "util/numbers.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define TABLE_PREFIX "tonn_signature_"
#define KERNEL_PREFIX "tonn_kernel_"

/* The start of a table from prelude/signature.hpp. The parameters follow. */
typedef struct table_head {
    uint32_t parameter_count, is_alone, required_local[3];
} table_head;

typedef struct elf_file {
    const char *start;
    size_t bytes;
    Elf64_Ehdr header;
    Elf64_Shdr symbols, names;
} elf_file;

typedef struct found_table {
    const char *name; /* of the kernel; NULL if the symbol is not a table */
    table_head head;
    const char *parameters;
} found_table;

static bool holds(const elf_file *file, uint64_t offset, uint64_t bytes)
{
    return offset <= file->bytes && bytes <= file->bytes - offset;
}

static bool read_at(const elf_file *file, uint64_t offset, void *out, size_t bytes)
{
    return holds(file, offset, bytes) && memcpy(out, file->start + offset, bytes);
}

static bool read_section(const elf_file *file, size_t index, Elf64_Shdr *out)
{
    return index < file->header.e_shnum &&
           read_at(file, file->header.e_shoff + index * sizeof *out, out, sizeof *out);
}

/* Either table of symbols has them all, but a stripped file has only the dynamic one. */
static bool find_symbols(elf_file *file)
{
    if (!read_at(file, 0, &file->header, sizeof file->header) ||
        memcmp(file->header.e_ident, ELFMAG, SELFMAG) != 0 ||
        file->header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    for (size_t i = 0; read_section(file, i, &file->symbols); i++)
        if (file->symbols.sh_type == SHT_SYMTAB || file->symbols.sh_type == SHT_DYNSYM)
            return holds(file, file->symbols.sh_offset, file->symbols.sh_size) &&
                   read_section(file, file->symbols.sh_link, &file->names) && file->names.sh_size &&
                   holds(file, file->names.sh_offset, file->names.sh_size) &&
                   !file->start[file->names.sh_offset + file->names.sh_size - 1];
    return false;
}

/* Returns false if the file is damaged. */
static bool read_table(const elf_file *file, size_t index, found_table *out)
{
    Elf64_Sym symbol;
    Elf64_Shdr section;
    *out = (found_table){0};
    if (!read_at(file, file->symbols.sh_offset + index * sizeof symbol, &symbol, sizeof symbol) ||
        symbol.st_name >= file->names.sh_size)
        return false;
    const char *name = file->start + file->names.sh_offset + symbol.st_name;
    /* Compilers add symbols of their own, whose names end in a dot and a suffix. */
    if (strncmp(name, TABLE_PREFIX, strlen(TABLE_PREFIX)) != 0 || strchr(name, '.'))
        return true;
    out->name = name + strlen(TABLE_PREFIX);
    if (!read_section(file, symbol.st_shndx, &section))
        return false;
    if (section.sh_type == SHT_NOBITS) /* a table of zeros */
        return true;
    uint64_t offset = section.sh_offset + (symbol.st_value - section.sh_addr);
    if (!read_at(file, offset, &out->head, sizeof out->head))
        return false;
    offset += sizeof out->head;
    out->parameters = file->start + offset;
    return holds(file, offset, out->head.parameter_count * sizeof(tonn_driver_parameter));
}

/* The room for a signature's parameters and symbol. */
static size_t room_for(const found_table *table)
{
    return table->head.parameter_count * sizeof(tonn_driver_parameter) +
           tonn_round_up(sizeof KERNEL_PREFIX + strlen(table->name), sizeof(uint32_t));
}

static tonn_signature copy_table(const found_table *table, void *room)
{
    const uint32_t *local = table->head.required_local;
    size_t bytes = table->head.parameter_count * sizeof(tonn_driver_parameter);
    if (bytes)
        memcpy(room, table->parameters, bytes);
    char *symbol = (char *)room + bytes, *name = stpcpy(symbol, KERNEL_PREFIX);
    stpcpy(name, table->name);
    return (tonn_signature){
        .kernel = {.struct_size = sizeof(tonn_driver_kernel),
                   .name = name,
                   .parameters = room,
                   .parameter_count = table->head.parameter_count,
                   .most_group_items = TONN_MOST_GROUP_ITEMS,
                   .required_local = {local[0], local[1], local[2]}},
        .symbol = symbol,
        .is_alone = table->head.is_alone,
    };
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const tonn_signature *)a)->symbol, ((const tonn_signature *)b)->symbol);
}

tonn_status tonn_signatures_read(const tonn_backend_host *host, const void *elf, size_t bytes,
                                 tonn_signature **out, size_t *count)
{
    elf_file file = {.start = elf, .bytes = bytes};
    bool is_sound = find_symbols(&file);
    size_t symbol_count = file.symbols.sh_size / sizeof(Elf64_Sym), found = 0, room_bytes = 1;
    found_table table;
    *out = NULL;
    *count = 0;
    for (size_t i = 0; is_sound && i < symbol_count; i++)
        if ((is_sound = read_table(&file, i, &table)) && table.name) {
            found++;
            room_bytes += room_for(&table);
        }
    if (!is_sound)
        return host->fail(TONN_DRIVER_ERROR, "the compiler's output is not a sound ELF file");

    tonn_signature *signatures = malloc(found * sizeof *signatures + room_bytes);
    if (!signatures)
        return host->fail(TONN_OUT_OF_HOST_MEMORY, "the host has no memory for a program");
    char *room = (char *)(signatures + found);
    for (size_t i = 0; i < symbol_count && *count < found; i++)
        if (read_table(&file, i, &table) && table.name) {
            signatures[(*count)++] = copy_table(&table, room);
            room += room_for(&table);
        }
    qsort(signatures, *count, sizeof *signatures, by_name);
    *out = signatures;
    return TONN_OK;
}
