/* The spy's counters, in the form that the stress model reads. */
#ifndef STRESS_COUNTERS_H
#define STRESS_COUNTERS_H

#include "stress/stress.h"

extern const driver_counters spy_counters;

#endif
