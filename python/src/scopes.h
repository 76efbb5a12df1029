// The budget and the arena that the open `with` blocks have chosen on each device. They lie in a
// context variable, so each thread and each asyncio task has its own.
#pragma once

#include "objects.h"

namespace bindings
{

// Where an allocation goes. The arena may have been closed since, which the C API then reports.
struct Destination {
    tonn_arena *arena = nullptr;
    std::string budget; // empty for none

    Destination() = default;
    Destination(const Arena *in_arena, const OptionalText &in_budget)
        : arena(in_arena ? in_arena->get() : nullptr), budget(in_budget.value_or(""))
    {
    }
};

struct Scope {
    nb::object entry; // keeps the other two alive
    const char *budget = nullptr;
    Arena *arena = nullptr;
};

// Needs the GIL.
Scope current_scope(const Ref<Device> &device);

// For a thread that may lack the GIL. It takes that only after a block has begun or ended, or
// another task has run. It throws std::runtime_error if the arena has been closed.
Destination current_destination(const tonn_device *device);

} // namespace bindings
