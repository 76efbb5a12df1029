/* Transformers renames modules as it loads them, by rules in its code. These are the rules for the
 * common families. Each lists all that its checkpoints hold, so any other layout is not known. */
#include "loaded_names.h"

#include <string.h>

#include "parts.h"

enum {
    MAX_MODULES = 10
};

typedef struct renaming {
    const char *stored; /* a module's name */
    const char *loaded; /* NULL if it stays the same */
} renaming;

struct naming {
    const char *types;             /* its values of model_type; NULL for any known language model */
    const char *ending;            /* of the name of its class */
    renaming modules[MAX_MODULES]; /* the first that matches counts; the last is empty */
};

static const naming namings[] = {
    {NULL,
     "ForCausalLM",
     {{"model.embed_tokens", NULL},
      {"model.layers", NULL},
      {"model.norm", NULL},
      {"model.final_layernorm", NULL},
      {"model.embedding_norm", NULL},
      {"lm_head", NULL}}},
    {NULL, "Model", {{"embed_tokens", NULL}, {"layers", NULL}, {"norm", NULL}}},
    {"gpt2",
     "LMHeadModel",
     {{"wte", "transformer.wte"},
      {"wpe", "transformer.wpe"},
      {"h", "transformer.h"},
      {"ln_f", "transformer.ln_f"},
      {"transformer", NULL},
      {"lm_head", NULL}}},
    {"codegen falcon gpt_bigcode gpt_neo gptj mpt",
     "ForCausalLM",
     {{"transformer", NULL}, {"lm_head", NULL}}},
    {"falcon_mamba mamba mamba2", "ForCausalLM", {{"backbone", NULL}, {"lm_head", NULL}}},
    {"aya_vision gemma3 internvl llava llava_next llava_onevision mistral3 paligemma",
     "ForConditionalGeneration",
     {{"vision_tower", "model.vision_tower"},
      {"multi_modal_projector", "model.multi_modal_projector"},
      {"image_newline", "model.image_newline"},
      {"language_model.model", "model.language_model"},
      {"language_model.lm_head", "lm_head"},
      {"model.vision_tower", NULL},
      {"model.multi_modal_projector", NULL},
      {"model.language_model", NULL},
      {"lm_head", NULL}}},
    {"qwen2_vl qwen2_5_vl qwen3_vl qwen3_vl_moe qwen3_5 qwen3_5_moe",
     "ForConditionalGeneration",
     {{"visual", "model.visual"},
      {"model.visual", NULL},
      {"model.language_model", NULL},
      {"model", "model.language_model"},
      {"mtp", NULL}, /* which is not loaded */
      {"lm_head", NULL}}}};

static const renaming *find_module(const naming *rule, const char *name)
{
    for (const renaming *each = rule->modules; each->stored; each++) {
        size_t length = strlen(each->stored);
        if (strncmp(name, each->stored, length) == 0 && (!name[length] || name[length] == '.'))
            return each;
    }
    return NULL;
}

static bool applies(const naming *rule, const model *read)
{
    const char *type = json_string_value(json_object_get(read->keys, "model_type"));
    if (!type || !has_ending(config_class(read->keys), rule->ending))
        return false;
    if (rule->types)
        return is_listed(type, rule->types);
    return config_family(type)->kind == FAMILY_DECODER &&
           config_keys(read->keys).object == read->keys;
}

const naming *naming_of(const model *read)
{
    for (const naming *rule = namings; rule < namings + sizeof namings / sizeof *namings; rule++) {
        size_t known = 0;
        if (!applies(rule, read))
            continue;
        while (known < read->tensor_count && find_module(rule, read->tensors[known].name))
            known++;
        if (known && known == read->tensor_count)
            return rule;
    }
    return NULL;
}

module_name loaded_name(const naming *rule, const char *stored)
{
    const renaming *found = rule ? find_module(rule, stored) : NULL;
    const char *start = !found ? "" : found->loaded ? found->loaded : found->stored;
    const char *rest = found ? stored + strlen(found->stored) : stored;
    /* A tower is mapped whole, since the names inside it change from one release to the next. */
    module_name name;
    snprintf(name.text, sizeof name.text, "%s%s", start, is_tower_name(start) ? "" : rest);
    return name;
}
