/* Reads the sections and symbols of a 64-bit ELF file in memory. It may be damaged or misaligned.
 */
#ifndef TONN_SOURCE_ELF_FILE_H
#define TONN_SOURCE_ELF_FILE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct tonn_elf {
    const char *start;
    size_t bytes;
    Elf64_Ehdr header;
    Elf64_Shdr symbols, names;
    size_t symbol_count;
} tonn_elf;

/* Each returns false or NULL if the file is damaged, or lacks what is asked for. */
bool tonn_elf_open(const void *start, size_t bytes, tonn_elf *out);
const char *tonn_elf_at(const tonn_elf *file, uint64_t offset, uint64_t bytes);
bool tonn_elf_section(const tonn_elf *file, size_t index, Elf64_Shdr *out);
bool tonn_elf_section_named(const tonn_elf *file, const char *name, Elf64_Shdr *out);
/* Returns its name. */
const char *tonn_elf_symbol(const tonn_elf *file, size_t index, Elf64_Sym *out);

#endif
