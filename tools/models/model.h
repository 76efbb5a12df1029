/* A model's layers, read from a table or from the headers of its weight files. */
#ifndef TONNAGE_MODELS_MODEL_H
#define TONNAGE_MODELS_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MODEL_MAX_ITEMS = 1000000, /* layers of a table, or tensors */
    MODEL_MAX_FILES = 10000,
    MODEL_MAX_NAME_BYTES = 1023,
    MODEL_ERROR_BYTES = 6144
};
#define MODEL_MAX_BYTES ((uint64_t)1 << 60)

typedef enum layer_role {
    ROLE_EMBEDDING, /* with whatever belongs to no other layer */
    ROLE_BLOCK,
    ROLE_HEAD
} layer_role;

typedef struct model_layer {
    char *name;
    uint64_t bytes;
    double cost;
    layer_role role;
    bool is_named_like_total;
} model_layer;

typedef struct model_tensor {
    char *name;
    size_t file;
    uint64_t offset; /* in that file */
    uint64_t bytes;
    size_t layer;
    bool is_tied; /* part of the embedding that the head needs too */
} model_tensor;

typedef enum omission_kind {
    OMITTED_TOTAL,
    OMITTED_TITLE, /* above the header */
    OMITTED_COMMENT,
    OMITTED_QUOTED, /* lines inside one cell */
    OMITTED_FILE,
    OMITTED_DATA /* in a file, but in no tensor */
} omission_kind;

/* Part of the input that could be weights and was not counted, which the user must be told. */
typedef struct model_omission {
    omission_kind kind;
    char *text;     /* the start of a row's name or of a line, or a file's name */
    size_t line;    /* 0 outside a table */
    uint64_t bytes; /* of a total, or of data */
} model_omission;

/* It owns every string and array. */
typedef struct model {
    const char *format; /* "csv", "safetensors" or "gguf"; not owned */
    model_layer *layers;
    size_t layer_count;
    model_tensor *tensors; /* layer by layer; a table has none */
    size_t tensor_count;
    char **files;
    size_t file_count;
    model_omission *omissions; /* in the order of the input */
    size_t omission_count;
    size_t layer_capacity, tensor_capacity, omission_capacity;
    uint64_t bytes;
    uint64_t tied_bytes;
    bool is_tie_assumed; /* from the tensors' names */
    bool has_index;      /* among the files */
    bool is_one_stack;   /* its blocks are numbered 0, 1, 2 and so on under one name */
    char error[MODEL_ERROR_BYTES];
} model;

/* Whether the head uses the token embedding as its matrix. */
typedef enum model_tie {
    TIE_BY_NAMES, /* a table is then not tied */
    TIE_YES,
    TIE_NO
} model_tie;

/* `path` is a file, a folder, or "-" for a table on standard input. On failure `error` says why.
 * Either way the caller frees the model. */
bool model_read(const char *path, model_tie tie, model *out);
void model_free(model *read);

#endif
