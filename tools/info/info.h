/* The parts of tonnage info. */
#ifndef TONNAGE_TOOLS_INFO_H
#define TONNAGE_TOOLS_INFO_H

#include "common/context.h"
#include "common/json.h"
#include "common/output.h"

/* matrix.c: the link between each ordered pair of devices. There can be a million pairs, and most
 * are identical, so each cell is an index into the distinct kinds. */
typedef struct matrix {
    size_t device_count;
    size_t kind_count;
    tonn_peer_info *kinds; /* their reasons live as long as the context */
    uint32_t *cells;       /* row by row */
    uint64_t *rates; /* bytes a second for each cell, or 0; NULL unless copies were measured */
} matrix;

/* Fills all but `rates`, and opens no device. The caller frees the arrays, even after a failure. */
exit_code matrix_read(tonn_context *context, matrix *out);
json_t *matrix_json(const matrix *peers);

static inline uint32_t matrix_kind(const matrix *peers, size_t from, size_t to)
{
    return peers->cells[from * peers->device_count + to];
}

/* matrix_text.c */
void matrix_print(const matrix *peers);
/* Writes the indexes of the true members, as in "0-3, 6". */
void put_indexes(FILE *stream, const bool *members, size_t count);

/* left_out.c: the devices that backend=auto leaves out, and naming a last-resort backend adds. */
extern const column left_out_columns[];
void left_out_list(tonn_context *context, table *out);
void left_out_print(const table *left_out, const table *backends);

/* measure.c: verifies each link and times copies over it. A pair's rate is 0 if memory was short.
 * The caller frees `rates`, even after a failure. */
exit_code measure_copies(tonn_context *context, uint64_t **rates);

/* profile.c: saves a machine profile, which emulation reads and docs/machines.md describes. */
typedef struct profile_device {
    tonn_device_info info; /* page_bytes is the device's own, even if its pool uses slabs */
    bool prefers_slabs;    /* under pool.remap=auto */
} profile_device;

/* Call it before any device is opened, since an open one has less free memory. The caller frees
 * `out`, even after a failure. */
exit_code profile_read_devices(tonn_context *context, const char *overrides, profile_device **out);
/* Call it after the devices have been used, when it is known whether drivers refused pages. */
void profile_note_refused_pages(tonn_context *context, profile_device *devices);
exit_code profile_save(const char *path, tonn_context *context, const profile_device *devices,
                       const matrix *peers);

#endif
