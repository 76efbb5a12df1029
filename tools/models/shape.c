/* Works out a model's shape, by the reader of its format. */
#include "shape.h"

#include <stdlib.h>
#include <string.h>

#include "parts.h"

double rows_of(const model *read, size_t layer, const char *ending)
{
    size_t low = 0;
    for (size_t high = read->tensor_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (read->tensors[middle].layer < layer)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < read->tensor_count && read->tensors[low].layer == layer; low++)
        if (has_ending(read->tensors[low].name, ending))
            return (double)read->tensors[low].rows;
    return 0;
}

bool has_blocks(const model *read, double count)
{
    uint64_t found = 0;
    for (size_t i = 0; i < read->layer_count; i++)
        found += read->layers[i].is_main && read->layers[i].number == found;
    return (double)found >= count;
}

void widen(model_shape *shape, double values)
{
    shape->widest = values > shape->widest ? values : shape->widest;
}

/* A gated network holds its gate, its input and their product. Each expert also has a copy of the
 * token and a result. */
void widen_for_feed_forward(model_shape *shape, double dense, double experts_used, double expert)
{
    widen(shape, 3 * dense);
    widen(shape, experts_used * (3 * (expert > 0 ? expert : dense) + 2 * shape->hidden));
}

bool shape_read(const model *read, model_shape *out)
{
    bool is_gguf = strcmp(read->format, "gguf") == 0;
    key_view keys = is_gguf ? gguf_keys(read->keys) : config_keys(read->keys);
    block_shape *blocks = calloc(read->layer_count, sizeof *blocks);
    *out = (model_shape){.blocks = blocks};
    if (!blocks)
        return false;
    const char *doubt;
    if (read->is_pipeline || json_object_get(read->keys, "_diffusers_version"))
        doubt = "a diffusion model's needs depend on the size of its images";
    else if (!read->keys)
        doubt = "there is no config.json beside the weights";
    else
        doubt = is_gguf ? shape_from_gguf(read, out) : shape_from_config(read, out);
    if (doubt) {
        memset(blocks, 0, read->layer_count * sizeof *blocks);
        *out = (model_shape){.blocks = blocks, .doubt = doubt};
    } else if (keys.family->kind == FAMILY_UNKNOWN) {
        out->certainty = SHAPE_GUESSED;
        out->doubt = "tonnage does not know it, and took its settings to have their usual meaning";
    } else {
        out->certainty = SHAPE_KNOWN;
    }
    out->architecture = keys.architecture;
    return true;
}

void shape_free(model_shape *shape)
{
    free(shape->blocks);
}
