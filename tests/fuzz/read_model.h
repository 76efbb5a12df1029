/* Checks the invariants of a model, whichever format it came from. */
#ifndef TESTS_FUZZ_READ_MODEL_H
#define TESTS_FUZZ_READ_MODEL_H

#include "models/model.h"

/* Returns what a fuzz_reader does. */
uint64_t check_model(const char *path, model_tie tie);

#endif
