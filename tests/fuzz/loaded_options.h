/* What options promise, whichever source they came from. */
#ifndef TESTS_FUZZ_LOADED_OPTIONS_H
#define TESTS_FUZZ_LOADED_OPTIONS_H

#include <stdint.h>

/* Loads `program` and the config file, of which either may be NULL. Returns as a fuzz_reader. */
uint64_t check_options(const char *program, const char *config_path);

#endif
