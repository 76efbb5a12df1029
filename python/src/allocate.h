#pragma once

#include "objects.h"

namespace bindings
{

// Adds `alloc` to the class.
void bind_alloc(nb::class_<Stream> &stream);

// Gives the C stream the arena that it should have now, after a change to `stream.arena`.
tonn_status apply_arena(const Stream &stream);

} // namespace bindings
