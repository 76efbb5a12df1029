// Plans. The package builds and computes one before any other thread can see it.
#include "waiting.h"

namespace bindings
{
namespace
{

struct Plan : Immovable {
    tonn_plan *raw = nullptr;
    Ref<Context> context; // of its devices, if it has any
    size_t stage_count = 0, layer_count = 0;

    Plan()
    {
        check(tonn_plan_create(&raw));
    }
    ~Plan()
    {
        (void)tonn_plan_destroy(raw);
    }
    template <class Call> tonn_status call_without_gil(Call &&call)
    {
        Context none;
        if (context)
            context->get();
        return without_gil(context ? *context : none, call);
    }
};

void add_stage(Plan &self, Device *device, uint64_t capacity, uint64_t scratch, double speed)
{
    if (device && self.context)
        check_same_context(*self.context, *device->context);
    const tonn_stage stage = {sizeof stage, device ? device->get() : nullptr, capacity, scratch,
                              speed};
    check(tonn_plan_add_stage(self.raw, &stage));
    if (device)
        self.context = device->context;
    self.stage_count++;
}

void add_layer(Plan &self, OptionalText name, uint64_t bytes, uint64_t cache_bytes, double cost)
{
    const tonn_layer layer = {sizeof layer, name.value_or(nullptr), bytes, cache_bytes, cost};
    check(tonn_plan_add_layer(self.raw, &layer));
    self.layer_count++;
}

void compute(Plan &self, uint32_t strategy, uint32_t flags, size_t layers_per_stage,
             uint64_t tied_bytes)
{
    const tonn_plan_options options = {sizeof options, layers_per_stage, tied_bytes, strategy,
                                       flags};
    check(self.call_without_gil([&] { return tonn_plan_compute(self.raw, &options, nullptr); }));
}

std::optional<size_t> stage_of(const Plan &self, size_t layer)
{
    auto info = sized<tonn_layer_info>();
    check(tonn_plan_describe_layer(self.raw, layer, &info));
    return info.stage == TONN_NO_INDEX ? std::nullopt : std::optional(info.stage);
}

nb::dict describe_stage(const Plan &self, size_t stage)
{
    auto info = sized<tonn_stage_info>();
    check(tonn_plan_describe_stage(self.raw, stage, &info));
    nb::dict out;
    out["nbytes"] = info.bytes;
    COPY_MEMBER(padded_bytes);
    COPY_MEMBER(capacity_bytes);
    out["time"] = info.time;
    return out;
}

// Returns the layers' buffers, then their caches, then the stages' scratch, with None for an empty
// one. `streams` has the default stream of each stage.
nb::list apply(Plan &self, const nb::list &streams)
{
    const size_t layers = self.layer_count;
    std::vector<tonn_buffer> all(2 * layers + self.stage_count);
    const tonn_plan_buffers arrays = {sizeof arrays, all.data(), all.data() + layers,
                                      all.data() + 2 * layers};
    check(self.call_without_gil([&] { return tonn_plan_apply(self.raw, &arrays); }));
    nb::list out;
    for (size_t i = 0; i < all.size(); i++) {
        std::optional<size_t> stage = i < 2 * layers ? stage_of(self, i % layers) : i - 2 * layers;
        out.append(all[i].id && stage
                       ? Buffer::adopt(nb::cast<Stream &>(streams[*stage]), all[i], false)
                       : nb::none());
    }
    return out;
}

} // namespace

void bind_plan(nb::module_ &module)
{
    nb::class_<Plan>(module, "Plan")
        .def(nb::init<>())
        .def("add_stage", add_stage, "device"_a.none(), "capacity"_a, "scratch"_a, "speed"_a)
        .def("add_layer", add_layer, "name"_a.none(), "nbytes"_a, "cache_bytes"_a, "cost"_a)
        .def("compute", compute)
        .def("stage_of", stage_of)
        .def("describe_stage", describe_stage)
        .def("apply", apply);
}

} // namespace bindings
