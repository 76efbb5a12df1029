/* Reads the headers of safetensors files, and the index of a sharded model. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "parts.h"

enum {
    LENGTH_BYTES = 8
};

/* 0 for a type that is newer than this reader. */
static unsigned bits_of(const char *dtype)
{
    static const struct {
        unsigned bits;
        const char *names[9];
    } kinds[] = {
        {4, {"F4"}},
        {6, {"F6_E2M3", "F6_E3M2"}},
        {8, {"BOOL", "U8", "I8", "F8_E5M2", "F8_E4M3", "F8_E8M0", "F8_E5M2FNUZ", "F8_E4M3FNUZ"}},
        {16, {"I16", "U16", "F16", "BF16"}},
        {32, {"I32", "U32", "F32"}},
        {64, {"I64", "U64", "F64", "C64"}}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        for (const char *const *name = kinds[i].names; *name; name++)
            if (strcmp(dtype, *name) == 0)
                return kinds[i].bits;
    return 0;
}

static bool is_count(const json_t *value)
{
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

static bool shape_agrees(const json_t *shape, const char *dtype, uint64_t bytes)
{
    uint64_t bits = bits_of(dtype);
    for (size_t i = 0; i < json_array_size(shape); i++) {
        const json_t *extent = json_array_get(shape, i);
        if (!is_count(extent) ||
            __builtin_mul_overflow(bits, (uint64_t)json_integer_value(extent), &bits))
            return false;
    }
    return !bits_of(dtype) || (bits % 8 == 0 && bits / 8 == bytes);
}

static bool add_entry(model *out, const weight_file *file, uint64_t data_at, const char *name,
                      const json_t *entry)
{
    const json_t *offsets = json_object_get(entry, "data_offsets");
    const json_t *shape = json_object_get(entry, "shape");
    const char *dtype = json_string_value(json_object_get(entry, "dtype"));
    if (!dtype || !json_is_array(shape) || json_array_size(offsets) != 2)
        return MODEL_FAIL(out, file->path,
                          "tensor \"%.200s\" lacks a dtype, a shape or two data_offsets", name);
    uint64_t begin = (uint64_t)json_integer_value(json_array_get(offsets, 0));
    uint64_t end = (uint64_t)json_integer_value(json_array_get(offsets, 1));
    if (!is_count(json_array_get(offsets, 0)) || !is_count(json_array_get(offsets, 1)) ||
        end < begin)
        return MODEL_FAIL(out, file->path,
                          "the data_offsets of tensor \"%.200s\" are not two whole numbers that "
                          "rise from 0 or more",
                          name);
    if (end > file->bytes - data_at)
        return MODEL_FAIL(out, file->path,
                          "the file is truncated: it has %" PRIu64
                          " bytes, and tensor \"%.200s\" ends at %" PRIu64,
                          file->bytes, name, data_at + end);
    if (!shape_agrees(shape, dtype, end - begin))
        return MODEL_FAIL(out, file->path,
                          "the shape and dtype of tensor \"%.200s\" do not make its %" PRIu64
                          " bytes",
                          name, end - begin);
    bool is_float = bits_of(dtype) >= 16 && (dtype[0] == 'F' || dtype[0] == 'B');
    model_tensor tensor = {.offset = data_at + begin,
                           .bytes = end - begin,
                           .rows = (uint64_t)json_integer_value(json_array_get(shape, 0)),
                           .float_bytes = is_float ? bits_of(dtype) / 8 : 0};
    return model_add_tensor(out, name, tensor);
}

/* The tensors must cover the data exactly, with no hole or overlap. */
static bool check_tiling(model *out, const weight_file *file, size_t first, uint64_t data_at)
{
    model_sort_by_offset(out, first);
    uint64_t end = data_at;
    for (size_t i = first; i < out->tensor_count; i++) {
        const model_tensor *tensor = &out->tensors[i];
        if (tensor->offset != end)
            return MODEL_FAIL(out, file->path, "tensor \"%.200s\" %s", tensor->name,
                              tensor->offset < end ? "overlaps another" : "comes after a hole");
        end += tensor->bytes;
    }
    return end == file->bytes ||
           MODEL_FAIL(out, file->path, "its last %" PRIu64 " bytes belong to no tensor",
                      file->bytes - end);
}

static bool read_header(model *out, const weight_file *file, shard which, void *state)
{
    (void)which;
    (void)state;
    unsigned char length[LENGTH_BYTES];
    if (file->bytes < sizeof length || fread(length, sizeof length, 1, file->stream) != 1)
        return MODEL_FAIL(out, file->path, "the file is truncated: it has no safetensors header");
    uint64_t bytes = 0;
    for (size_t i = sizeof length; i-- > 0;)
        bytes = bytes << 8 | length[i];
    if (bytes > file->bytes - sizeof length)
        return MODEL_FAIL(out, file->path,
                          "the file is truncated, or not safetensors: it has %" PRIu64
                          " bytes, and claims a header of %" PRIu64,
                          file->bytes, bytes);
    json_t *header = json_file_load(out, file, bytes, "header");
    size_t first = out->tensor_count;
    bool ok = header != NULL;
    for (void *at = json_object_iter(header); ok && at; at = json_object_iter_next(header, at))
        if (strcmp(json_object_iter_key(at), "__metadata__") != 0)
            ok = add_entry(out, file, sizeof length + bytes, json_object_iter_key(at),
                           json_object_iter_value(at));
    json_decref(header);
    return ok && check_tiling(out, file, first, sizeof length + bytes);
}

bool safetensors_read(model *out, const char *path)
{
    out->format = "safetensors";
    return shards_read(out, path, read_header, NULL);
}

static bool stays_in_folder(const char *name)
{
    return name[0] && name[0] != '/' && strncmp(name, "../", 3) != 0 && !strstr(name, "/../");
}

/* Reads a shard, and removes its tensors from `unseen`, a copy of the index's map. */
static bool read_shard(model *out, const char *index, const char *name, json_t *unseen)
{
    if (!stays_in_folder(name))
        return MODEL_FAIL(out, index, "the shard \"%.200s\" is not in the index's folder", name);
    path_text path = format_path("%.*s%s", (int)(base_name(index) - index), index, name);
    weight_file file;
    size_t first = out->tensor_count;
    if (!weight_file_open(out, path.text, &file))
        return false;
    bool ok = read_header(out, &file, (shard){.number = 1, .count = 1}, NULL);
    fclose(file.stream);
    for (size_t i = first; ok && i < out->tensor_count; i++) {
        const char *tensor = out->tensors[i].name;
        const char *listed = json_string_value(json_object_get(unseen, tensor));
        if (!listed || strcmp(listed, name) != 0)
            return MODEL_FAIL(out, index,
                              "tensor \"%.200s\" is in %.200s, but the index does not say so",
                              tensor, name);
        json_object_del(unseen, tensor);
    }
    return ok;
}

/* `opened` gets a key for each shard that has been read. */
static bool read_shards(model *out, const char *index, json_t *map, json_t *unseen, json_t *opened)
{
    for (void *at = json_object_iter(map); at; at = json_object_iter_next(map, at)) {
        const char *tensor = json_object_iter_key(at);
        const char *name = json_string_value(json_object_iter_value(at));
        if (!name)
            return MODEL_FAIL(out, index, "tensor \"%.200s\" has no file name", tensor);
        if (!json_object_get(opened, name) && !read_shard(out, index, name, unseen))
            return false;
        if (json_object_set_new(opened, name, json_true()) != 0)
            return MODEL_FAIL_MEMORY(out, index);
        if (json_object_get(unseen, tensor))
            return MODEL_FAIL(out, index, "tensor \"%.200s\" is missing from %.200s", tensor, name);
    }
    return true;
}

bool safetensors_read_index(model *out, const char *path)
{
    out->format = "safetensors";
    weight_file file;
    if (!weight_file_open(out, path, &file))
        return false;
    out->index_count++;
    json_t *root = json_file_load(out, &file, file.bytes, "index");
    fclose(file.stream);
    if (!root)
        return false;
    json_t *map = json_object_get(root, "weight_map");
    json_t *unseen = json_copy(map);
    json_t *opened = json_object();
    bool ok;
    if (!json_is_object(map))
        ok = MODEL_FAIL(out, path,
                        "it has no weight_map; give model.safetensors.index.json, or the folder");
    else if (!unseen || !opened || json_object_size(unseen) != json_object_size(map))
        ok = MODEL_FAIL_MEMORY(out, path);
    else
        ok = read_shards(out, path, map, unseen, opened);
    json_decref(opened);
    json_decref(unseen);
    json_decref(root);
    return ok;
}

bool safetensors_index_lists(model *out, const char *index, const char *name, bool *lists)
{
    struct stat status;
    FILE *stream = stat(index, &status) == 0 && S_ISREG(status.st_mode) ? fopen(index, "rb") : NULL;
    if (!stream)
        return MODEL_FAIL(out, index, "cannot read this index, which may list %.200s", name);
    weight_file file = {stream, index, (uint64_t)status.st_size};
    json_t *root = json_file_load(out, &file, file.bytes, "index");
    fclose(stream);
    if (!root)
        return false;
    json_t *map = json_object_get(root, "weight_map");
    *lists = false;
    for (void *at = json_object_iter(map); at && !*lists; at = json_object_iter_next(map, at)) {
        const char *listed = json_string_value(json_object_iter_value(at));
        *lists = listed && strcmp(listed + (strncmp(listed, "./", 2) == 0 ? 2 : 0), name) == 0;
    }
    json_decref(root);
    return true;
}
