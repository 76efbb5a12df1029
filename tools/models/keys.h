/* Looks up a model's settings, from config.json or a GGUF header, and its family. */
#ifndef TONNAGE_MODELS_KEYS_H
#define TONNAGE_MODELS_KEYS_H

#include <jansson.h>
#include <stdbool.h>

enum {
    MAX_SIZED_BLOCKS = 1024 /* and so the most items of a setting that are read */
};

/* Whether `word` is among `words`, which spaces separate. Case is ignored. */
bool is_listed(const char *word, const char *words);

typedef enum family_kind {
    FAMILY_UNKNOWN,
    FAMILY_DECODER,
    FAMILY_ENCODER, /* it keeps nothing between tokens */
    FAMILY_ENCODER_DECODER
} family_kind;

/* Architectures whose memory follows the same rules. */
typedef struct family {
    family_kind kind;
    const char *names;
    /* What the loader's code supplies where the files say nothing, as "key=number key=number". A
     * key that starts with '_' is one of tonnage's own. */
    const char *defaults;
} family;

typedef struct key_view {
    const json_t *object;
    const char *architecture; /* "" if it has no name */
    bool has_prefix;          /* each key starts with the architecture and a dot */
    const family *family;
    const json_t *overrides; /* keys that win over the object's; or NULL */
} key_view;

/* families.c. A family is never NULL. */
const family *config_family(const char *model_type);
key_view gguf_keys(const json_t *header);
/* The part of a config.json that describes the language model. */
key_view config_keys(const json_t *config);

/* keys.c. Anything but a string gives "". */
const char *text_of(const json_t *value);

/* `names` are a setting's names, separated by spaces, and the first that is present counts. */
const json_t *key_value(const key_view *keys, const char *names);
/* A flag is 0 or 1, and null is 0. If the key is absent, this is the family's default, or
 * `otherwise`. An array gives its largest item. */
double key_number(const key_view *keys, const char *names, double otherwise);
/* The family's default, whatever the model says; or 0. */
double family_number(const key_view *keys, const char *name);
/* As key_number, but an array gives its item for that block. */
double key_number_at(const key_view *keys, const char *names, size_t block, double otherwise);

/* The first of config.json's `architectures`, such as "LlamaForCausalLM", or "". */
const char *config_class(const json_t *config);
/* Whether a class of that name is a bare model, or has a head that gives no tokens. */
bool class_lacks_tokens(const char *name);

#endif
