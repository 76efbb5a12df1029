// What the frameworks' allocator hooks share. Any thread may call these, with or without the GIL,
// and also while the process exits. So their state is never destroyed.
#pragma once

#include "scopes.h"

namespace bindings::hooks
{

// A native stream, as a framework names it.
struct NativeStream {
    int ordinal;
    void *handle;
    uint32_t lend_flags = 0;
};

// "cuda" or "hip".
const std::string &backend();

// True in a forked child, where the parent's locks may be held for good.
bool has_forked();

inline bool is_out_of_memory(tonn_status status)
{
    return status == TONN_OUT_OF_MEMORY || status == TONN_OVER_BUDGET ||
           status == TONN_OUT_OF_HOST_MEMORY;
}

tonn_status find_device(int ordinal, tonn_device **out);

const std::vector<int> &all_ordinals();

// The ordinals of the devices that frameworks have allocated on.
std::vector<int> ordinals_in_use();

tonn_status lend(NativeStream native, tonn_stream **out);

// A size of 0 gives NULL. With `is_ready`, any stream may use it, unless this one is capturing.
tonn_status take(NativeStream native, size_t bytes, const Destination &to, bool is_ready,
                 void **out);

// It reports nothing: after a kernel's fault, the framework does.
void give_back(NativeStream native, void *pointer) noexcept;

// The ordinal of the device whose buffer holds the pointer, or -1.
int owner_of(const void *pointer);

} // namespace bindings::hooks
