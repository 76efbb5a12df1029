/* Sums tensors into layers, as they are stored or as they will be loaded. */
#include <string.h>

#include "parts.h"

bool model_measure(model *out, const char *path)
{
    out->bytes = 0;
    for (size_t i = 0; i < out->tensor_count; i++)
        if (!model_add_bytes(out, path, out->tensors[i].bytes))
            return false;
    return true;
}

/* As Transformers and llama.cpp name them. A shared expert runs for every token, and is not one. */
static bool is_of_routed_expert(const char *name)
{
    return strstr(name, ".experts.") || (strstr(name, "exps.") && !strstr(name, "norm_exps."));
}

bool layers_measure(model *out, const char *path)
{
    if (!model_measure(out, path))
        return false;
    model_layer *end = out->layers + out->layer_count;
    for (model_layer *layer = out->layers; layer < end; layer++)
        layer->bytes = layer->expert_bytes = 0;
    out->tied_bytes = 0;
    for (size_t i = 0; i < out->tensor_count; i++) {
        const model_tensor *tensor = &out->tensors[i];
        model_layer *layer = &out->layers[tensor->layer];
        layer->bytes += tensor->bytes;
        if (layer->is_main && is_of_routed_expert(tensor->name))
            layer->expert_bytes += tensor->bytes;
        out->tied_bytes += tensor->is_tied ? tensor->bytes : 0;
    }
    /* Generating a token is bound by the bytes read, and of the embedding that is one row. */
    for (model_layer *layer = out->layers; layer < end; layer++)
        if (layer->role != ROLE_EMBEDDING)
            layer->cost = (double)(layer->bytes + (layer->role == ROLE_HEAD ? out->tied_bytes : 0));
    return true;
}

unsigned dtype_bytes(const char *name)
{
    static const struct {
        const char *names;
        unsigned bytes;
    } kinds[] = {{"float16 fp16 f16 half bfloat16 bf16", 2},
                 {"float32 fp32 f32 float", 4},
                 {"float64 fp64 f64 double", 8}};
    name += strncmp(name, "torch.", 6) == 0 ? 6 : 0;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (is_listed(name, kinds[i].names))
            return kinds[i].bytes;
    return 0;
}

/* A quantized layer keeps its scales as they are stored. */
static bool is_scale(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && (strstr(dot, "_scale") || strstr(dot, "scales") || strstr(name, "absmax") ||
                   strstr(dot, "quant_map") || strstr(dot, "SCB"));
}

bool model_convert(model *read, unsigned value_bytes)
{
    for (size_t i = 0; i < read->tensor_count; i++) {
        model_tensor *tensor = &read->tensors[i];
        if (!tensor->float_bytes || is_scale(tensor->name))
            continue;
        tensor->bytes = tensor->bytes / tensor->float_bytes * value_bytes;
        tensor->float_bytes = value_bytes;
    }
    return !read->tensor_count || layers_measure(read, read->files[0]);
}
