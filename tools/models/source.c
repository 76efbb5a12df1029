/* Tells what kind of model a path holds, and has it read. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "parts.h"

#define INDEX_ENDING ".safetensors.index.json"

typedef bool (*reader)(model *out, const char *path);

typedef struct file_start {
    char bytes[32];
} file_start;

static bool starts_with(const file_start *start, const char *text)
{
    return strncmp(start->bytes, text, strlen(text)) == 0;
}

/* By its first bytes, else by its name, so that a damaged file gets its own format's message. */
static reader reader_of(const char *path, const file_start *start)
{
    if (starts_with(start, "GGUF"))
        return gguf_read;
    if (memcmp(start->bytes + 4, "\0\0\0\0{", 5) == 0 || has_ending(path, ".safetensors"))
        return safetensors_read;
    if (has_ending(path, ".gguf"))
        return gguf_read;
    return has_ending(path, ".json") || starts_with(start, "{") ? safetensors_read_index : NULL;
}

static bool read_file(model *out, const char *path, bool is_regular)
{
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return MODEL_FAIL(out, path, "cannot open it: %s", strerror(errno));
    file_start start = {""};
    if (is_regular && fread(start.bytes, 1, sizeof start.bytes - 1, stream) > 0)
        fseek(stream, 0, SEEK_SET);
    reader read = reader_of(path, &start);
    bool ok;
    if (starts_with(&start, "version https://git-lfs"))
        ok = MODEL_FAIL(out, path, "this is a Git LFS pointer, not the weights; run git lfs pull");
    else if (!read && starts_with(&start, "PK\3\4"))
        ok = MODEL_FAIL(out, path,
                        "this is a zip archive, such as a PyTorch checkpoint or a workbook; give "
                        "safetensors, GGUF or CSV");
    else
        ok = read ? read(out, path) : table_read(out, path, stream);
    fclose(stream);
    return ok;
}

static bool read_entry(model *out, const char *folder, const char *name)
{
    char *path;
    if (asprintf(&path, "%s%s%s", folder, has_ending(folder, "/") ? "" : "/", name) < 0)
        return MODEL_FAIL_MEMORY(out, folder);
    struct stat status;
    bool ok = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                  ? read_file(out, path, true)
                  : MODEL_FAIL(out, path, "weights must be in a regular file");
    free(path);
    return ok;
}

typedef struct listing {
    struct dirent **entries;
    size_t count;
} listing;

static bool are_of_one_set(const char *a, const char *b)
{
    size_t stem = shard_of(a).number_at;
    return stem && stem == shard_of(b).number_at && strncmp(a, b, stem) == 0 &&
           shard_of(a).count == shard_of(b).count;
}

/* The next file with that ending, from `*at` on, that is not of the same set as `previous`. */
static const char *next_named(const listing *list, size_t *at, const char *ending,
                              const char *previous)
{
    while (*at < list->count) {
        const char *name = list->entries[(*at)++]->d_name;
        if (name[0] != '.' && has_ending(name, ending) &&
            !(previous && are_of_one_set(previous, name)))
            return name;
    }
    return NULL;
}

static bool read_listed(model *out, const char *folder, const listing *list)
{
    static const char *const usual[] = {"model" INDEX_ENDING, "model.safetensors"};
    for (size_t choice = 0; choice < 2; choice++)
        for (size_t i = 0; i < list->count; i++)
            if (strcmp(list->entries[i]->d_name, usual[choice]) == 0)
                return read_entry(out, folder, usual[choice]);

    static const char *const endings[] = {INDEX_ENDING, ".safetensors", ".gguf"};
    for (size_t kind = 0; kind < 3; kind++) {
        size_t at = 0;
        const char *name = next_named(list, &at, endings[kind], NULL);
        /* Plain safetensors files may be the parts of one model. If not, their tensors clash. */
        bool are_parts = strcmp(endings[kind], ".safetensors") == 0;
        const char *other = name && !are_parts ? next_named(list, &at, endings[kind], name) : NULL;
        if (other)
            return MODEL_FAIL(out, folder, "it holds both %s and %s; name one", name, other);
        if (!name)
            continue;
        while (name && read_entry(out, folder, name))
            name = next_named(list, &at, endings[kind], name);
        return !name;
    }
    return MODEL_FAIL(out, folder, "the folder holds no .safetensors or .gguf file");
}

static bool read_folder(model *out, const char *folder)
{
    listing list;
    int count = scandir(folder, &list.entries, NULL, alphasort);
    if (count < 0)
        return MODEL_FAIL(out, folder, "cannot list it: %s", strerror(errno));
    list.count = (size_t)count;
    bool ok = read_listed(out, folder, &list);
    for (size_t i = 0; i < list.count; i++)
        free(list.entries[i]);
    free(list.entries);
    return ok;
}

bool model_read(const char *path, model *out)
{
    memset(out, 0, sizeof *out);
    if (strcmp(path, "-") == 0)
        return table_read(out, "standard input", stdin);
    struct stat status;
    if (stat(path, &status) != 0)
        return MODEL_FAIL(out, path, "cannot open it: %s", strerror(errno));
    bool ok = S_ISDIR(status.st_mode) ? read_folder(out, path)
                                      : read_file(out, path, S_ISREG(status.st_mode));
    return ok && (out->layer_count > 0 || layers_form(out, path));
}
