/* Kernels from source, with typed arguments. */
#ifndef TONNAGE_CPP_PROGRAM_HPP
#define TONNAGE_CPP_PROGRAM_HPP

#include <array>
#include <tonnage/cpp/buffer.hpp>
#include <tonnage/cpp/context.hpp>

namespace tonnage
{

/* The work-items to run: a count, or {{x, y, z}}, or that and the size of a group, as in tonn_grid.
 */
class grid
{
  public:
    grid(size_t count) noexcept : grid_{{count, 0, 0}, {0, 0, 0}}
    {
    }

    template <size_t Axes> grid(const size_t (&global)[Axes]) noexcept : grid(global, {0})
    {
    }

    template <size_t Axes, size_t LocalAxes>
    grid(const size_t (&global)[Axes], const size_t (&local)[LocalAxes]) noexcept : grid_{}
    {
        static_assert(Axes <= 3 && LocalAxes <= Axes, "a grid has up to three axes");
        std::copy_n(global, Axes, grid_.global);
        std::copy_n(local, LocalAxes, grid_.local);
        /* To the C call, a later axis of 0 is one that was left out. */
        if (std::count(global, global + Axes, size_t{0}))
            grid_.global[0] = 0;
    }

    const tonn_grid &get() const noexcept
    {
        return grid_;
    }

  private:
    tonn_grid grid_;
};

namespace detail
{

using program_owner = owner<tonn_program, tonn_program_destroy>;

/* What a call takes for a kernel's parameter, and how that is passed on. */
template <class T> struct parameter {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_reference_v<T>,
                  "a kernel's parameter is a pointer or a plain value");
    using type = const T &;

    static tonn_arg pass(const T &value) noexcept
    {
        return tonn_arg_value(&value, sizeof value);
    }
};

template <class T> struct parameter<T *> {
    using type = slice<T>;

    static tonn_arg pass(const slice<T> &part) noexcept
    {
        return tonn_arg_range(part.get(), part.offset_bytes(), part.size_bytes());
    }
};

} // namespace detail

/* A kernel of a program, which it keeps alive. `Parameter` are the types in its source, such as
 * <float, const float *, float *>. A pointer takes a buffer or a slice of that type. The library
 * compares their number, kinds and sizes with the source at each launch. */
template <class... Parameter> class kernel
{
  public:
    void operator()(const stream &queue, const grid &items,
                    typename detail::parameter<Parameter>::type... arguments) const
    {
        if (!program_)
            detail::check_open(nullptr);
        const std::array<tonn_arg, sizeof...(Parameter)> passed{
            {detail::parameter<Parameter>::pass(arguments)...}};
        check(tonn_run(queue.get(), program_->get(), name_.c_str(), &items.get(), passed.data(),
                       passed.size()));
    }

  private:
    friend class program;

    kernel(std::shared_ptr<const detail::program_owner> of, std::string name)
        : program_(std::move(of)), name_(std::move(name))
    {
    }

    std::shared_ptr<const detail::program_owner> program_;
    std::string name_;
};

/* Copies share one program. `source` and `defines` are those of tonn_program_create. */
class program
{
  public:
    program(const context &in, const std::string &source, const std::string &defines = "")
        : program_(std::make_shared<created>(in, source.c_str(), defines.c_str()))
    {
    }

    tonn_program *get() const
    {
        if (!program_)
            detail::check_open(nullptr);
        return program_->get();
    }

    /* Optional, since a kernel's first launch on a device does this too. */
    void compile(const device &target) const
    {
        check(tonn_program_compile(get(), target.get()));
    }

    template <class... Parameter> tonnage::kernel<Parameter...> kernel(std::string name) const
    {
        return {program_, std::move(name)};
    }

  private:
    struct created : detail::program_owner {
        created(const context &in, const char *source, const char *defines)
            : owner(
                  detail::access::context_of(in),
                  detail::result_of<tonn_program *>(tonn_program_create, in.get(), source, defines))
        {
        }
    };

    std::shared_ptr<const detail::program_owner> program_;
};

} // namespace tonnage

#endif
