#include "scopes.h"

#include <stdexcept>

#include "waiting.h"

namespace bindings
{

namespace
{

// It holds a dictionary from a Device to a budget's name and an Arena, which is never changed.
nb::handle variable;
std::atomic<bool> has_been_set{false};

nb::object scopes_or_null()
{
    PyObject *value;
    if (PyContextVar_Get(variable.ptr(), nullptr, &value) != 0)
        throw nb::python_error();
    return nb::steal(value);
}

Scope to_scope(nb::handle entry)
{
    nb::handle budget = PyTuple_GetItem(entry.ptr(), 0), arena = PyTuple_GetItem(entry.ptr(), 1);
    return {nb::borrow(entry), budget.is_none() ? nullptr : nb::cast<const char *>(budget),
            arena.is_none() ? nullptr : nb::cast<Arena *>(arena)};
}

// The scopes as this thread last read them. CPython counts a thread's switches of context in
// `context_ver`, and checks its own cache of a variable in the same way.
struct Copy {
    struct Entry {
        const tonn_device *device;
        bool has_closed_arena;
        Destination destination;
    };
    std::optional<std::pair<uint64_t, uint64_t>> state_and_version;
    std::vector<Entry> entries;
};

thread_local Copy thread_copy;

// It runs no Python code, since the framework may hold locks of its own.
std::vector<Copy::Entry> read_entries()
{
    std::vector<Copy::Entry> entries;
    if (nb::object scopes = scopes_or_null())
        for (auto [device, entry] : nb::borrow<nb::dict>(scopes)) {
            const Scope scope = to_scope(entry);
            bool is_closed = scope.arena && !scope.arena->is_open();
            entries.push_back(
                {nb::cast<Device &>(device).raw,
                 is_closed,
                 {is_closed ? nullptr : scope.arena, scope.budget ? scope.budget : ""}});
        }
    return entries;
}

class WithGil : Immovable
{
  public:
    explicit WithGil(PyThreadState *state)
    {
        if (!had_it_)
            take_gil(state);
    }
    ~WithGil()
    {
        if (!had_it_)
            (void)PyEval_SaveThread();
    }

  private:
    const bool had_it_ = holds_gil();
};

void set_scopes(const nb::dict &scopes)
{
    if (!nb::steal(PyContextVar_Set(variable.ptr(), scopes.ptr())))
        throw nb::python_error();
    has_been_set = true;
    thread_copy.state_and_version.reset();
}

} // namespace

Scope current_scope(const Ref<Device> &device)
{
    nb::object scopes = scopes_or_null();
    PyObject *entry = scopes ? PyDict_GetItem(scopes.ptr(), device.object().ptr()) : nullptr;
    return entry ? to_scope(entry) : Scope{};
}

Destination current_destination(const tonn_device *device)
{
    // Only its own thread changes the context of a state, so reading that needs no GIL.
    PyThreadState *state =
        has_been_set && Py_IsInitialized() ? PyGILState_GetThisThreadState() : nullptr;
    if (!state || !state->context)
        return {};
    if (const std::pair now{state->id, state->context_ver}; thread_copy.state_and_version != now) {
        const WithGil held(state);
        thread_copy = {now, read_entries()};
    }
    for (const Copy::Entry &entry : thread_copy.entries)
        if (entry.device == device)
            return entry.has_closed_arena
                       ? throw std::runtime_error("tonnage: the arena has been closed")
                       : entry.destination;
    return {};
}

void bind_scopes(nb::module_ &module)
{
    if (!(variable = PyContextVar_New("tonnage.scopes", nullptr)))
        throw nb::python_error();
    module.def("set_scopes", set_scopes, "scopes"_a,
               nb::sig("def set_scopes(scopes: dict[Device, tonnage._scope.Scope]) -> None"));
    module.def(
        "current_scope",
        [](nb::pointer_and_handle<Device> device) {
            nb::object entry = current_scope(device).entry;
            return entry ? entry : nb::none();
        },
        nb::sig("def current_scope(device: Device, /) -> tonnage._scope.Scope | None"));
}

} // namespace bindings
