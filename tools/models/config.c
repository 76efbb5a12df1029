/* Reads the config.json beside a checkpoint, and what it says of how the weights are loaded. */
#include <string.h>

#include "parts.h"

bool config_read(model *out)
{
    if (strcmp(out->format, "safetensors") != 0 || !out->file_count ||
        strncmp(base_name(out->files[0]), "adapter_", strlen("adapter_")) == 0)
        return true;
    path_text path = path_in(folder_of(out->files[0]).text, "config.json");
    if (!is_regular_file(path.text))
        return true;
    out->keys = json_settings_load(out, path.text);
    return out->keys != NULL;
}

/* A vision-language model's own setting, or else its language model's. */
static const json_t *setting(const model *read, const char *names)
{
    key_view inner = config_keys(read->keys);
    const json_t *value = key_value(&(key_view){.object = read->keys}, names);
    return value && !json_is_null(value) ? value : key_value(&inner, names);
}

model_tie keys_tie(const model *read)
{
    if (strcmp(read->format, "gguf") == 0)
        return gguf_keys(read->keys).family->kind == FAMILY_ENCODER ? TIE_NO : TIE_BY_NAMES;
    if (class_lacks_tokens(config_class(read->keys)))
        return TIE_NO;
    const json_t *tie = setting(read, "tie_word_embeddings");
    if (json_is_boolean(tie))
        return json_is_true(tie) ? TIE_YES : TIE_NO;
    /* A config omits the default. A known model can then lack an output matrix only if tied. */
    family_kind kind = config_keys(read->keys).family->kind;
    return kind == FAMILY_DECODER || kind == FAMILY_ENCODER_DECODER ? TIE_YES : TIE_BY_NAMES;
}

const char *model_dtype(const model *read)
{
    const char *name = json_string_value(setting(read, "dtype torch_dtype"));
    return name && dtype_bytes(name) ? name : NULL;
}
