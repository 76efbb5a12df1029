/* Reads a diffusers pipeline: a folder for each component, which model_index.json lists. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"

enum {
    ENCODING,
    DENOISING,
    DECODING,
    STEP_COUNT
};

static int step_of(const char *component)
{
    if (strstr(component, "encoder"))
        return ENCODING;
    return strstr(component, "vae") || strstr(component, "safety") ? DECODING : DENOISING;
}

/* Tokenizers and schedulers have no weights. A model has a config.json, so a folder with one and
 * no safetensors is an error, and is not left out. */
static bool holds_model(const char *folder)
{
    DIR *names = opendir(folder);
    bool holds = false;
    for (const struct dirent *each; names && !holds && (each = readdir(names));)
        holds = has_ending(each->d_name, ".safetensors") || !strcmp(each->d_name, "config.json");
    if (names)
        closedir(names);
    return holds;
}

static path_text within(const char *component, char separator, const char *name)
{
    return format_path("%s%c%s", component, separator, name);
}

/* Takes over the part's files, and copies its layers and tensors under the component's name. */
static bool append(model *out, const char *folder, const char *component, model *part)
{
    size_t first_file = out->file_count, first_layer = out->layer_count;
    if (part->file_count > MODEL_MAX_FILES - first_file)
        return MODEL_FAIL(out, folder, "the model has over %d files, the limit", MODEL_MAX_FILES);
    memcpy((void *)(out->files + first_file), (void *)part->files,
           part->file_count * sizeof *part->files);
    out->file_count += part->file_count;
    out->index_count += part->index_count;
    part->file_count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < part->layer_count; i++) {
        path_text name = within(component, '.', part->layers[i].name);
        ok = model_add_layer(out, folder, name.text, strlen(name.text), ROLE_BLOCK);
    }
    for (size_t i = 0; ok && i < part->tensor_count; i++) {
        model_tensor tensor = part->tensors[i];
        tensor.layer += first_layer;
        ok = model_add_tensor(out, within(component, '.', tensor.name).text, tensor);
        if (ok)
            out->tensors[out->tensor_count - 1].file = first_file + tensor.file;
    }
    for (size_t i = 0; ok && i < part->omission_count; i++) {
        path_text name = within(component, '/', part->omissions[i].text);
        ok = model_add_omission(out, folder, part->omissions[i], name.text, strlen(name.text));
    }
    return ok;
}

static bool read_component(model *out, const char *pipeline, const char *component)
{
    path_text folder = path_in(pipeline, component);
    if (!holds_model(folder.text))
        return true;
    model part = {0};
    bool ok = folder_read(&part, folder.text) &&
              (!part.layer_count || MODEL_FAIL(&part, folder.text, "it holds no weights")) &&
              layers_form(&part, folder.text, TIE_NO);
    if (!ok)
        memcpy(out->error, part.error, sizeof out->error);
    ok = ok && append(out, folder.text, component, &part);
    model_free(&part);
    return ok;
}

bool pipeline_read(model *out, const char *folder)
{
    out->format = "safetensors";
    out->is_pipeline = true;
    out->files = (char **)calloc(MODEL_MAX_FILES, sizeof *out->files);
    if (!out->files)
        return MODEL_FAIL_MEMORY(out, folder);
    json_t *index = json_settings_load(out, path_in(folder, PIPELINE_INDEX).text);
    bool ok = index != NULL;
    for (int step = 0; step < STEP_COUNT; step++) {
        for (void *at = json_object_iter(index); ok && at; at = json_object_iter_next(index, at)) {
            /* A component is listed with its library and class, which are null if it is unused. */
            const char *name = json_object_iter_key(at);
            if (json_is_string(json_array_get(json_object_iter_value(at), 1)) && *name &&
                !strpbrk(name, "/.") && step_of(name) == step)
                ok = read_component(out, folder, name);
        }
    }
    json_decref(index);
    if (ok && !out->layer_count)
        return MODEL_FAIL(out, folder, "no component in its " PIPELINE_INDEX " has weights");
    return ok && layers_measure(out, folder);
}
