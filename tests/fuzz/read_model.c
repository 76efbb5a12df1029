#include "read_model.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "fuzz.h"
#include "models/loaded_names.h"
#include "models/shape.h"

/* Each tensor lies inside its file, apart from the others, and they add up to their layers. */
static void check_tensors(const model *read)
{
    const model_tensor *tensor = read->tensors, *end = tensor + read->tensor_count;
    uint64_t tied_bytes = 0;
    for (size_t layer = 0; layer < read->layer_count; layer++) {
        uint64_t bytes = 0;
        for (; tensor < end && tensor->layer == layer; tensor++) {
            struct stat file;
            REQUIRE(tensor->file < read->file_count && stat(read->files[tensor->file], &file) == 0);
            REQUIRE(!tensor->bytes || (tensor->offset < (uint64_t)file.st_size &&
                                       tensor->bytes <= (uint64_t)file.st_size - tensor->offset));
            for (const model_tensor *other = read->tensors; other < tensor; other++) {
                REQUIRE(strcmp(other->name, tensor->name) != 0);
                REQUIRE(other->file != tensor->file ||
                        other->offset + other->bytes <= tensor->offset ||
                        tensor->offset + tensor->bytes <= other->offset);
            }
            bytes += tensor->bytes;
            tied_bytes += tensor->is_tied ? tensor->bytes : 0;
        }
        REQUIRE(bytes == read->layers[layer].bytes);
    }
    REQUIRE(tensor == end && tied_bytes == read->tied_bytes);
}

static uint64_t check_layers(const model *read)
{
    uint64_t digest = 1, bytes = 0;
    double cost = 0;
    REQUIRE(read->format && read->layer_count >= 1 && read->layer_count <= MODEL_MAX_ITEMS);
    for (size_t i = 0; i < read->layer_count; i++) {
        const model_layer *layer = &read->layers[i];
        REQUIRE(strlen(layer->name) <= MODEL_MAX_NAME_BYTES);
        REQUIRE(layer->bytes <= MODEL_MAX_BYTES - bytes && layer->cost >= 0);
        REQUIRE(layer->role != ROLE_EMBEDDING || i == 0);
        REQUIRE(layer->role != ROLE_HEAD || i + 1 == read->layer_count);
        bytes += layer->bytes;
        cost += layer->cost;
        digest = fuzz_mix(digest, layer->name, strlen(layer->name) + 1);
        digest = FUZZ_MIX(FUZZ_MIX(digest, layer->bytes), layer->cost);
    }
    for (size_t i = 0; i < read->omission_count; i++) {
        const model_omission *each = &read->omissions[i];
        REQUIRE(each->text && (each->line > 0) == (each->kind < OMITTED_FILE));
        REQUIRE(i == 0 || each->line >= each[-1].line);
        digest = FUZZ_MIX(FUZZ_MIX(digest, each->kind), each->line);
    }
    REQUIRE(bytes == read->bytes && read->tied_bytes <= read->layers[0].bytes && isfinite(cost));
    return digest;
}

static bool is_count(double value)
{
    return value >= 0 && isfinite(value);
}

/* Whatever the settings say, the shape has only counts, and only the main stack keeps anything. */
static void check_run(model *read)
{
    model_shape shape;
    REQUIRE(shape_read(read, read->tensor_count % 2, &shape) && shape.architecture);
    REQUIRE((shape.doubt == NULL) == (shape.certainty == SHAPE_KNOWN));
    REQUIRE(is_count(shape.widest) && is_count(shape.vocabulary) && is_count(shape.head_size));
    const naming *rule = naming_of(read);
    for (size_t i = 0; i < read->layer_count; i++) {
        const block_shape *block = &shape.blocks[i];
        double kept = block->token_values + block->source_values + block->state_values +
                      block->conv_channels * block->conv_kernel;
        REQUIRE(is_count(kept) && is_count(block->window));
        REQUIRE(read->layers[i].is_main || kept == 0);
        REQUIRE(read->layers[i].expert_bytes <= read->layers[i].bytes);
        REQUIRE(!rule || *loaded_name(rule, read->layers[i].name).text);
    }
    shape_free(&shape);
    if (model_convert(read, 8))
        check_layers(read);
}

uint64_t check_model(const char *path, model_tie tie)
{
    model read;
    uint64_t digest = 0;
    if (model_read(path, tie, &read)) {
        digest = check_layers(&read);
        if (strcmp(read.format, "csv") != 0) {
            check_tensors(&read);
            check_run(&read);
        }
    } else {
        const char *cause = strstr(read.error, ": ");
        REQUIRE(strstr(read.error, fuzz_folder()) == read.error && cause && cause[2]);
    }
    model_free(&read);
    return digest;
}
