/* What a model keeps and computes while it runs, as counts of values. The counts are doubles, which
 * are exact for any real model and cannot overflow on a damaged one. */
#ifndef TONNAGE_MODELS_SHAPE_H
#define TONNAGE_MODELS_SHAPE_H

#include "model.h"

/* What one block keeps for one sequence. */
typedef struct block_shape {
    double token_values;  /* the keys and values of each token */
    double window;        /* the tokens that it attends to; 0 for all */
    double source_values; /* the keys and values of an encoder's output of fixed length */
    double conv_channels; /* a short convolution keeps its last inputs */
    double conv_kernel;
    double state_values; /* a recurrent state, in float32 */
} block_shape;

typedef enum shape_certainty {
    SHAPE_UNKNOWN, /* only `architecture` and `doubt` are set */
    SHAPE_GUESSED, /* the keys are the usual ones, but the architecture is not a known one */
    SHAPE_KNOWN
} shape_certainty;

typedef struct model_shape {
    shape_certainty certainty;
    const char *architecture; /* the model's own text; "" if it names none */
    const char *doubt;        /* why it is not known */
    block_shape *blocks;      /* one for each of the model's layers */
    double trained_context;   /* 0 if it is not stated */
    double hidden;            /* the values of a token between blocks */
    double widest;            /* the most values for each token that a block holds at once */
    double vocabulary;        /* 0 if the model gives no tokens */
    double head_size;         /* of a key */
    double scoring_heads;     /* heads whose scores are held whole, for lack of a fused kernel */
    bool is_encoder;
} model_shape;

/* With `as_gguf`, safetensors get the shape that llama.cpp gives them once they are converted.
 * Returns false only if the host has no memory left. Either way the caller frees the shape. */
bool shape_read(const model *read, bool as_gguf, model_shape *out);
void shape_free(model_shape *shape);

#endif
