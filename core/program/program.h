/* Programs from source. Their public calls are all in this folder; the context needs only these. */
#ifndef TONN_PROGRAM_PROGRAM_H
#define TONN_PROGRAM_PROGRAM_H

#include "device/device.h"

/* A context's empty list of programs, which is freed with `free`; NULL if memory ran out. */
struct tonn_programs *tonn_programs_create(void);
/* At close, once all work has run. Frees every program. */
void tonn_programs_stop(tonn_context *context);

#endif
