// Allocating for a framework, by device ordinal and native stream.
#include "hooks.h"

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <shared_mutex>

#include "waiting.h"

namespace bindings::hooks
{

namespace
{

struct Shared {
    // These are set once, before any hook is installed.
    Context *context = nullptr;
    std::string backend;
    std::vector<int> ordinals;

    // It guards the members below. No allocation holds it, since one may wait for the GIL.
    std::shared_mutex lock;
    std::set<const tonn_arena *> used_arenas;
    std::map<int, tonn_device *> devices;                          // those in use
    std::vector<std::pair<tonn_device *, tonn_device *>> unlinked; // still without peer access
};

Shared &shared = *new Shared;

bool is_known(int ordinal, const tonn_arena *arena)
{
    std::shared_lock together(shared.lock);
    return shared.devices.count(ordinal) && shared.unlinked.empty() &&
           (!arena || shared.used_arenas.count(arena));
}

// A framework enables peer access itself, but that does not cover memory in mapped pages. Enabling
// it takes a little memory, so on a full device it is tried again at each later allocation.
void note_use(int ordinal, tonn_device *device, const tonn_arena *arena)
{
    std::unique_lock alone(shared.lock);
    if (arena)
        shared.used_arenas.insert(arena);
    auto &unlinked = shared.unlinked;
    if (!shared.devices.count(ordinal)) {
        for (auto [number, other] : shared.devices)
            unlinked.insert(unlinked.end(), {{device, other}, {other, device}});
        shared.devices[ordinal] = device;
    }
    for (auto each = unlinked.begin(); each != unlinked.end();)
        each = is_out_of_memory(tonn_peer_enable(each->first, each->second)) ? each + 1
                                                                             : unlinked.erase(each);
}

tonn_status take_from(tonn_stream *stream, size_t bytes, const Destination &to, bool is_ready,
                      void **out)
{
    if (to.budget.empty() && !to.arena && !is_ready)
        return tonn_malloc(stream, bytes, out);
    auto options = sized<tonn_alloc_options>();
    options.budget = to.budget.empty() ? nullptr : to.budget.c_str();
    options.arena = to.arena;
    options.ready = is_ready;
    tonn_buffer buffer;
    tonn_status status = tonn_alloc_with(stream, bytes, &options, &buffer);
    if (status == TONN_UNSUPPORTED && is_ready)
        return take_from(stream, bytes, to, false, out);
    if (status == TONN_OK &&
        (status = tonn_buffer_native(shared.context->raw, buffer, 0, 0, out)) != TONN_OK)
        (void)tonn_free(stream, buffer);
    return status;
}

// A later thread may get the std::thread::id of one that has ended, but not its number.
uint64_t thread_number()
{
    static std::atomic<uint64_t> count{0};
    thread_local const uint64_t number = ++count;
    return number;
}

// Memory that is freed when Python drops it, for a framework whose hook is a Python function.
struct Block : Immovable {
    NativeStream native{};
    nb::object stream; // the framework's object, which keeps the native stream alive
    uint64_t thread = thread_number();
    void *pointer = nullptr;

    ~Block()
    {
        // In another thread that handle names another stream. The legacy stream follows them all.
        constexpr uintptr_t per_thread_stream = 2;
        if (to_address(native.handle) == per_thread_stream && thread != thread_number())
            native.handle = nullptr;
        (void)without_gil(*shared.context, [&] {
            give_back(native, pointer);
            return TONN_OK;
        });
    }
};

Block *make_block(int ordinal, uintptr_t handle, nb::object stream, size_t bytes, Arena *arena,
                  OptionalText budget)
{
    const Destination to(arena, budget);
    const NativeStream native{ordinal, from_address(handle)};
    void *pointer;
    check(without_gil(*shared.context, [&] { return take(native, bytes, to, false, &pointer); }));
    auto *block = new Block;
    block->native = native;
    block->stream = std::move(stream);
    block->pointer = pointer;
    return block;
}

void serve_frameworks(nb::pointer_and_handle<Context> context, const char *backend,
                      std::vector<int> ordinals)
{
    context.p->get();
    context.p->is_lasting = true;
    context.h.inc_ref();
    shared.backend = backend;
    shared.ordinals = std::move(ordinals);
    shared.context = context.p;
}

bool holds_framework_memory(Arena &arena)
{
    bool is_used = false;
    (void)without_gil(*arena.context, [&, raw = arena.get()] {
        if (shared.context && !has_forked()) {
            std::shared_lock together(shared.lock);
            is_used = shared.used_arenas.count(raw);
        }
        return TONN_OK;
    });
    return is_used;
}

} // namespace

const std::string &backend()
{
    return shared.backend;
}

bool has_forked()
{
    return shared.context->fork_count != fork_count;
}

tonn_status find_device(int ordinal, tonn_device **out)
{
    return tonn_device_by_ordinal(shared.context->raw, shared.backend.c_str(), ordinal, out);
}

const std::vector<int> &all_ordinals()
{
    return shared.ordinals;
}

std::vector<int> ordinals_in_use()
{
    std::vector<int> ordinals;
    if (has_forked())
        return ordinals;
    std::shared_lock together(shared.lock);
    for (auto [ordinal, device] : shared.devices)
        ordinals.push_back(ordinal);
    return ordinals;
}

tonn_status lend(NativeStream native, tonn_stream **out)
{
    tonn_device *device;
    tonn_status status = find_device(native.ordinal, &device);
    return status == TONN_OK
               ? tonn_stream_from_native(device, native.handle, native.lend_flags, out)
               : status;
}

tonn_status take(NativeStream native, size_t bytes, const Destination &to, bool is_ready,
                 void **out)
{
    *out = nullptr;
    tonn_stream *stream;
    tonn_status status = bytes ? lend(native, &stream) : TONN_OK; // it fails in a forked child
    if (!bytes || status != TONN_OK)
        return status;
    if (!is_known(native.ordinal, to.arena))
        note_use(native.ordinal, tonn_stream_device(stream), to.arena);
    return take_from(stream, bytes, to, is_ready, out);
}

void give_back(NativeStream native, void *pointer) noexcept
{
    tonn_stream *stream;
    if (pointer && lend(native, &stream) == TONN_OK)
        (void)tonn_free_pointer(stream, pointer);
}

int owner_of(const void *pointer)
{
    tonn_context *context = shared.context->raw;
    tonn_buffer buffer;
    auto info = sized<tonn_buffer_info>();
    if (tonn_buffer_find(context, pointer, &buffer, nullptr) != TONN_OK ||
        tonn_buffer_describe(context, buffer, &info) != TONN_OK || info.wrapped)
        return -1;
    for (int ordinal : ordinals_in_use())
        if (tonn_device * device; find_device(ordinal, &device) == TONN_OK && device == info.device)
            return ordinal;
    return -1;
}

} // namespace bindings::hooks

namespace bindings
{

void bind_hooks(nb::module_ &module)
{
    nb::class_<hooks::Block>(module, "Block").def_prop_ro("pointer", [](hooks::Block &self) {
        return to_address(self.pointer);
    });
    module.def("make_block", hooks::make_block, "ordinal"_a, "handle"_a, "stream"_a, "size"_a,
               "arena"_a.none(), "budget"_a.none());
    module.def("serve_frameworks", hooks::serve_frameworks, "context"_a, "backend"_a, "ordinals"_a);
    module.def("holds_framework_memory", hooks::holds_framework_memory, "arena"_a);
}

} // namespace bindings
