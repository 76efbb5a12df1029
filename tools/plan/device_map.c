/* Prints a plan as a device_map for Accelerate. */
#include <stdlib.h>
#include <string.h>

#include "models/loaded_names.h"
#include "plan.h"

/* Accelerate names a GPU by its ordinal alone. */
static exit_code check_one_backend(const planner *job)
{
    const char *backend = NULL;
    for (size_t i = 0; i < job->stage_count; i++) {
        if (!job->layout.stages[i].info.layer_count)
            continue;
        const char *own = describe_device(job->stages[i].device).backend;
        if (backend && strcmp(own, backend) != 0)
            return complain("a device_map cannot mix %s and %s devices; choose with -o backend=...",
                            backend, own);
        backend = own;
    }
    return EXIT_OK;
}

/* `places` has each stage's ordinal, and then "cpu". */
static void map_module(const planner *job, json_t *map, const json_t *places, const char *name,
                       size_t layer)
{
    json_t *valid_key = text_or_null(name);
    size_t stage = job->layout.layers[layer].stage;
    json_t *place = json_array_get(places, stage == TONN_NO_INDEX ? job->stage_count : stage);
    ADD_FIELDS(map, {{json_string_value(valid_key), json_incref(place)}});
    json_decref(valid_key);
}

/* A table's names, or a checkpoint's under --module-prefix, are the user's word. */
static module_name name_of(const planner *job, const naming *rule, const char *stored)
{
    const char *prefix = job->request->module_prefix;
    if (!prefix)
        return loaded_name(rule, stored);
    module_name name;
    bool needs_dot = *prefix && prefix[strlen(prefix) - 1] != '.';
    snprintf(name.text, sizeof name.text, "%s%s%s", prefix, needs_dot ? "." : "", stored);
    return name;
}

/* A weight or a bias is mapped by its module's name. Any other tensor may belong directly to its
 * parent, and mapping the parent would move its other children too. */
static module_name module_of(module_name tensor)
{
    char *dot = strrchr(tensor.text, '.');
    if (dot && (strcmp(dot, ".weight") == 0 || strcmp(dot, ".bias") == 0))
        *dot = '\0';
    return tensor;
}

static exit_code map_modules(const planner *job, json_t *map, const json_t *places)
{
    const model *read = &job->model;
    const naming *rule = naming_of(read);
    for (size_t layer = 0, tensor = 0; layer < read->layer_count; layer++) {
        const char *name = read->layers[layer].name;
        bool is_module = !read->tensor_count || read->layers[layer].role == ROLE_BLOCK;
        size_t before = json_object_size(map);
        if (is_module)
            map_module(job, map, places, name_of(job, rule, name).text, layer);
        if (!read->tensor_count && (!*name || json_object_size(map) == before))
            return complain("a device_map needs a name of its own for each layer, and layer %zu "
                            "is \"%s\"",
                            layer, name);
        for (; tensor < read->tensor_count && read->tensors[tensor].layer == layer; tensor++)
            if (!is_module)
                map_module(job, map, places,
                           module_of(name_of(job, rule, read->tensors[tensor].name)).text, layer);
    }
    /* Accelerate ties the head again after moving it, so it must be where the embedding is. */
    if (read->tensor_count && (read->tied_bytes || read->may_tie_output))
        map_module(job, map, places, "lm_head", 0);
    return EXIT_OK;
}

exit_code check_device_map(const planner *job)
{
    const model *read = &job->model;
    if (strcmp(read->format, "gguf") == 0)
        return complain("a device_map names PyTorch modules, which GGUF does not; plan the "
                        "model's safetensors, or use --tensor-split");
    /* With no config.json, Transformers cannot load it, and Accelerate keeps the stored names. */
    if ((!read->keys && !read->is_pipeline) || job->request->module_prefix || naming_of(read))
        return EXIT_OK;
    return complain(
        "cannot tell what this model's modules are called once it is loaded. In Python, "
        "tonnage.device_map(model, sizes) takes their names from the model itself");
}

exit_code print_device_map(const planner *job)
{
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
