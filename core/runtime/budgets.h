/* A device's named budgets. Names match whatever their case. */
#ifndef TONN_RUNTIME_BUDGETS_H
#define TONN_RUNTIME_BUDGETS_H

#include "runtime/objects.h"

/* Makes those of the option budget.named, before anyone else has the device. */
tonn_status tonn_budgets_configure(tonn_device *device);

/* The rest need the lock. A NULL name gives a NULL budget. */
tonn_status tonn_budget_find(tonn_device *device, const char *name, const char *caller,
                             tonn_budget **out);
/* Finds it or makes it, with those around it. New ones go at the end of the device's list. */
tonn_status tonn_budget_make(tonn_device *device, const char *name, const char *caller,
                             tonn_budget **out);
/* Takes out those from `count` on in the list, as far as they are still unused. */
void tonn_budgets_unmake(tonn_device *device, size_t count);

#endif
