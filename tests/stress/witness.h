/* The spy's books, in the form that the stress model reads. */
#ifndef STRESS_WITNESS_H
#define STRESS_WITNESS_H

#include "stress/stress.h"

extern const stress_witness spy_witness;

#endif
