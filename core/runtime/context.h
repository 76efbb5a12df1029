/* The end of a context, whose memory stays while other libraries hold exports of it. */
#ifndef TONN_RUNTIME_CONTEXT_H
#define TONN_RUNTIME_CONTEXT_H

#include "runtime/objects.h"

/* Called once by the close and once for each export. The last call frees everything. */
void tonn_context_release(tonn_context *context);

#endif
