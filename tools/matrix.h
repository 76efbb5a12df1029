/* A context's peer matrix, read once and small enough for a thousand devices. */
#ifndef TONNAGE_TOOLS_MATRIX_H
#define TONNAGE_TOOLS_MATRIX_H

#include <jansson.h>
#include <tonnage/tonnage.h>

#include "command.h"

/* Most pairs are alike, so each holds only the number of its kind. */
typedef struct matrix {
    size_t device_count;
    size_t kind_count;
    tonn_peer_info *kinds; /* their reasons live as the context does */
    uint32_t *cells;       /* row by row */
} matrix;

/* Opens no device. On failure, says what is wrong. Either way the caller frees the matrix. */
exit_code matrix_read(tonn_context *context, matrix *out);
void matrix_free(matrix *peers);

static inline uint32_t matrix_kind(const matrix *peers, size_t from, size_t to)
{
    return peers->cells[from * peers->device_count + to];
}

/* `rates` is NULL, or bytes a second for each cell, with 0 for one that was not measured. */
json_t *matrix_json(const matrix *peers, const uint64_t *rates);
void matrix_print(const matrix *peers, const uint64_t *rates);

/* Writes the indexes of those that are true as "0-3, 6". */
void put_indexes(FILE *stream, const bool *members, size_t count);

#endif
