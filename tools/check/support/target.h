/* What the cases run on: the target that TONNAGE_TEST_TARGET names, by default emu-remap. */
#ifndef SUPPORT_TARGET_H
#define SUPPORT_TARGET_H

#include <tonnage/tonnage.h>

const char *target_options(void);

/* Fails the case unless the context has the devices and the pool mode that the target stands for,
 * so that a missing driver cannot pass as a smaller run. */
void target_check(tonn_context *context);

#endif
