/* JSON in a weight file, loaded within limits. Jansson takes up to 80 times the text's size in
 * memory, so the text is measured before it is parsed. */
#ifndef TONNAGE_MODELS_JSON_FILE_H
#define TONNAGE_MODELS_JSON_FILE_H

#include <jansson.h>

#include "parts.h"

/* The object in the file's next `bytes`, which a message calls `what`. NULL on failure. */
json_t *json_file_load(model *out, const weight_file *file, uint64_t bytes, const char *what);

#endif
