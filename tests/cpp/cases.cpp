/* <tonnage/tonnage.hpp>. It is one file, since each takes seconds to compile. */
#include <functional>
#include <future>
#include <numeric>
#include <optional>
#include <thread>
#include <tonnage/tonnage.h>
#include <utility>

/* Stands for what another thread does after a buffer has chosen the stream of its free. */
static thread_local std::function<void()> before_next_free;

static tonn_status free_after_hook(tonn_stream *stream, tonn_buffer buffer)
{
    if (before_next_free)
        std::exchange(before_next_free, nullptr)();
    return tonn_free(stream, buffer);
}

#define tonn_free free_after_hook
#include <tonnage/tonnage.hpp>
#undef tonn_free

#include "cpp/support.hpp"

namespace
{

using floats = std::vector<float>;
using tonnage::buffer;

static_assert(!std::is_copy_constructible_v<buffer<int>> &&
              !std::is_copy_constructible_v<tonnage::context> &&
              !std::is_copy_constructible_v<tonnage::event> &&
              !std::is_copy_constructible_v<tonnage::arena>);
static_assert(std::is_nothrow_move_constructible_v<buffer<int>> &&
              std::is_nothrow_move_assignable_v<buffer<int>>);

template <class... Argument>
constexpr bool scale_takes = std::is_invocable_v<tonnage::kernel<float, const float *, float *>,
                                                 tonnage::stream, size_t, Argument...>;
static_assert(scale_takes<int, const buffer<float> &, buffer<float> &>);
static_assert(scale_takes<float, tonnage::slice<float>, tonnage::slice<float>>);
static_assert(!scale_takes<float, buffer<int> &, buffer<float> &>);
static_assert(!scale_takes<float, buffer<float> &, const buffer<float> &>);
static_assert(!scale_takes<float, buffer<float> &, tonnage::slice<const float>>);
static_assert(!scale_takes<float, float *, buffer<float> &>);
static_assert(!scale_takes<float, buffer<float> &>);

struct opened {
    explicit opened(const char *options = "") : context{isolated_options(options)}
    {
    }

    uint64_t live_bytes() const
    {
        return device.stats().live_bytes;
    }

