/* Whether a kernel can tell how its work-items are grouped, or how many there are. One that cannot
 * may be launched in groups of any size. When in doubt, these say that it can. */
#ifndef TONN_SOURCE_GROUPS_H
#define TONN_SOURCE_GROUPS_H

#include "source/tokens.h"

/* Whether a helper function or a macro, which any kernel may use, depends on that. */
bool tonn_helpers_see_groups(const char *source);
/* Whether the body that starts at this { does. */
bool tonn_body_sees_groups(tonn_token token);

#endif
