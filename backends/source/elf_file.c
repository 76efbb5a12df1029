#include "source/elf_file.h"

#include <string.h>

const char *tonn_elf_at(const tonn_elf *file, uint64_t offset, uint64_t bytes)
{
    return offset <= file->bytes && bytes <= file->bytes - offset ? file->start + offset : NULL;
}

static bool read_at(const tonn_elf *file, uint64_t offset, void *out, size_t bytes)
{
    const char *at = tonn_elf_at(file, offset, bytes);
    return at && memcpy(out, at, bytes);
}

static const char *name_at(const tonn_elf *file, const Elf64_Shdr *names, uint64_t offset)
{
    const char *start = tonn_elf_at(file, names->sh_offset, names->sh_size);
    return start && offset < names->sh_size && !start[names->sh_size - 1] ? start + offset : NULL;
}

bool tonn_elf_section(const tonn_elf *file, size_t index, Elf64_Shdr *out)
{
    return index < file->header.e_shnum &&
           read_at(file, file->header.e_shoff + index * sizeof *out, out, sizeof *out);
}

bool tonn_elf_section_named(const tonn_elf *file, const char *name, Elf64_Shdr *out)
{
    Elf64_Shdr names;
    if (!tonn_elf_section(file, file->header.e_shstrndx, &names))
        return false;
    for (size_t i = 0; tonn_elf_section(file, i, out); i++) {
        const char *each = name_at(file, &names, out->sh_name);
        if (each && strcmp(each, name) == 0)
            return true;
    }
    return false;
}

/* A stripped file has only the dynamic symbols. */
bool tonn_elf_open(const void *start, size_t bytes, tonn_elf *out)
{
    *out = (tonn_elf){.start = start, .bytes = bytes};
    if (!read_at(out, 0, &out->header, sizeof out->header) ||
        memcmp(out->header.e_ident, ELFMAG, SELFMAG) != 0 ||
        out->header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    Elf64_Shdr section;
    for (size_t i = 0; tonn_elf_section(out, i, &section); i++)
        if (section.sh_type == SHT_SYMTAB ||
            (section.sh_type == SHT_DYNSYM && !out->symbols.sh_type))
            out->symbols = section;
    out->symbol_count = out->symbols.sh_size / sizeof(Elf64_Sym);
    return out->symbols.sh_type && tonn_elf_at(out, out->symbols.sh_offset, out->symbols.sh_size) &&
           tonn_elf_section(out, out->symbols.sh_link, &out->names);
}

const char *tonn_elf_symbol(const tonn_elf *file, size_t index, Elf64_Sym *out)
{
    return index < file->symbol_count &&
                   read_at(file, file->symbols.sh_offset + index * sizeof *out, out, sizeof *out)
               ? name_at(file, &file->names, out->st_name)
               : NULL;
}
