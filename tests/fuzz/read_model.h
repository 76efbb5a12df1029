/* What a model promises, whichever format it came from. */
#ifndef TESTS_FUZZ_READ_MODEL_H
#define TESTS_FUZZ_READ_MODEL_H

#include "models/model.h"

/* Returns as a fuzz_reader. */
uint64_t check_model(const char *path, model_tie tie);

#endif