    tonnage::context context;
    tonnage::device device = context.device(0);
    tonnage::stream stream = device.stream();
};

CASE(buffer, takes_any_contiguous_range_and_checks_its_end)
{
    const opened on;
    buffer<float> x{on.stream, 6}, y{on.stream, 3};
    const float pair[] = {4, 5};
    x.fill(9);
    x.write(floats{1, 2});
    x.write(pair, 2);
    x.write({7}, 5);
    x.write(floats{}, 6);
    CHECK((x.read() == floats{1, 2, 4, 5, 9, 7}));
    y.fill(0);
    y.copy_from(x.slice(2, 2), 1);
    y.copy_from(x.slice(1, 0));
    std::array<float, 2> back{};
    y.read(back, 1);
    CHECK(back[0] == 4 && back[1] == 5);
    CHECK_THROWS(x.write(pair, 5), TONN_INVALID_ARGUMENT, "pass the end");
    CHECK_THROWS(x.read(back, SIZE_MAX), TONN_INVALID_ARGUMENT, "pass the end");
    CHECK_THROWS(y.copy_from(x), TONN_INVALID_ARGUMENT, "pass the end");
    CHECK(x.native() != nullptr && buffer<int>(on.stream, 0).read().empty());
}

CASE(buffer, is_freed_once_however_it_moves)
{
    const opened on;
    std::vector<buffer<int>> all;
    for (size_t i = 0; i < 5; i++)
        all.emplace_back(on.stream, 100);
    all[0] = std::move(all[1]);
    all[2] = std::move(*&all[2]);
    CHECK_EQ(on.live_bytes(), 4 * 400);
    CHECK(all[1].empty() && all[1].read().empty() && all[2].size() == 100);
    all.clear();
    CHECK_EQ(on.live_bytes(), 0);
}

CASE(buffer, takes_options_and_grows)
{
    const opened on;
    tonn_alloc_options options{};
    options.max_bytes = 8 * MIB;
    options.may_move = 1;
    buffer<float> x{on.stream, 2, options};
    x.write({1, 2});
    x.resize(MIB);
    x.resize(2);
    CHECK_THROWS(x.resize(4 * MIB), TONN_INVALID_ARGUMENT, "max_bytes");
    CHECK((x.read() == floats{1, 2}));
    struct alignas(4096) page {
        char bytes[4096];
    };
    const buffer<char> before{on.stream, 1};
    const buffer<page> pages{on.stream, 1};
    CHECK_EQ(buffer_info(on.context.get(), pages.get()).offset % 4096, 0);
}

CASE(errors, carry_the_status_and_the_message)
{
    CHECK_THROWS(tonnage::context{isolated_options("bugdet=1")}, TONN_BAD_CONFIG, "bugdet");
    const opened on{"budget=4MiB"};
    CHECK_THROWS(on.context.device(99), TONN_UNAVAILABLE, "no device 99");
    CHECK_THROWS(on.context.device("cuda:99"), TONN_UNAVAILABLE, "cuda:99");
    CHECK_THROWS((buffer<double>{on.stream, SIZE_MAX / 4}), TONN_INVALID_ARGUMENT, "overflow");
    CHECK_THROWS(tonnage::stream{}.sync(), TONN_INVALID_ARGUMENT, "empty");
    CHECK_THROWS(tonnage::event{}.sync(), TONN_INVALID_ARGUMENT, "empty");
    try {
        const buffer<float> large{on.stream, 2 * MIB};
        FAIL("8 MiB fitted");
    } catch (const tonnage::out_of_memory &refusal) {
        CHECK_EQ(refusal.status(), TONN_OVER_BUDGET);
    }
}

/* The log says when the context closes, since it then lists the buffer that was leaked. */
CASE(lifetime, objects_may_die_in_any_order_and_the_last_closes_the_context)
{
    std::array<size_t, 4> order{0, 1, 2, 3};
    do {
        std::array<std::shared_ptr<void>, 4> objects;
        size_t leak_reports = 0;
        {
            auto context = std::make_shared<tonnage::context>(isolated_options(""));
            const auto count = [](const tonn_log_entry *, void *reports) {
                ++*static_cast<size_t *>(reports);
            };
            CHECK_OK(tonn_context_set_log(context->get(), count, &leak_reports));
            auto stream = std::make_shared<tonnage::stream>(context->device(0).create_stream());
            new_buffer(stream->get(), 1);
            auto others = std::make_shared<std::pair<tonnage::arena, tonnage::event>>(
                tonnage::arena{context->device(0)}, stream->record());
            others->first.attach(*stream);
            objects = {context, stream, others, std::make_shared<buffer<int>>(*stream, 10)};
        }
        for (const size_t index : order) {
            objects[index].reset();
            CHECK_EQ(leak_reports != 0, !objects[0] && !objects[1] && !objects[2]);
        }
    } while (std::next_permutation(order.begin(), order.end()));
}

CASE(lifetime, buffer_outlives_its_stream_and_stays_in_order)
{
    const opened on;
    std::optional<buffer<float>> x;
    hold *held;
    {
        const tonnage::stream own = on.device.create_stream();
        x.emplace(own, 2);
        held = hold_stream(own.get());
        x->fill(3);
    }
    for (size_t i = 0; i < 40; i++) /* so that its slot is reused, and the list is searched */
        on.device.create_stream();
    const tonnage::stream unrelated = on.device.create_stream();
    hold_release_soon(held);
    CHECK((x->read() == floats{3, 3}));
    x.reset();
    CHECK_EQ(on.live_bytes(), 0);
}

CASE(lifetime, objects_of_a_closed_context_throw_and_touch_no_other)
{
    opened first;
    buffer<float> x{first.device.create_stream(), 2}, y{first.stream, 2};
    const tonnage::event point = first.stream.record();
    const tonnage::arena arena{first.device};
    first.context.close();
    const opened second;
    const buffer<float> z{second.stream, 2};
    CHECK_THROWS(x.read(), TONN_CLOSED, "closed");
    CHECK_THROWS(y.fill(1), TONN_CLOSED, "closed");
    CHECK_THROWS(point.sync(), TONN_CLOSED, "closed");
    CHECK_THROWS(first.stream.sync(), TONN_CLOSED, "closed");
    CHECK_THROWS(first.device.stats(), TONN_CLOSED, "closed");
    y = {};
    CHECK_EQ(second.live_bytes(), 8);
}

CASE(lifetime, threads_may_pass_buffers_on_while_their_streams_end)
{
    const opened on;
    const auto make = [&on] {
        std::vector<buffer<int>> made;
        for (int i = 0; i < 20; i++)
            made.emplace_back(on.device.create_stream(), 1).fill(i);
        return made;
    };
    std::future<std::vector<buffer<int>>> results[] = {std::async(std::launch::async, make),
                                                       std::async(std::launch::async, make)};
    for (auto &result : results)
        CHECK_EQ(result.get().back().read()[0], 19);
    CHECK_EQ(on.live_bytes(), 0);
}

CASE(lifetime, a_stream_may_end_just_as_its_buffer_is_freed)
{
    const opened on;
    tonnage::stream own = on.device.create_stream();
    {
        const buffer<char> x{own, 1};
        before_next_free = [&own] { own = {}; };
    }
    CHECK(!before_next_free);
    CHECK_EQ(on.live_bytes(), 0);
}

CASE(pinned, transfers_do_not_block_and_outlive_their_memory)
{
    opened on;
    buffer<float> x{on.stream, 2};
    tonnage::pinned<float> in{on.stream, 3}, out{on.stream, 3};
    std::iota(in.begin(), in.end(), 1.0F);
    out[0] = 9;
    hold *held = hold_stream(on.stream.get());
    in.copy_to(x, 1);
    in = {};
    in = {on.stream, 3}; /* which must not reuse the memory yet */
    std::fill(in.begin(), in.end(), 0.0F);
    out.copy_from(x, 1);
    hold_release_soon(held);
    on.stream.sync();
    CHECK((floats(out.begin(), out.end()) == floats{9, 2, 3}));
    CHECK_THROWS(out.copy_from(x, 2), TONN_INVALID_ARGUMENT, "pass the end");
    CHECK_THROWS(x.write(out), TONN_INVALID_ARGUMENT, "pass the end");
    on.context.close();
    CHECK_THROWS(out.data(), TONN_CLOSED, "closed");
}

CASE(stream, waits_for_streams_and_events)
{
    const opened on;
    const tonnage::stream other = on.device.create_stream();
    const tonnage::stream lent = on.device.lend_stream(other.native());
    buffer<int> x{on.stream, 1};
    const tonnage::event start = on.stream.record();
    hold *held = hold_stream(on.stream.get());
    const tonnage::event end = on.stream.record();
    CHECK(!end.is_done());
    lent.wait(end);
    check_ordered_after(other.get(), held);
    CHECK(end.since(start).count() >= 0 && end.is_done());
    held = hold_stream(on.stream.get());
    x.set_stream(other);
    check_ordered_after(other.get(), held);
}

CASE(stream, host_function_may_own_anything_and_its_exception_is_reported)
{
    opened on;
    int seen = 0;
    on.stream.call([&seen, kept = buffer<int>(on.stream, 5), stream = on.stream] { seen = 7; });
    on.stream.record().sync();
    CHECK(seen == 7 && on.live_bytes() == 20);
    on.stream.sync();
    CHECK_EQ(on.live_bytes(), 0);
    const auto token = std::make_shared<int>();
    on.stream.call([token] { throw std::runtime_error("unseen"); });
    CHECK_THROWS(on.context.close(), TONN_DRIVER_ERROR, "threw an exception");
    CHECK_EQ(token.use_count(), 1);
}

CASE(submit, runs_the_lambda_of_its_backend_with_its_views)
{
    const opened on;
    buffer<float> x{on.stream, 4};
    x.fill(1);
    uint64_t bytes = 0;
    const auto measure = [&bytes, factor = 2U](const tonn_launch &launch) {
        bytes = factor * launch.views[0].bytes + launch.views[1].bytes;
    };
    const auto fail = [](const tonn_launch &) { return 5; };
    const char *backend = on.device.info().backend;
    tonnage::submit(on.stream, "measure", {writes(x.slice(1, 2)), reads(x.slice(3, 0))},
                    tonnage::on{"abacus", fail}, tonnage::on{backend, measure});
    on.stream.sync();
    CHECK_EQ(bytes, 16);
    CHECK_THROWS((tonnage::submit(on.stream, "bad", {reads(x)}, tonnage::on{backend, fail}),
                  on.stream.sync()),
                 TONN_DRIVER_ERROR, "returned 5");
}

CASE(submit, lambda_is_the_kernel_on_the_emulator)
{
    const tonnage::stream stream =
        tonnage::context{"environment=off;backend=emu"}.device(0).stream();
    buffer<float> x{stream, 1};
    x.fill(2);
    float factor = 3;
    const auto on_cpu = [factor](const tonn_launch &launch) {
        *static_cast<float *>(launch.views[0].pointer) *= factor;
    };
    tonnage::submit(stream, "scale", {writes(x)}, tonnage::on{"emu", on_cpu});
    CHECK(x.read()[0] == 6);
}

CASE(budget, limits_the_streams_that_are_attached)
{
    const opened on;
    const tonnage::budget cache{on.device, "cache", 100};
    cache.attach(on.stream);
    const buffer<char> x{on.stream, 60};
    CHECK_THROWS((buffer<char>{on.stream, 60}), TONN_OVER_BUDGET, "cache");
    tonnage::budget::detach(on.stream);
    const buffer<char> y{on.stream, 60};
    CHECK_EQ(tonnage::budget(on.device, "cache").info().live_bytes, 60);
    CHECK_THROWS(cache.remove(), TONN_INVALID_ARGUMENT, "cache");
    CHECK_THROWS(tonnage::budget(on.device, "absent"), TONN_INVALID_ARGUMENT, "absent");
}

CASE(arena, sleeps_and_wakes)
{
    const opened on;
    const tonnage::arena weights{on.device, "weights"};
    weights.attach(on.stream);
    buffer<float> x{on.stream, 2};
    tonnage::arena::detach(on.stream);
    x.write({1, 2});
    weights.pause();
    CHECK_EQ(weights.info().reserved_bytes, 0);
    CHECK_THROWS(x.read(), TONN_PAUSED, "weights");
    weights.resume();
    CHECK((x.read() == floats{1, 2}));
}

CASE(kernel, takes_typed_arguments_and_outlives_its_program)
{
    const opened on;
    const char *source =
        "kernel void scale(float a, global const float *x, global float *y) {\n"
        "    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
        "    y[i] = a * x[i] + BIAS;\n"
        "}\n";
    std::optional<tonnage::program> program{std::in_place, on.context, source, "-DBIAS=1"};
    const auto scale = program->kernel<float, const float *, float *>("scale");
    const auto wrong = program->kernel<double, const float *, float *>("scale");
    program.reset();
    buffer<float> x{on.stream, 4}, y{on.stream, 4};
    x.write({1, 2, 3, 4});
    scale(on.stream, {{2, 2}, {2, 1}}, 2, x, y);
    scale(on.stream, 1, 10, x.slice(3, 1), y.slice(1, 1));
    scale(on.stream, {{4, 0}}, 0, x, y);
    CHECK((y.read() == floats{3, 41, 7, 9}));
    CHECK_THROWS(wrong(on.stream, 4, 2, x, y), TONN_INVALID_ARGUMENT, "scale");
}

} // namespace
