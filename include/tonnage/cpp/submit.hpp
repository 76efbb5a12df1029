/* Launching your own kernels from lambdas, as tonn_submit does. */
#ifndef TONNAGE_CPP_SUBMIT_HPP
#define TONNAGE_CPP_SUBMIT_HPP

#include <tonnage/cpp/buffer.hpp>

namespace tonnage
{
namespace detail
{

template <class T> tonn_use use_of(const slice<T> &part, uint64_t access) noexcept
{
    return {part.get(), access, part.offset_bytes(), part.size_bytes()};
}

} // namespace detail

/* These declare how a launch uses a buffer or a slice. A write may read too. */
template <class T> tonn_use reads(const slice<T> &part) noexcept
{
    return detail::use_of(part, TONN_READS);
}

template <class T> tonn_use reads(const buffer<T> &all) noexcept
{
    return reads(slice<const T>(all));
}

template <class T> tonn_use writes(const slice<T> &part) noexcept
{
    static_assert(!std::is_const_v<T>, "a slice of const elements cannot be written");
    return detail::use_of(part, TONN_READS | TONN_WRITES);
}

template <class T> tonn_use writes(buffer<T> &all) noexcept
{
    return writes(slice<T>(all));
}

/* A launch for one backend: on{"cuda", lambda}. The lambda takes a const tonn_launch &, and returns
 * nothing or an error code. On "emu" it is the kernel, and a copy of its bytes runs later. */
template <class Function> struct on {
    static_assert(std::is_trivially_copy_constructible_v<Function> &&
                      std::is_trivially_destructible_v<Function>,
                  "like a kernel's arguments, a launch may capture only plain values and pointers");

    const char *backend;
    Function function;
};

template <class Function> on(const char *, Function) -> on<Function>;

namespace detail
{

template <size_t Index, class Function> struct nth_launch {
    Function function;
};

/* All the lambdas of a submit, as one block of arguments. */
template <class... Members> struct launches : Members... {
    template <class Member> static int run(const tonn_launch *launch)
    {
        const auto &function =
            static_cast<const Member *>(static_cast<const launches *>(launch->arguments))->function;
        if constexpr (std::is_void_v<decltype(function(*launch))>) {
            function(*launch);
            return 0;
        } else {
            return static_cast<int>(function(*launch));
        }
    }
};

template <size_t... Index, class... Function>
void submit(tonn_stream *stream, tonn_work work, std::index_sequence<Index...>,
            const on<Function> &...choices)
{
    using all = launches<nth_launch<Index, Function>...>;
    const all arguments{{choices.function}...};
    const tonn_kernel kernels[] = {
        {choices.backend, all::template run<nth_launch<Index, Function>>}...};
    work.kernels = kernels;
    work.kernel_count = sizeof...(choices);
    work.arguments = &arguments;
    work.argument_bytes = sizeof arguments;
    check(tonn_submit(stream, &work));
}

} // namespace detail

/* Runs the launch that suits the stream's backend, with one view for each use. `label` names the
 * work in messages. */
template <class... Function>
void submit(const stream &queue, const char *label, std::initializer_list<tonn_use> uses,
            const on<Function> &...choices)
{
    static_assert(sizeof...(choices) > 0, "give a launch for at least one backend");
    tonn_work work{};
    work.struct_size = sizeof work;
    work.label = label;
    work.uses = uses.begin();
    work.use_count = uses.size();
    detail::submit(queue.get(), work, std::index_sequence_for<Function...>(), choices...);
}

} // namespace tonnage

#endif
