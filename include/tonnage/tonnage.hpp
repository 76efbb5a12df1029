/* tonnage for C++17. docs/cpp.md introduces it, and the C headers describe each call in full.
 *
 * - Errors. A call that fails throws tonnage::error. No destructor throws.
 * - Lifetime. Objects may be destroyed in any order. All but buffers keep their context open. Using
 *   one that was moved from, or whose context has closed, throws.
 * - Threads. Any thread may call const members. As in C, no thread may use or destroy a buffer at
 *   the very time that another closes its context.
 * - The C API. get() returns an object's handle, which the object still owns. */
#ifndef TONNAGE_TONNAGE_HPP
#define TONNAGE_TONNAGE_HPP

#include <tonnage/cpp/arena.hpp>
#include <tonnage/cpp/budget.hpp>
#include <tonnage/cpp/buffer.hpp>
#include <tonnage/cpp/context.hpp>
#include <tonnage/cpp/error.hpp>
#include <tonnage/cpp/pinned.hpp>
#include <tonnage/cpp/program.hpp>
#include <tonnage/cpp/stream.hpp>
#include <tonnage/cpp/submit.hpp>

#endif
