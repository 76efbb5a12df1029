/* Named budgets. */
#ifndef TONNAGE_CPP_BUDGET_HPP
#define TONNAGE_CPP_BUDGET_HPP

#include <tonnage/cpp/context.hpp>

namespace tonnage
{

/* Names a budget of a device, and can be copied. It does not remove the budget when it is
 * destroyed, since streams, buffers and other parts of the program may rely on that name. */
class budget
{
  public:
    /* Finds one that exists, such as one from the option budget.named. */
    budget(device in, std::string name) : device_(std::move(in)), name_(std::move(name))
    {
        (void)info();
    }

    /* Creates one, or changes its limit. */
    budget(device in, std::string name, uint64_t limit_bytes)
        : device_(std::move(in)), name_(std::move(name))
    {
        set_limit(limit_bytes);
    }

    /* The stream's later allocations are charged to this budget, or to none again. */
    void attach(const stream &user) const
    {
        if (tonn_stream_device(user.get()) != device_.get())
            detail::fail(TONN_INVALID_ARGUMENT, "the stream is not on the budget's device");
        check(tonn_stream_set_budget(user.get(), name_.c_str()));
    }

    static void detach(const stream &user)
    {
        check(tonn_stream_set_budget(user.get(), nullptr));
    }

    void set_limit(uint64_t limit_bytes) const
    {
        check(tonn_budget_set(device_.get(), name_.c_str(), limit_bytes));
    }

    void remove() const
    {
        check(tonn_budget_remove(device_.get(), name_.c_str()));
    }

    tonn_budget_info info() const
    {
        return detail::info_of<tonn_budget_info>(tonn_budget_describe, device_.get(),
                                                 name_.c_str());
    }

    const std::string &name() const noexcept
    {
        return name_;
    }

  private:
    device device_;
    std::string name_;
};

} // namespace tonnage

#endif
