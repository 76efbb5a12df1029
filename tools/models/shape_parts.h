/* The readers of shapes, and what they share. */
#ifndef TONNAGE_MODELS_SHAPE_PARTS_H
#define TONNAGE_MODELS_SHAPE_PARTS_H

#include "shape.h"

/* Each fills in a zeroed shape. It returns NULL, or why it cannot. */
const char *shape_from_gguf(const model *read, model_shape *out);
const char *shape_from_config(const model *read, bool as_gguf, model_shape *out);

#define TOO_MANY_BLOCKS "it has over 1,024 blocks"

/* The rows of the first tensor of `layer` whose name ends so, or 0. */
double rows_of(const model *read, size_t layer, const char *ending);
/* Whether the main stack has the blocks numbered from 0 to `count` - 1. */
bool has_blocks(const model *read, double count);
/* Raises `widest` for a feed-forward network, and for the experts that one token uses. */
void widen_for_feed_forward(model_shape *shape, double dense, double experts_used, double expert);
void widen(model_shape *shape, double values);

#endif
