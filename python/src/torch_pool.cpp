// The hooks of a torch.cuda.MemPool, which PyTorch's cache calls for each segment.
#include <dlfcn.h>

#include <array>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "torch.h"

namespace bindings::torch
{

namespace
{

// A hook is not told which pool it serves, so there is a function for each of this many slots.
constexpr size_t slot_count = 256;

struct Slots {
    std::mutex lock;
    std::array<Destination, slot_count> destinations;
    std::multimap<int, void *> kept; // by ordinal, the segments that could not yet be freed
};

Slots &slots = *new Slots;
thread_local std::string last_refusal;

// Two calls of PyTorch's own CUDA or HIP runtime.
int (*set_device)(int ordinal);
int (*synchronize_device)();

// `library` is one of PyTorch's, which links to the runtime. False if the calls are not there.
bool find_runtime(const char *library)
{
    void *handle = synchronize_device ? nullptr : dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    auto find = [&](const char *name) { return dlsym(handle, (hooks::backend() + name).c_str()); };
    if (handle && (set_device = reinterpret_cast<int (*)(int)>(find("SetDevice"))))
        synchronize_device = reinterpret_cast<int (*)()>(find("DeviceSynchronize"));
    return synchronize_device;
}

// Another thread waits, since making the caller's device current again afterwards could open a card
// that it never used.
bool await_device(int ordinal)
{
    bool has_failed;
    std::thread([&] { has_failed = set_device(ordinal) || synchronize_device(); }).join();
    return !has_failed;
}

// False if it freed none. The streams that they were allocated on may be gone by now.
bool free_kept(int ordinal)
{
    std::unique_lock guard(slots.lock);
    std::multimap<int, void *> taken;
    while (auto node = slots.kept.extract(ordinal))
        taken.insert(std::move(node));
    guard.unlock();
    if (!taken.empty() && await_device(ordinal)) {
        for (const auto &each : taken)
            hooks::give_back(native_stream(ordinal, nullptr), each.second);
        return true;
    }
    guard.lock();
    slots.kept.merge(taken);
    return false;
}

// On NULL, PyTorch empties its cache, tries again, and then raises its own error. It may keep the
// segment for another stream than the one that it names here, so the segment must be ready.
[[gnu::noinline]] void *take_segment(size_t slot, size_t bytes, int ordinal, void *stream)
{
    std::unique_lock guard(slots.lock);
    const Destination to = slots.destinations[slot];
    guard.unlock();
    void *pointer;
    tonn_status status = hooks::take(native_stream(ordinal, stream), bytes, to, true, &pointer);
    if (hooks::is_out_of_memory(status) && free_kept(ordinal))
        return take_segment(slot, bytes, ordinal, stream);
    if (status != TONN_OK && !hooks::is_out_of_memory(status))
        throw_failure(status);
    last_refusal = status == TONN_OK ? "" : tonn_last_error();
    return pointer;
}

// PyTorch counts on this to wait for the whole device, as cudaFree does: a graph, or any stream,
// may still be using the segment. If the wait fails, as it does during a capture, the segment is
// kept until a later one succeeds.
void free_segment(void *pointer, size_t bytes, int ordinal, void *stream) noexcept
try {
    if (hooks::has_forked())
        return;
    if (await_device(ordinal)) {
        free_hook(pointer, bytes, ordinal, stream);
        free_kept(ordinal);
        return;
    }
    std::lock_guard guard(slots.lock);
    slots.kept.emplace(ordinal, pointer);
} catch (const std::exception &) { // a leak is better than memory with two users
}

template <size_t slot> void *segment_hook(size_t bytes, int ordinal, void *stream)
{
    return take_segment(slot, bytes, ordinal, stream);
}

template <size_t... slot> uintptr_t segment_hook_at(size_t index, std::index_sequence<slot...>)
{
    static constexpr std::array functions{&segment_hook<slot>...};
    return address_of(functions[index]);
}

// Returns the addresses of the slot's two hooks.
std::tuple<uintptr_t, uintptr_t> set_slot(size_t slot, Arena *arena, OptionalText budget)
{
    Destination to(arena, budget);
    std::lock_guard guard(slots.lock);
    slots.destinations.at(slot) = std::move(to);
    return {segment_hook_at(slot, std::make_index_sequence<slot_count>()),
            address_of(free_segment)};
}

} // namespace

} // namespace bindings::torch

namespace bindings
{

void bind_torch_pool(nb::module_ &module)
{
    module.attr("TORCH_SLOT_COUNT") = torch::slot_count;
    module.def("torch_find_runtime", torch::find_runtime, "library"_a);
    module.def("torch_set_slot", torch::set_slot, "slot"_a, "arena"_a.none(), "budget"_a.none());
    module.def("torch_take_refusal",
               [] { return to_python(std::exchange(torch::last_refusal, {}).c_str()); });
    module.def(
        "keep_forever", [](nb::handle object) { object.inc_ref(); }, "object"_a);
}

} // namespace bindings
