#pragma once

#include "objects.h"

namespace bindings
{

// Adds `alloc` to the class.
void bind_alloc(nb::class_<Stream> &stream);

} // namespace bindings
