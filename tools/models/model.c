/* Adds layers and tensors to a model, within its limits. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"
#include "util/numbers.h"

void model_set_error(model *out, const char *where, const char *format, ...)
{
    int used = snprintf(out->error, sizeof out->error, "%.4096s: ", where);
    va_list values;
    va_start(values, format);
    vsnprintf(out->error + used, sizeof out->error - (size_t)used, format, values);
    va_end(values);
}

static bool may_add(model *out, const char *where, size_t count, const char *what, size_t length)
{
    if (count == MODEL_MAX_ITEMS)
        return MODEL_FAIL(out, where, "there are over %d %ss, the limit", MODEL_MAX_ITEMS, what);
    if (length > MODEL_MAX_NAME_BYTES)
        return MODEL_FAIL(out, where, "a %s's name is over %d bytes long, the limit", what,
                          MODEL_MAX_NAME_BYTES);
    return true;
}

bool model_add_layer(model *out, const char *where, const char *name, size_t name_length,
                     layer_role role)
{
    if (!may_add(out, where, out->layer_count, "layer", name_length))
        return false;
    model_layer *layers =
        tonn_array_grow(out->layers, out->layer_count, &out->layer_capacity, sizeof *layers);
    if (layers)
        out->layers = layers;
    char *copy = layers ? strndup(name, name_length) : NULL;
    if (!copy)
        return MODEL_FAIL_MEMORY(out, where);
    layers[out->layer_count++] = (model_layer){.name = copy, .role = role};
    return true;
}

bool model_add_tensor(model *out, const char *name, model_tensor tensor)
{
    size_t file = out->file_count - 1;
    if (!may_add(out, out->files[file], out->tensor_count, "tensor", strlen(name)))
        return false;
    model_tensor *tensors =
        tonn_array_grow(out->tensors, out->tensor_count, &out->tensor_capacity, sizeof *tensors);
    if (tensors)
        out->tensors = tensors;
    char *copy = tensors ? strdup(name) : NULL;
    if (!copy)
        return MODEL_FAIL_MEMORY(out, out->files[file]);
    tensor.name = copy;
    tensor.file = file;
    tensors[out->tensor_count++] = tensor;
    return true;
}

bool model_add_omission(model *out, const char *where, model_omission omission, const char *text,
                        size_t length)
{
    if (out->omission_count == MODEL_MAX_ITEMS)
        return MODEL_FAIL(out, where, "over %d lines or files would be passed over, the limit",
                          MODEL_MAX_ITEMS);
    model_omission *omissions = tonn_array_grow(out->omissions, out->omission_count,
                                                &out->omission_capacity, sizeof *omissions);
    if (omissions)
        out->omissions = omissions;
    omission.text = omissions ? strndup(text, tonn_min(length, NAME_MAX)) : NULL;
    if (!omission.text)
        return MODEL_FAIL_MEMORY(out, where);
    omissions[out->omission_count++] = omission;
    return true;
}

bool model_add_bytes(model *out, const char *where, uint64_t bytes)
{
    if (bytes > MODEL_MAX_BYTES - out->bytes)
        return MODEL_FAIL(out, where, "the sizes add up to over 1 EiB, the limit");
    out->bytes += bytes;
    return true;
}

static int earlier_first(const void *left, const void *right)
{
    const model_tensor *a = left;
    const model_tensor *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

void model_sort_by_offset(model *out, size_t first)
{
    if (first < out->tensor_count)
        qsort(out->tensors + first, out->tensor_count - first, sizeof *out->tensors, earlier_first);
}

void model_free(model *read)
{
    for (size_t i = 0; i < read->layer_count; i++)
        free(read->layers[i].name);
    for (size_t i = 0; i < read->tensor_count; i++)
        free(read->tensors[i].name);
    for (size_t i = 0; i < read->file_count; i++)
        free(read->files[i]);
    for (size_t i = 0; i < read->omission_count; i++)
        free(read->omissions[i].text);
    json_decref(read->keys);
    free(read->omissions);
    free(read->layers);
    free(read->tensors);
    free(read->files);
}
