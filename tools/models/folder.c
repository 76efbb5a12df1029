/* Chooses which of a folder's files make up the model. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "parts.h"
#include "util/numbers.h"

#define INDEX_ENDING ".safetensors.index.json"
#define ADAPTER "adapter_model.safetensors"

static bool read_entry(model *out, const char *folder, const char *name)
{
    path_text path = path_in(folder, name);
    return is_regular_file(path.text)
               ? file_read(out, path.text, true)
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

static bool is_projector(const char *name)
{
    return has_ending(name, ".gguf") && strcasestr(name, "mmproj");
}

/* Variants are copies of a model's weights, named as in model.fp16.safetensors. In order, these
 * are the ones to prefer. */
static const char *const variants[] = {"", ".fp16", ".bf16", ".fp32", ".ema", ".non_ema", ".fp8"};
enum {
    VARIANT_COUNT = sizeof variants / sizeof *variants
};

static size_t variant_of(const char *name)
{
    for (size_t i = 1; i < VARIANT_COUNT && strstr(name, ".safetensors"); i++) {
        const char *found = strstr(name, variants[i]);
        const char *after = found ? found + strlen(variants[i]) : "";
        if (*after == '.' || *after == '-')
            return i;
    }
    return 0;
}

/* Leaves out all variants but one, and the projectors that are beside a model. */
static bool narrow(const listing *all, listing *kept)
{
    size_t variant = VARIANT_COUNT;
    bool has_model = false;
    for (size_t i = 0; i < all->count; i++) {
        const char *name = all->entries[i]->d_name;
        if (name[0] == '.' || strcmp(name, ADAPTER) == 0)
            continue;
        bool is_safetensors = has_ending(name, ".safetensors");
        has_model |= is_safetensors || (has_ending(name, ".gguf") && !is_projector(name));
        variant = is_safetensors ? tonn_min(variant, variant_of(name)) : variant;
    }
    *kept = (listing){(struct dirent **)calloc(all->count + 1, sizeof(void *)), 0};
    for (size_t i = 0; kept->entries && i < all->count; i++) {
        const char *name = all->entries[i]->d_name;
        bool is_other =
            strstr(name, ".safetensors") && variant < VARIANT_COUNT && variant_of(name) != variant;
        if (!is_other && !(has_model && is_projector(name)))
            kept->entries[kept->count++] = all->entries[i];
    }
    return kept->entries != NULL;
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

    for (size_t i = 0; i < list->count; i++) {
        const char *name = list->entries[i]->d_name;
        if (name[0] != '.' && variant_of(name) && strstr(name, ".safetensors.index."))
            return read_entry(out, folder, name);
    }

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
        bool is_other_variant = variant_of(name) != variant_of(base_name(out->files[0]));
        model_omission unread = {.kind = is_other_variant ? OMITTED_VARIANT : OMITTED_FILE};
        struct stat status;
        if (is_projector(name) && stat(path_in(folder, name).text, &status) == 0)
            unread = (model_omission){.kind = OMITTED_PROJECTOR, .bytes = (uint64_t)status.st_size};
        if (!is_accounted_for && !model_add_omission(out, folder, unread, name, strlen(name)))
            return false;
    }
    return true;
}

bool folder_read(model *out, const char *folder)
{
    listing list, kept;
    if (!list_folder(folder, &list))
        return MODEL_FAIL(out, folder, "cannot list it: %s", strerror(errno));
    bool ok = narrow(&list, &kept)
                  ? read_listed(out, folder, &kept) && note_unread(out, folder, &list, NULL)
                  : MODEL_FAIL_MEMORY(out, folder);
    free((void *)kept.entries);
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
bool folder_read_member(model *out, const char *path)
{
    path_text parent = folder_of(path);
    const char *folder = parent.text;
    listing list;
    (void)list_folder(folder, &list); /* if that fails, the file is read alone */
    const char *index = NULL;
    bool ok = (!has_ending(path, ".safetensors") || find_index(out, path, folder, &list, &index)) &&
              (index ? read_entry(out, folder, index) : file_read(out, path, true));
    if (ok && out->file_count)
        ok = note_unread(out, folder, &list, base_name(out->files[out->file_count - 1]));
    listing_free(&list);
    return ok;
}
