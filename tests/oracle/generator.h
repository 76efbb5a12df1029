/* Generates a machine and a program from a seed, and runs it call by call. */
#ifndef ORACLE_GENERATOR_H
#define ORACLE_GENERATOR_H

#include "trial.h"

/* With `with_opencl`, the context has one emulated device and two of OpenCL. */
void generator_run(trial *run, uint64_t seed, bool with_opencl);

#endif
