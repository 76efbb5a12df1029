/* What Transformers 5 calls a checkpoint's modules once it has loaded them. */
#ifndef TONNAGE_MODELS_LOADED_NAMES_H
#define TONNAGE_MODELS_LOADED_NAMES_H

#include "model.h"

typedef struct naming naming;

typedef struct module_name {
    char text[2 * MODEL_MAX_NAME_BYTES + 2];
} module_name;

/* NULL unless the loaded name of every tensor is known. */
const naming *naming_of(const model *read);
/* With no rule, the name is unchanged. Any part of a tower gives the whole tower's name. */
module_name loaded_name(const naming *rule, const char *stored);

#endif
