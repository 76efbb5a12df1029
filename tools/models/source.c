/* Works out what kind of model a path holds, and calls its reader. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "parts.h"

#define INDEX_ENDING ".safetensors.index.json"
#define ADAPTER "adapter_model.safetensors"

typedef bool (*reader)(model *out, const char *path);

typedef struct file_start {
    char bytes[32];
} file_start;

static bool starts_with(const file_start *start, const char *text)
{
    return strncmp(start->bytes, text, strlen(text)) == 0;
}

/* Goes by the first bytes, and then by the name, so that a damaged file gets its own format's
 * message. */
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

static path_text path_in(const char *folder, const char *name)
{
    return format_path("%s%s%s", folder, has_ending(folder, "/") ? "" : "/", name);
}

static bool read_entry(model *out, const char *folder, const char *name)
{
    path_text path = path_in(folder, name);
    struct stat status;
    return stat(path.text, &status) == 0 && S_ISREG(status.st_mode)
               ? read_file(out, path.text, true)
               : MODEL_FAIL(out, path.text, "weights must be in a regular file");
}

typedef struct listing {
    struct dirent **entries;
    size_t count;
} listing;

static bool are_of_one_set(const char *a, const char *b)
{
    shard one = shard_of(a);
    shard other = shard_of(b);
    return one.digits && other.digits && one.number_at == other.number_at &&
           strncmp(a, b, one.number_at) == 0 &&
           strcmp(a + one.number_at + one.digits, b + other.number_at + other.digits) == 0;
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

static bool has_entry(const listing *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->entries[i]->d_name, name) == 0)
            return true;
    return false;
}

static bool read_listed(model *out, const char *folder, const listing *list)
{
    const char *gguf = next_named(list, &(size_t){0}, ".gguf", NULL);
    const char *safetensors = next_named(list, &(size_t){0}, ".safetensors", NULL);
    if (gguf && safetensors)
        return MODEL_FAIL(out, folder, "it holds both %s and %s; name one", safetensors, gguf);
    static const char *const usual[] = {"model" INDEX_ENDING, "model.safetensors"};
    for (size_t choice = 0; choice < 2; choice++)
        if (has_entry(list, usual[choice]))
            return read_entry(out, folder, usual[choice]);
    if (has_entry(list, ADAPTER))
        return MODEL_FAIL(
            out, folder, "its " ADAPTER " is an adapter, not a whole model; name the file to plan");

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

static bool list_folder(const char *folder, listing *list)
{
    int count = scandir(folder, &list->entries, NULL, alphasort);
    if (count < 0)
        list->entries = NULL;
    list->count = count < 0 ? 0 : (size_t)count;
    return count >= 0;
}

static void listing_free(listing *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->entries[i]);
    free(list->entries);
}

/* Records the folder's weight files that were not read. With `member`, only those of its set. */
static bool note_unread(model *out, const char *folder, const listing *list, const char *member)
{
    const char *ending = strcmp(out->format, "gguf") == 0 ? ".gguf" : ".safetensors";
    size_t at = 0;
    for (const char *name; out->file_count && (name = next_named(list, &at, ending, NULL));) {
        bool is_accounted_for = member && !are_of_one_set(member, name);
        for (size_t i = 0; !is_accounted_for && i < out->file_count; i++)
            is_accounted_for = strcmp(base_name(out->files[i]), name) == 0;
        model_omission unread = {.kind = OMITTED_FILE};
        if (!is_accounted_for && !model_add_omission(out, folder, unread, name, strlen(name)))
            return false;
    }
    return true;
}

static bool read_folder(model *out, const char *folder)
{
    listing list;
    bool ok = list_folder(folder, &list)
                  ? read_listed(out, folder, &list) && note_unread(out, folder, &list, NULL)
                  : MODEL_FAIL(out, folder, "cannot list it: %s", strerror(errno));
    listing_free(&list);
    return ok;
}

/* `found` gets the entry that is an index of the file at `path`, if one is. A variant's index is
 * named as in model.safetensors.index.fp16.json. */
static bool find_index(model *out, const char *path, const char *folder, const listing *list,
                       const char **found)
{
    size_t at = 0;
    for (const char *name; (name = next_named(list, &at, ".json", NULL));) {
        if (!strstr(name, ".safetensors.index."))
            continue;
        bool lists = false;
        if (!safetensors_index_lists(out, path_in(folder, name).text, base_name(path), &lists))
            return false;
        if (lists && *found)
            return MODEL_FAIL(out, path, "both %s and %s list it; name one", *found, name);
        *found = lists ? name : *found;
    }
    return true;
}

/* If an index beside the file lists it, that names the rest of the model. */
static bool read_regular_file(model *out, const char *path)
{
    int length = (int)(base_name(path) - path);
    path_text parent = format_path("%.*s", length ? length : 1, length ? path : ".");
    const char *folder = parent.text;
    listing list;
    (void)list_folder(folder, &list); /* if that fails, the file is read alone */
    const char *index = NULL;
    bool ok = (!has_ending(path, ".safetensors") || find_index(out, path, folder, &list, &index)) &&
              (index ? read_entry(out, folder, index) : read_file(out, path, true));
    if (ok && out->file_count)
        ok = note_unread(out, folder, &list, base_name(out->files[out->file_count - 1]));
    listing_free(&list);
    return ok;
}

static bool read_path(model *out, const char *path)
{
    if (strcmp(path, "-") == 0)
        return table_read(out, "standard input", stdin);
    struct stat status;
    if (stat(path, &status) != 0)
        return MODEL_FAIL(out, path, "cannot open it: %s", strerror(errno));
    if (S_ISDIR(status.st_mode))
        return read_folder(out, path);
    return S_ISREG(status.st_mode) ? read_regular_file(out, path) : read_file(out, path, false);
}

bool model_read(const char *path, model_tie tie, model *out)
{
    memset(out, 0, sizeof *out);
    if (!read_path(out, path))
        return false;
    if (!out->layer_count)
        return layers_form(out, path, tie);
    if (tie == TIE_YES && out->layer_count > 1)
        out->tied_bytes = out->layers[0].bytes;
    return true;
}
