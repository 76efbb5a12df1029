/* Times copies between devices, for `tonnage info --measure`. */
#ifndef TONNAGE_TOOLS_MEASURE_H
#define TONNAGE_TOOLS_MEASURE_H

#include <tonnage/tonnage.h>

#include "command.h"

/* Gives bytes a second for each ordered pair, row by row, and 0 where memory was short. It proves
 * the links on the way. On failure, says what is wrong. Either way the caller frees `rates`. */
exit_code measure_copies(tonn_context *context, uint64_t **rates);

#endif
