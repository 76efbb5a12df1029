// Devices: their descriptions, their pools and their named budgets.
#include "waiting.h"

namespace bindings
{

static nb::dict describe_device(Device &self)
{
    auto info = sized<tonn_device_info>();
    tonn_device *device = self.get();
    check(without_gil(*self.context, [&] { return tonn_device_describe(device, &info); }));
    self.get(); // the strings are the context's
    nb::dict out;
    COPY_MEMBER(name);
    COPY_MEMBER(vendor);
    COPY_MEMBER(backend);
    COPY_MEMBER(driver);
    COPY_MEMBER(architecture);
    COPY_MEMBER(pci_address);
    COPY_MEMBER(uuid);
    COPY_MEMBER(total_bytes);
    COPY_MEMBER(largest_allocation_bytes);
    COPY_MEMBER(alignment_bytes);
    COPY_MEMBER(native_ordinal);
    out["free_bytes"] = info.free_known ? to_python(info.free_bytes) : nb::none();
    out["unified_memory"] = info.unified_memory != 0;
    out["has_pointers"] = (info.capabilities & TONN_CAN_POINT) != 0;
    out["keeps_addresses"] = (info.capabilities & TONN_CAN_KEEP_ADDRESSES) != 0;
    out["type"] = info.type == TONN_DEVICE_GPU        ? "gpu"
                  : info.type == TONN_DEVICE_CPU      ? "cpu"
                  : info.type == TONN_DEVICE_EMULATED ? "emulated"
                                                      : "accelerator";
    return out;
}

static nb::dict device_stats(Device &self)
{
    auto info = sized<tonn_stats>();
    check(tonn_device_stats(self.get(), &info));
    nb::dict out;
    COPY_MEMBER(live_bytes);
    COPY_MEMBER(peak_live_bytes);
    COPY_MEMBER(reserved_bytes);
    COPY_MEMBER(peak_reserved_bytes);
    COPY_MEMBER(budget_bytes);
    COPY_MEMBER(remaining_bytes);
    COPY_MEMBER(charged_bytes);
    COPY_MEMBER(set_aside_bytes);
    COPY_MEMBER(allocation_count);
    COPY_MEMBER(driver_call_count);
    COPY_MEMBER(waiting_count);
    return out;
}

static nb::dict budget_stats(Device &self, const char *name)
{
    auto info = sized<tonn_budget_info>();
    check(tonn_budget_describe(self.get(), name, &info));
    nb::dict out;
    out["limit_bytes"] =
        info.limit_bytes == TONN_NO_LIMIT ? nb::none() : to_python(info.limit_bytes);
    COPY_MEMBER(live_bytes);
    COPY_MEMBER(peak_live_bytes);
    COPY_MEMBER(remaining_bytes);
    COPY_MEMBER(charged_bytes);
    COPY_MEMBER(reservation_bytes);
    COPY_MEMBER(allocation_count);
    COPY_MEMBER(refusal_count);
    return out;
}

static std::vector<std::string> budget_names(Device &self)
{
    std::vector<std::string> names;
    auto info = sized<tonn_budget_info>();
    for (size_t i = 0; i < tonn_budget_count(self.get()); i++)
        if (tonn_budget_describe_at(self.get(), i, &info) == TONN_OK)
            names.emplace_back(info.name);
    return names;
}

// Binds a call that takes a budget's name and a size.
template <tonn_status (*call)(tonn_device *, const char *, uint64_t)>
static void call_on_budget(Device &self, const char *name, uint64_t bytes)
{
    tonn_device *device = self.get();
    check(without_gil(*self.context, [&] { return call(device, name, bytes); }));
}

static tonn_status set_aside(tonn_device *device, const char *name, uint64_t bytes)
{
    const tonn_reservation part = {device, bytes};
    return tonn_budget_reserve(name, &part, 1);
}

template <tonn_status (*call)(tonn_device *, size_t)>
static void resize_pool(Device &self, size_t bytes)
{
    Wait(*self.context, [device = self.get(), bytes] { return call(device, bytes); }).run();
}

static std::tuple<uintptr_t, uintptr_t> native_handles(Device &self, bool wants_context)
{
    void *device = nullptr, *context = nullptr;
    tonn_device *raw = self.get();
    check(without_gil(*self.context, [&] {
        return tonn_device_native(raw, &device, wants_context ? &context : nullptr);
    }));
    return {to_address(device), to_address(context)};
}

void bind_device(nb::module_ &module)
{
    nb::class_<Device>(module, "Device")
        .def("__init__",
             [](Device *self, Context &context, size_t index) {
                 tonn_device *raw = tonn_device_at(context.get(), index);
                 new (self) Device;
                 self->context = context;
                 self->raw = raw;
             })
        .def("handle", [](Device &self) { return to_address(self.get()); })
        .def("describe", describe_device)
        .def("native", native_handles, "wants_context"_a)
        .def("lend_context",
             [](Device &self, uintptr_t context) {
                 check(tonn_device_lend_context(self.get(), from_address(context)));
             })
        .def("stats", device_stats)
        .def("reset_peaks", [](Device &self) { check(tonn_device_reset_peaks(self.get())); })
        .def("reserve", resize_pool<tonn_device_reserve>)
        .def("trim", resize_pool<tonn_device_trim>)
        .def("budget_names", budget_names)
        .def("budget_stats", budget_stats)
        .def("budget_set", call_on_budget<tonn_budget_set>)
        .def("budget_reserve", call_on_budget<set_aside>)
        .def("budget_charge", call_on_budget<tonn_budget_charge>)
        .def("budget_refund", call_on_budget<tonn_budget_refund>)
        .def("budget_remove",
             [](Device &self, const char *name) { check(tonn_budget_remove(self.get(), name)); });
}

} // namespace bindings
