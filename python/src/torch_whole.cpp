// The hooks that replace PyTorch's whole allocator. PyTorch calls most of them without the GIL.
#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include "torch.h"

namespace bindings::torch
{

namespace
{

using PoolId = std::pair<unsigned long long, unsigned long long>; // c10::MempoolId_t
using StreamFilter = std::function<bool(void *)>;

// The memory that some graphs share. Each capture counts as a use until its graph releases it.
struct GraphPool {
    tonn_arena *arena = nullptr;
    size_t use_count = 0;
    std::vector<StreamFilter> captures; // for each one under way, which streams belong to it
};

struct GraphPools {
    std::mutex lock;
    std::map<std::pair<int, PoolId>, GraphPool> all;
    std::atomic<size_t> capture_count{0};
};

GraphPools &graph_pools = *new GraphPools;

void check_hook(tonn_status status)
{
    if (status != TONN_OK)
        throw_failure(status);
}

tonn_arena *arena_of_capture(int ordinal, void *stream)
{
    if (!graph_pools.capture_count.load(std::memory_order_relaxed) || hooks::has_forked())
        return nullptr;
    std::lock_guard guard(graph_pools.lock);
    for (const auto &[key, pool] : graph_pools.all)
        for (const StreamFilter &belongs : pool.captures)
            if (key.first == ordinal && belongs(stream))
                return pool.arena;
    return nullptr;
}

// A graph's pool goes before the block's arena, where unrelated graphs would share their scratch.
void *alloc_hook(size_t bytes, int ordinal, void *stream)
{
    tonn_device *device;
    Destination to = hooks::find_device(ordinal, &device) == TONN_OK ? current_destination(device)
                                                                     : Destination();
    if (tonn_arena *arena = arena_of_capture(ordinal, stream))
        to.arena = arena;
    void *pointer;
    check_hook(hooks::take(native_stream(ordinal, stream), bytes, to, false, &pointer));
    return pointer;
}

// PyTorch does not say whose the stream is. A handle can be lent only to its own device, but NULL
// could be the default stream of any. Devices with no tensor come last, since a try opens them.
void record_stream_hook(void *pointer, void *handle)
{
    int home = pointer ? hooks::owner_of(pointer) : -1;
    if (home < 0)
        return;
    std::vector<int> ordinals = hooks::ordinals_in_use();
    std::iter_swap(ordinals.begin(), std::find(ordinals.begin(), ordinals.end(), home));
    if (handle)
        ordinals.insert(ordinals.end(), hooks::all_ordinals().begin(), hooks::all_ordinals().end());
    tonn_status status = TONN_OK;
    for (int ordinal : ordinals) {
        tonn_stream *stream;
        if ((status = hooks::lend(native_stream(ordinal, handle), &stream)) != TONN_OK)
            continue;
        check_hook(tonn_record_stream(stream, pointer));
        if (handle)
            return;
    }
    check_hook(status);
}

void empty_cache_hook() noexcept
{
    for (int ordinal : hooks::ordinals_in_use())
        if (tonn_device * device; hooks::find_device(ordinal, &device) == TONN_OK)
            (void)tonn_device_trim(device, 0);
}

// Takes `spare` if the pool has no arena yet. False if it has none and that is NULL.
bool add_capture(int ordinal, PoolId id, const StreamFilter &belongs, tonn_arena *&spare)
{
    std::lock_guard guard(graph_pools.lock);
    if (!spare && !graph_pools.all.count({ordinal, id}))
        return false;
    GraphPool &pool = graph_pools.all[{ordinal, id}];
    if (!pool.arena)
        pool.arena = std::exchange(spare, nullptr);
    pool.captures.push_back(belongs);
    pool.use_count++;
    graph_pools.capture_count++;
    return true;
}

// Making an arena may release imported memory, which needs the GIL. So it is done with no lock
// held.
void begin_capture_hook(int ordinal, PoolId id, StreamFilter belongs)
{
    tonn_device *device;
    check_hook(hooks::find_device(ordinal, &device));
    auto options = sized<tonn_arena_options>();
    options.label = "PyTorch graphs";
    tonn_arena *spare = nullptr;
    while (!add_capture(ordinal, id, belongs, spare))
        check_hook(tonn_arena_create(device, &options, &spare));
    (void)tonn_arena_destroy(spare);
}

void end_capture_hook(int ordinal, PoolId id) noexcept
{
    std::lock_guard guard(graph_pools.lock);
    auto found = graph_pools.all.find({ordinal, id});
    if (found == graph_pools.all.end() || found->second.captures.empty())
        return;
    found->second.captures.pop_back();
    graph_pools.capture_count--;
}

// Tensors that outlive the graphs stay valid, as any buffer of a destroyed arena does.
void release_pool_hook(int ordinal, PoolId id) noexcept
{
    if (hooks::has_forked())
        return;
    std::unique_lock guard(graph_pools.lock);
    auto found = graph_pools.all.find({ordinal, id});
    if (found == graph_pools.all.end() || !found->second.use_count || --found->second.use_count)
        return;
    tonn_arena *arena = found->second.arena;
    graph_pools.capture_count -= found->second.captures.size(); // a failed one may never end
    graph_pools.all.erase(found);
    guard.unlock();
    (void)tonn_arena_destroy(arena);
}

// The addresses, by the name of the setter that takes each. It is empty if errors cannot be thrown.
nb::dict whole_hooks()
{
    nb::dict out;
    if (!find_error_class())
        return out;
    out["alloc"] = address_of(alloc_hook);
    out["free"] = address_of(free_hook);
    out["set_record_stream_fn"] = address_of(record_stream_hook);
    out["set_reset_fn"] = address_of(empty_cache_hook);
    out["set_begin_allocate_to_pool"] = address_of(begin_capture_hook);
    out["set_end_allocate_to_pool_fn"] = address_of(end_capture_hook);
    out["set_release_pool"] = address_of(release_pool_hook);
    return out;
}

} // namespace

} // namespace bindings::torch

namespace bindings
{

void bind_torch_whole(nb::module_ &module)
{
    module.def("torch_whole_hooks", torch::whole_hooks);
}

} // namespace bindings
