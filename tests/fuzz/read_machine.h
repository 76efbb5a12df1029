/* What an emulated machine promises, whichever file described it. */
#ifndef TESTS_FUZZ_READ_MACHINE_H
#define TESTS_FUZZ_READ_MACHINE_H

#include <stdint.h>

/* `key` is the option that names the file. Returns as a fuzz_reader. */
uint64_t check_machine(const char *key, const char *path);

#endif
