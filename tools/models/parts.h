/* What the readers share. A function that returns false has set the model's error. */
#ifndef TONNAGE_MODELS_PARTS_H
#define TONNAGE_MODELS_PARTS_H

#include <jansson.h>
#include <limits.h>
#include <stdio.h>

#include "keys.h"
#include "model.h"

/* model.c. The message is "WHERE: ...". */
__attribute__((format(printf, 3, 4))) void model_set_error(model *out, const char *where,
                                                           const char *format, ...);
#define MODEL_FAIL(...) (model_set_error(__VA_ARGS__), false)
#define MODEL_FAIL_MEMORY(out, where) MODEL_FAIL(out, where, "the host has no memory left")

/* These copy the name. A tensor is of the file that was opened last. */
bool model_add_layer(model *out, const char *where, const char *name, size_t name_length,
                     layer_role role);
bool model_add_tensor(model *out, const char *name, model_tensor tensor);
/* Gives the omission a copy of the start of `text`. */
bool model_add_omission(model *out, const char *where, model_omission omission, const char *text,
                        size_t length);
/* Counts bytes into the model's total. */
bool model_add_bytes(model *out, const char *where, uint64_t bytes);

/* Orders the tensors from `first` on by their place in the file. */
void model_sort_by_offset(model *out, size_t first);

/* files.c. A path, returned by value. One that had to be cut is still too long to open. */
typedef struct path_text {
    char text[PATH_MAX + 1];
} path_text;

__attribute__((format(printf, 1, 2))) path_text format_path(const char *format, ...);

typedef struct weight_file {
    FILE *stream;
    const char *path; /* the model's copy */
    uint64_t bytes;
} weight_file;

/* Opens a regular file and lists it in the model. The caller closes the stream. */
bool weight_file_open(model *out, const char *path, weight_file *file);

/* The numbers in a name such as model-00002-of-00004.gguf. Any other name is shard 1 of 1. */
typedef struct shard {
    unsigned number;
    unsigned count;
    size_t number_at; /* in the name */
    size_t digits;    /* of the number; 0 if the name has none */
} shard;

shard shard_of(const char *path);
/* Calls `read` on each file of the set that `path` is one of, in order. */
typedef bool (*shard_reader)(model *out, const weight_file *file, shard which, void *state);
bool shards_read(model *out, const char *path, shard_reader read, void *state);

bool has_ending(const char *text, const char *ending);
const char *base_name(const char *path);
/* The folder that holds `path`, and a path inside a folder. */
path_text folder_of(const char *path);
path_text path_in(const char *folder, const char *name);
bool is_regular_file(const char *path);

/* json_file.c. Loads the object in the file's next `bytes`, which messages call `what`. Returns
 * NULL on failure. */
json_t *json_file_load(model *out, const weight_file *file, uint64_t bytes, const char *what);
/* Loads a file of settings as Python writes them. All its numbers are real. */
json_t *json_settings_load(model *out, const char *path);

/* number.c: numbers as spreadsheets show them. `mark` is the decimal mark, '.' or ','. The other
 * one, a space or an apostrophe may group the digits. Each returns NULL, or what is wrong. */
const char *number_read_bytes(const char *text, char mark, uint64_t *out); /* may have a unit */
const char *number_read_real(const char *text, char mark, double *out);

/* totals.c: tells a table's total rows from layers with similar names, such as "residual sum". */
typedef enum row_kind {
    ROW_LAYER,
    ROW_LAYER_NAMED_LIKE_TOTAL,
    ROW_TOTAL /* an error, unless it is the sum of the layers above */
} row_kind;

row_kind row_kind_of(const model *above, const char *name, uint64_t bytes, bool is_last);

/* The formats. The first three add tensors, and the last layers. */
bool gguf_read(model *out, const char *path);
bool safetensors_read(model *out, const char *path);
bool safetensors_read_index(model *out, const char *path);
bool table_read(model *out, const char *path, FILE *stream);

/* Finds whether the index has tensors in the file called `name`. It adds nothing to the model. */
bool safetensors_index_lists(model *out, const char *index, const char *name, bool *lists);

/* layers.c: groups the tensors by their names. */
bool layers_form(model *out, const char *path, model_tie tie);

/* sizes.c. The first sums the tensors into the model's size. The second also sums them into their
 * layers, and estimates those layers' costs. */
bool model_measure(model *out, const char *path);
bool layers_measure(model *out, const char *path);

/* config.c. The first loads the config.json beside the safetensors that were read, if there is
 * one. The second says what the model's keys do, and TIE_BY_NAMES if they say nothing. */
bool config_read(model *out);
model_tie keys_tie(const model *read);

/* folder.c: chooses the files of one model, and reads their tensors. */
bool folder_read(model *out, const char *folder);
/* As that, for the model that the file is part of. */
bool folder_read_member(model *out, const char *path);

/* format.c: reads a file of any format, alone. */
bool file_read(model *out, const char *path, bool is_regular);

/* pipeline.c: reads the components that a folder's model_index.json lists, as layers. */
#define PIPELINE_INDEX "model_index.json"
bool pipeline_read(model *out, const char *folder);

/* hub_cache.c: if `folder` is a repository in the Hub's cache, replaces it with its snapshot. */
bool hub_cache_resolve(model *out, path_text *folder);

#endif
