/* The target is the set of devices that the cases run on. Each runner defines these: `tonnage
 * check` for the devices that it found, and the test suites for the target that TONNAGE_TEST_TARGET
 * names. */
#ifndef SUPPORT_TARGET_H
#define SUPPORT_TARGET_H

#include <tonnage/tonnage.h>

const char *target_options(void);

/* Fails the case unless the context has the devices and the pool mode that the target stands for,
 * so that a missing driver cannot pass as a smaller run. */
void target_check(tonn_context *context);

/* Whether its devices are made for the test: no other program uses them, and their streams never
 * share a hardware queue. */
bool target_is_private(void);

/* Whether the only pair to test is from its first device to its second. */
bool target_is_one_pair(void);

#endif
