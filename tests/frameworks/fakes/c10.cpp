// What the fake PyTorch cannot do in Python: have PyTorch's exceptions, catch them, and pass a
// std::function. The names in c10 are PyTorch's, since the adapter finds them by name.
#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <utility>

namespace c10
{

struct SourceLocation {
    const char *function;
    const char *file;
    uint32_t line;
};

class Error : public std::exception
{
  public:
    Error(SourceLocation where, std::string message);
    const char *what() const noexcept override
    {
        return text_.c_str();
    }

  private:
    std::string text_;
};

class OutOfMemoryError : public Error
{
    using Error::Error;
};

Error::Error(SourceLocation where, std::string message)
    : text_(std::move(message) + " (in " + where.function + ")")
{
}

} // namespace c10

using PoolId = std::pair<unsigned long long, unsigned long long>;

// Gives NULL, or the exception's message after one letter: M if it is PyTorch's own, or else R.
template <class Call> static const char *catching(Call call)
{
    static thread_local std::string message;
    try {
        call();
        return nullptr;
    } catch (const c10::OutOfMemoryError &error) {
        return (message = std::string("M") + error.what()).c_str();
    } catch (const std::exception &error) {
        return (message = std::string("R") + error.what()).c_str();
    }
}

extern "C" {

const char *fake_alloc(void *(*hook)(size_t, int, void *), size_t bytes, int device, void *stream,
                       void **out)
{
    return catching([&] { *out = hook(bytes, device, stream); });
}

const char *fake_record_stream(void (*hook)(void *, void *), void *pointer, void *stream)
{
    return catching([&] { hook(pointer, stream); });
}

const char *fake_begin_pool(void (*hook)(int, PoolId, std::function<bool(void *)>), int device,
                            size_t first, size_t second, void *capturing)
{
    return catching([&] {
        hook(device, {first, second}, [=](void *stream) { return stream == capturing; });
    });
}

const char *fake_call_pool(void (*hook)(int, PoolId), int device, size_t first, size_t second)
{
    return catching([&] { hook(device, {first, second}); });
}
}
