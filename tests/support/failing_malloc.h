/* Fails one host allocation of a program that links test-failing-malloc. */
#ifndef TESTS_FAILING_MALLOC_H
#define TESTS_FAILING_MALLOC_H

/* How many succeed before the one that fails; negative after that, and when none is to. */
extern long allocations_left;

#endif
