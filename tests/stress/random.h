/* The stress model's generator, which the unit tests share. */
#include "../../tools/check/stress/random.h"
