#include "source/signatures.h"

#include "source/cxx.h"
#include "source/elf_file.h"
#include "util/grid_limits.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

#define TABLE_PREFIX "tonn_signature_"
#define KERNEL_PREFIX "tonn_kernel_"

/* The start of a table from prelude/signature.hpp. The parameters follow. */
typedef struct table_head {
    uint32_t parameter_count, is_alone, required_local[3];
} table_head;

typedef struct found_table {
    const char *name; /* of the kernel; NULL if the symbol is not a table */
    table_head head;
    const char *parameters;
} found_table;

/* Returns false if the file is damaged. */
static bool read_table(const tonn_elf *file, size_t index, found_table *out)
{
    Elf64_Sym symbol;
    Elf64_Shdr section;
    *out = (found_table){0};
    const char *name = tonn_elf_symbol(file, index, &symbol);
    if (!name)
        return false;
    /* Compilers add symbols of their own, whose names end in a dot and a suffix. */
    if (strncmp(name, TABLE_PREFIX, strlen(TABLE_PREFIX)) != 0 || strchr(name, '.'))
        return true;
    out->name = name + strlen(TABLE_PREFIX);
    if (!tonn_elf_section(file, symbol.st_shndx, &section))
        return false;
    if (section.sh_type == SHT_NOBITS) /* a table of zeros */
        return true;
    uint64_t offset = section.sh_offset + (symbol.st_value - section.sh_addr);
    const char *head = tonn_elf_at(file, offset, sizeof out->head);
    if (!head)
        return false;
    memcpy(&out->head, head, sizeof out->head);
    out->parameters = tonn_elf_at(file, offset + sizeof out->head,
                                  out->head.parameter_count * sizeof(tonn_driver_parameter));
    return out->parameters != NULL;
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
    if (strncmp(name, TONN_WORD_PREFIX, strlen(TONN_WORD_PREFIX)) == 0)
        name += strlen(TONN_WORD_PREFIX);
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
    tonn_elf file;
    bool is_sound = tonn_elf_open(elf, bytes, &file);
    size_t found = 0, room_bytes = 1;
    found_table table;
    *out = NULL;
    *count = 0;
    for (size_t i = 0; is_sound && i < file.symbol_count; i++)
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
    for (size_t i = 0; i < file.symbol_count && *count < found; i++)
        if (read_table(&file, i, &table) && table.name) {
            signatures[(*count)++] = copy_table(&table, room);
            room += room_for(&table);
        }
    qsort(signatures, *count, sizeof *signatures, by_name);
    *out = signatures;
    return TONN_OK;
}
