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
    /* The rest is known only for a block of a weight file. */
    bool is_main;          /* of the stack that the head follows */
    bool is_tower;         /* of a vision or audio tower, or another side of a language model */
    uint64_t number;       /* in its stack */
    uint64_t expert_bytes; /* of a mixture's routed experts */
} model_layer;

typedef struct model_tensor {
    char *name;
    size_t file;
    uint64_t offset; /* in that file */
    uint64_t bytes;
    size_t layer;
    uint64_t rows;        /* the slowest extent of its shape, or 0 */
    unsigned float_bytes; /* of one value, if a loader would convert it to another dtype; or 0 */
    bool is_tied;         /* part of the embedding that the head needs too */
} model_tensor;

typedef enum omission_kind {
    OMITTED_TOTAL,
    OMITTED_TITLE, /* above the header */
    OMITTED_COMMENT,
    OMITTED_QUOTED, /* lines inside one cell */
    OMITTED_FILE,
    OMITTED_VARIANT,
    OMITTED_DATA,     /* in a file, but in no tensor */
    OMITTED_PROJECTOR /* a GGUF file that gives a language model sight */
} omission_kind;

/* Part of the input that could be weights and was not counted, which the user must be told. */
typedef struct model_omission {
    omission_kind kind;
    char *text;     /* the start of a row's name or of a line, or a file's name */
    size_t line;    /* 0 outside a table */
    uint64_t bytes; /* of a total, of data or of a projector */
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
    bool may_tie_output; /* the files hold an output matrix, which a loader may yet tie */
    size_t index_count;  /* among the files */
    bool is_one_stack;   /* but for towers, its blocks are numbered 0, 1, 2... under one name */
    bool is_pipeline;    /* of several models, whose names start those of the layers */
    struct json_t *keys; /* config.json, or the numbers and short texts of a GGUF header; or NULL */
    char error[MODEL_ERROR_BYTES];
} model;

/* Whether the head uses the token embedding as its matrix. */
typedef enum model_tie {
    TIE_BY_NAMES, /* and by config.json, if there is one; a table is then not tied */
    TIE_YES,
    TIE_NO
} model_tie;

/* `path` is a file, a folder, or "-" for a table on standard input. On failure `error` says why.
 * Either way the caller frees the model. */
bool model_read(const char *path, model_tie tie, model *out);
void model_free(model *read);

/* The bytes of one value of a dtype such as "bfloat16" or "fp32", or 0 if it is no such name. */
unsigned dtype_bytes(const char *name);
/* The dtype that config.json has the weights loaded in, or NULL. */
const char *model_dtype(const model *read);
/* Resizes the tensors and layers as a loader does that converts to a dtype of `value_bytes`. The
 * tensors then no longer describe their files. */
bool model_convert(model *read, unsigned value_bytes);

/* The bytes of the head's own output matrix, or 0. */
uint64_t output_matrix_bytes(const model *read);

/* Whether the tensor or layer is part of a vision or audio tower, or of its projector. */
bool is_tower_name(const char *name);

#endif
