/* Arenas: memory that can go to sleep and wake. */
#ifndef TONNAGE_CPP_ARENA_HPP
#define TONNAGE_CPP_ARENA_HPP

#include <tonnage/cpp/context.hpp>

namespace tonnage
{

inline constexpr std::chrono::milliseconds forever = (std::chrono::milliseconds::max)();

/* It can be moved but not copied. Its buffers may outlive it, as tonn_arena_destroy describes. */
class arena : public detail::owner<tonn_arena, tonn_arena_destroy>
{
  public:
    arena() = default;

    explicit arena(const device &in, const std::string &label = "")
        : owner(detail::access::context_of(in), create(in, label))
    {
    }

    /* The stream's later allocations come from this arena, or from the device's pool again. */
    void attach(const stream &user) const
    {
        check(tonn_stream_set_arena(user.get(), get()));
    }

    static void detach(const stream &user)
    {
        check(tonn_stream_set_arena(user.get(), nullptr));
    }

    void pause(tonn_pause_mode mode = TONN_PAUSE_KEEP,
               std::chrono::milliseconds timeout = forever) const
    {
        check(tonn_arena_pause(get(), mode, to_ms(timeout)));
    }

    void offer() const
    {
        check(tonn_arena_offer(get()));
    }

    /* By default it does not wait for room. */
    void resume(std::chrono::milliseconds timeout = {}) const
    {
        check(tonn_arena_resume(get(), to_ms(timeout)));
    }

    tonn_arena_info info() const
    {
        return detail::info_of<tonn_arena_info>(tonn_arena_describe, get());
    }

  private:
    static tonn_arena *create(const device &in, const std::string &label)
    {
        tonn_arena_options options{};
        options.struct_size = sizeof options;
        options.label = label.empty() ? nullptr : label.c_str();
        return detail::result_of<tonn_arena *>(tonn_arena_create, in.get(), &options);
    }

    static uint64_t to_ms(std::chrono::milliseconds timeout) noexcept
    {
        if (timeout == forever)
            return UINT64_MAX;
        return timeout.count() > 0 ? static_cast<uint64_t>(timeout.count()) : 0;
    }
};

} // namespace tonnage

#endif
