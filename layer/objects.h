/* The program's memory objects and SVM allocations, by address.
 *
 * An object counts from before the driver creates it until the program lets go of it: by its last
 * release, and that of each sub-buffer or image over it. That is in program order, so refusals,
 * recordings and leaks do not depend on when a driver frees. */
#ifndef TONN_LAYER_OBJECTS_H
#define TONN_LAYER_OBJECTS_H

#include "account.h"

typedef struct object object;

/* Counts the request on the context's devices. `*out` is NULL after a refusal, and also if the
 * context or the size is invalid, which the driver will report. */
cl_int object_charge(cl_context context, const memory_request *request, object **out);
/* An object that takes no memory, and keeps `parent` counted. NULL if the host has no memory. */
object *object_over(cl_mem parent);

/* These hand the object over to the table, or else destroy it and return false. */
bool object_add_mem(object *self, cl_mem handle);
bool object_add_svm(object *self, void *pointer);

/* Call these before the driver's release, and after its retain. */
void object_release(cl_mem handle);
void object_retain(cl_mem handle);

/* Takes the SVM allocation that starts there out of the table. NULL if there is none. */
object *object_take_svm(const void *pointer);
bool object_is_in_svm(const void *pointer);

/* For an object outside the table, or NULL. The first is for when the program lets go of it, and
 * the second for when the driver does. The second implies the first. */
void object_refund(object *self);
void object_destroy(object *self);

void objects_reset_in_child(void);

#endif
