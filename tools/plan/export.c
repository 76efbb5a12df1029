/* A plan in the words of other programs: Accelerate and llama.cpp. */
#include <stdlib.h>
#include <string.h>

#include "../json.h"
#include "../output.h"
#include "outcome.h"

/* Accelerate names a GPU by its ordinal alone. */
static exit_code check_one_backend(const outcome *made)
{
    const char *backend = NULL;
    for (size_t i = 0; i < made->flags->stage_count; i++) {
        if (!outcome_stage(made, i).layer_count)
            continue;
        const char *own = outcome_device(made, i).backend;
        if (backend && strcmp(own, backend) != 0)
            return complain("a device_map cannot mix %s and %s devices; choose with -o backend=...",
                            backend, own);
        backend = own;
    }
    return EXIT_OK;
}

/* A weight or a bias stands for its module. Any other tensor may be its parent's own, and mapping
 * that would move the parent's other children too. */
static size_t module_length(const char *tensor)
{
    const char *dot = strrchr(tensor, '.');
    bool is_leaf = dot && (strcmp(dot, ".weight") == 0 || strcmp(dot, ".bias") == 0);
    return is_leaf ? (size_t)(dot - tensor) : strlen(tensor);
}

typedef struct device_map {
    const outcome *made;
    json_t *entries;
    json_t **places; /* by stage, and last the host */
} device_map;

static void map_module(device_map *map, const char *prefix, const char *name, size_t length,
                       size_t layer)
{
    char *key = NULL;
    bool needs_dot = prefix && *prefix && prefix[strlen(prefix) - 1] != '.';
    if (asprintf(&key, "%s%s%.*s", prefix ? prefix : "", needs_dot ? "." : "", (int)length, name) <
        0)
        key = NULL;
    json_t *clean = or_exit(text_or_null(or_exit(key)));
    size_t stage = outcome_layer(map->made, layer).stage;
    json_t *place = map->places[stage == TONN_NO_INDEX ? map->made->flags->stage_count : stage];
    if (json_object_set(map->entries, json_string_value(clean), place) != 0)
        or_exit(NULL);
    json_decref(clean);
    free(key);
}

static exit_code map_modules(device_map *map)
{
    const model *read = map->made->model;
    const char *prefix = map->made->asked->plan[PLAN_MODULE_PREFIX];
    for (size_t layer = 0, tensor = 0; layer < read->layer_count; layer++) {
        const char *name = read->layers[layer].name;
        bool is_module = !read->tensor_count || read->layers[layer].role == ROLE_BLOCK;
        size_t before = json_object_size(map->entries);
        if (is_module)
            map_module(map, prefix, name, strlen(name), layer);
        if (is_module && (!*name || json_object_size(map->entries) == before))
            return complain("a device_map needs a name of its own for each layer, and layer %zu "
                            "is \"%s\"",
                            layer, name);
        for (; tensor < read->tensor_count && read->tensors[tensor].layer == layer; tensor++) {
            name = read->tensors[tensor].name;
            if (!is_module)
                map_module(map, prefix, name, module_length(name), layer);
        }
    }
    /* The file omits a tied head's matrix, but the model has its module. */
    if (read->tied_bytes)
        map_module(map, NULL, "lm_head", strlen("lm_head"), read->layer_count - 1);
    return EXIT_OK;
}

exit_code put_device_map(const outcome *made)
{
    if (strcmp(made->model->format, "gguf") == 0)
        return complain("a device_map names PyTorch modules, which GGUF does not; plan the "
                        "model's safetensors, or use --tensor-split");
    if (check_one_backend(made) != EXIT_OK)
        return EXIT_TROUBLE;
    size_t count = made->flags->stage_count;
    device_map map = {made, or_exit(json_object()), or_exit(calloc(count + 1, sizeof(json_t *)))};
    for (size_t i = 0; i < count; i++)
        map.places[i] = or_exit(json_integer(outcome_device(made, i).native_ordinal));
    map.places[count] = or_exit(json_string("cpu"));
    exit_code code = map_modules(&map);
    if (code == EXIT_OK)
        code = put_json(map.entries);
    for (size_t i = 0; i <= count; i++)
        json_decref(map.places[i]);
    free(map.places);
    json_decref(map.entries);
    return code;
}

/* llama.cpp deals out its blocks and then the output layer by count, in the proportions given. So
 * the counts themselves, as proportions, are followed exactly. The embedding stays on the host. */
exit_code put_tensor_split(const outcome *made)
{
    const model *read = made->model;
    if (!read->is_one_stack)
        return complain("--tensor-split needs one stack of layers, numbered from 0 with no gap");
    for (size_t i = 0; i < read->layer_count; i++)
        if (outcome_layer(made, i).stage == TONN_NO_INDEX && read->layers[i].role != ROLE_EMBEDDING)
            return complain("--tensor-split cannot leave \"%s\" on the host: llama.cpp leaves its "
                            "first layers there, and this plan others",
                            read->layers[i].name);
    size_t last = read->layer_count - 1;
    size_t total = 0;
    fputs("--tensor-split ", stdout);
    for (size_t i = 0; i < made->flags->stage_count; i++) {
        size_t count = outcome_stage(made, i).layer_count;
        count -= read->layers[0].role == ROLE_EMBEDDING && outcome_layer(made, 0).stage == i;
        count += read->layers[last].role != ROLE_HEAD && outcome_layer(made, last).stage == i;
        printf("%s%zu", i ? "," : "", count);
        total += count;
    }
    printf(" --n-gpu-layers %zu\n", total);
    return EXIT_OK;
}
