/* Failures as exceptions. */
#ifndef TONNAGE_CPP_ERROR_HPP
#define TONNAGE_CPP_ERROR_HPP

#include <new>
#include <stdexcept>
#include <string>
#include <tonnage/tonnage.h>

namespace tonnage
{

class error : public std::runtime_error
{
  public:
    error(tonn_status code, const std::string &message) : std::runtime_error(message), status_(code)
    {
    }

    tonn_status status() const noexcept
    {
        return status_;
    }

  private:
    tonn_status status_;
};

/* For TONN_OVER_BUDGET and TONN_OUT_OF_MEMORY. */
class out_of_memory : public error
{
  public:
    using error::error;
};

/* What the allocators for other libraries throw instead, since those expect a std::bad_alloc. */
class bad_alloc : public std::bad_alloc
{
  public:
    /* NOLINTNEXTLINE(bugprone-throw-keyword-missing): the cause is only stored */
    explicit bad_alloc(const out_of_memory &cause) noexcept : cause_(cause)
    {
    }

    const char *what() const noexcept override
    {
        return cause_.what();
    }

  private:
    out_of_memory cause_;
};

namespace detail
{

[[noreturn, gnu::noinline, gnu::cold]] inline void fail(tonn_status status, const char *message)
{
    if (status == TONN_OVER_BUDGET || status == TONN_OUT_OF_MEMORY)
        throw out_of_memory(status, message);
    throw error(status, message);
}

} // namespace detail

/* Throws the failure of a C call that this thread has just made. */
inline void check(tonn_status status)
{
    if (status != TONN_OK)
        detail::fail(status, tonn_last_error());
}

namespace detail
{

/* Returns what a C function stores in its last parameter. */
template <class Result, class Function, class... Arguments>
Result result_of(Function function, Arguments... arguments)
{
    Result result{};
    check(function(arguments..., &result));
    return result;
}

/* The same for a struct that starts with its size. */
template <class Info, class Function, class... Arguments>
Info info_of(Function function, Arguments... arguments)
{
    Info info{};
    info.struct_size = sizeof info;
    check(function(arguments..., &info));
    return info;
}

/* The bytes of `count` elements. */
template <class T> size_t bytes_of(size_t count)
{
    if (sizeof(T) > 1 && count > SIZE_MAX / sizeof(T))
        fail(TONN_INVALID_ARGUMENT, "that many elements overflow a size; was the count negative?");
    return count * sizeof(T);
}

inline void check_range(size_t first, size_t count, size_t size)
{
    if (first > size || count > size - first)
        throw error(TONN_INVALID_ARGUMENT,
                    std::to_string(count) + " elements from " + std::to_string(first) +
                        " on pass the end of a buffer of " + std::to_string(size));
}

} // namespace detail
} // namespace tonnage

#endif
