/* Works out a model's shape, by the reader of its format. */
#include "shape.h"

#include <stdlib.h>
#include <string.h>

#include "keys.h"
#include "shape_parts.h"

bool shape_read(const model *read, bool as_gguf, model_shape *out)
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
        doubt = is_gguf ? shape_from_gguf(read, out) : shape_from_config(read, as_gguf, out);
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
