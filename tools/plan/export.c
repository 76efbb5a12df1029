/* Prints a plan as input for Accelerate or llama.cpp. */
#include <stdlib.h>
#include <string.h>

#include "plan.h"

/* Accelerate names a GPU by its ordinal alone. */
static exit_code check_one_backend(const planner *job)
{
    const char *backend = NULL;
    for (size_t i = 0; i < job->stage_count; i++) {
        if (!planned_stage(job, i).layer_count)
            continue;
        const char *own = describe_device(job->stages[i].device).backend;
        if (backend && strcmp(own, backend) != 0)
            return complain("a device_map cannot mix %s and %s devices; choose with -o backend=...",
                            backend, own);
        backend = own;
    }
    return EXIT_OK;
}

/* A weight or a bias is mapped by its module's name. Any other tensor may belong directly to its
 * parent, and mapping the parent would move its other children too. */
static size_t module_length(const char *tensor)
{
    const char *dot = strrchr(tensor, '.');
    bool is_leaf = dot && (strcmp(dot, ".weight") == 0 || strcmp(dot, ".bias") == 0);
    return is_leaf ? (size_t)(dot - tensor) : strlen(tensor);
}

/* `places` has each stage's ordinal, and then "cpu". */
static void map_module(const planner *job, json_t *map, const json_t *places, const char *prefix,
                       tonn_span name, size_t layer)
{
    bool needs_dot = *prefix && prefix[strlen(prefix) - 1] != '.';
    char *key = formatted("%s%s%.*s", prefix, needs_dot ? "." : "", (int)name.length, name.at);
    json_t *valid_key = text_or_null(key);
    size_t stage = planned_layer(job, layer).stage;
    json_t *place = json_array_get(places, stage == TONN_NO_INDEX ? job->stage_count : stage);
    ADD_FIELDS(map, {{json_string_value(valid_key), json_incref(place)}});
    json_decref(valid_key);
    free(key);
}

static exit_code map_modules(const planner *job, json_t *map, const json_t *places)
{
    const model *read = &job->model;
    const char *prefix = job->request->module_prefix ? job->request->module_prefix : "";
    for (size_t layer = 0, tensor = 0; layer < read->layer_count; layer++) {
        const char *name = read->layers[layer].name;
        bool is_module = !read->tensor_count || read->layers[layer].role == ROLE_BLOCK;
        size_t before = json_object_size(map);
        if (is_module)
            map_module(job, map, places, prefix, tonn_span_of(name), layer);
        if (is_module && (!*name || json_object_size(map) == before))
            return complain("a device_map needs a name of its own for each layer, and layer %zu "
                            "is \"%s\"",
                            layer, name);
        for (; tensor < read->tensor_count && read->tensors[tensor].layer == layer; tensor++) {
            name = read->tensors[tensor].name;
            if (!is_module)
                map_module(job, map, places, prefix, (tonn_span){name, module_length(name)}, layer);
        }
    }
    /* The file omits a tied head's matrix, but the model has its module. */
    if (read->tied_bytes)
        map_module(job, map, places, "", tonn_span_of("lm_head"), read->layer_count - 1);
    return EXIT_OK;
}

exit_code print_device_map(const planner *job)
{
    if (strcmp(job->model.format, "gguf") == 0)
        return complain("a device_map names PyTorch modules, which GGUF does not; plan the "
                        "model's safetensors, or use --tensor-split");
    if (check_one_backend(job) != EXIT_OK)
        return EXIT_ERROR;
    json_t *map = json_object(), *places = json_array();
    for (size_t i = 0; i < job->stage_count; i++)
        add_item(places, json_integer(describe_device(job->stages[i].device).native_ordinal));
    add_item(places, json_string("cpu"));
    exit_code code = map_modules(job, map, places);
    if (code == EXIT_OK)
        put_json(json_incref(map));
    json_decref(map);
    json_decref(places);
    return code;
}

/* llama.cpp divides its blocks, and then the output layer, among the devices by count, in the given
 * proportions. So it follows the counts themselves exactly. The embedding stays on the host. */
exit_code print_tensor_split(const planner *job)
{
    const model *read = &job->model;
    if (!read->is_one_stack)
        return complain("--tensor-split needs one stack of layers, numbered from 0 with no gap");
    for (size_t i = 0; i < read->layer_count; i++)
        if (planned_layer(job, i).stage == TONN_NO_INDEX && read->layers[i].role != ROLE_EMBEDDING)
            return complain("--tensor-split cannot leave \"%s\" on the host: llama.cpp leaves its "
                            "first layers there, and this plan others",
                            read->layers[i].name);
    size_t last = read->layer_count - 1;
    size_t total = 0;
    fputs("--tensor-split ", stdout);
    for (size_t i = 0; i < job->stage_count; i++) {
        size_t count = planned_stage(job, i).layer_count;
        count -= read->layers[0].role == ROLE_EMBEDDING && planned_layer(job, 0).stage == i;
        count += read->layers[last].role != ROLE_HEAD && planned_layer(job, last).stage == i;
        printf("%s%zu", i ? "," : "", count);
        total += count;
    }
    printf(" --n-gpu-layers %zu\n", total);
    return EXIT_OK;
}
