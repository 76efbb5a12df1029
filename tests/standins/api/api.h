/* Shared by the files that implement the vendors' APIs on the simulated machine. */
#ifndef API_API_H
#define API_API_H

#include "standins/machine/calls.h"
#include "standins/names.h"

/* A call of the runtime, whose failure becomes the thread's last error. */
#define RUNTIME_CALL(needs, work) remember(MACHINE_CALL(__func__, needs, work))

gpu_error remember(int code);

/* These give INVALID_VALUE for a NULL output. */
int give_int(int *out, int value);
int give_size(size_t *out, size_t value);

int check_pair(int from, int to);

typedef struct error_names {
    int code;
    const char *cuda_name;
    const char *driver_name;
    const char *hip_name; /* NULL if HIP has no such error */
    const char *text;
} error_names;

/* NULL if the code is not known. */
const error_names *find_error(int code);

#endif
