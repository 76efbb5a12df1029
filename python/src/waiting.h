// Calls that may wait. They run without the GIL, and Ctrl-C can end the long ones.
#pragma once

#include <functional>

#include "objects.h"

namespace bindings
{

bool holds_gil() noexcept;
void take_gil(PyThreadState *state) noexcept;

// Calls `call` on this thread without the GIL. The context cannot close meanwhile.
template <class Call> tonn_status without_gil(Context &context, Call &&call)
{
    struct Release {
        Context &context;
        PyThreadState *state;
        ~Release()
        {
            context.call_count--;
            take_gil(state);
        }
    };
    context.call_count++;
    Release release{context, PyEval_SaveThread()};
    return call();
}

// A call of the C API that Ctrl-C can interrupt. The C API cannot cancel a wait, so the main thread
// has another thread make the call. If a signal handler raises, it abandons the call, which goes
// on. So `call` and `undo` must own what they use. They run without the GIL, but are destroyed
// with it.
struct Wait {
    Ref<Context> context;
    std::function<tonn_status()> call;
    std::function<void()> undo; // if set, follows an abandoned call that succeeds
    // If set, the call waits for room on this device. It is then cancelled once it is abandoned or
    // its context closes.
    tonn_device *room = nullptr;
    bool needs_this_thread = false;
    bool is_close = false; // it is not counted among the context's calls
    int patience_ms = -1;  // if not negative, it is abandoned after this long, with no error

    Wait(Context &owner, std::function<tonn_status()> function)
        : context(owner), call(std::move(function))
    {
    }
    Wait(Stream &stream, std::function<tonn_status()> function)
        : Wait(*stream.context, std::move(function))
    {
        needs_this_thread = stream.is_per_thread;
    }

    // Raises the call's failure, or the handler's exception.
    void run();
};

} // namespace bindings
