/* Fails one host allocation of a program that links test-failing-malloc. */
#ifndef TESTS_FAILING_MALLOC_H
#define TESTS_FAILING_MALLOC_H

/* How many allocations succeed before one fails. Negative if none is to fail. */
extern long allocations_left;

#endif
