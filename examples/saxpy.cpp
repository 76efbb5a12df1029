/* SAXPY in C++, with one kernel for every backend. */
#include <iostream>
#include <tonnage/tonnage.hpp>

static const char *source = R"(
kernel void saxpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
})";

int main()
try {
    tonnage::context context{"fallback=emu"};
    auto stream = context.device(0).stream();
    auto saxpy = tonnage::program{context, source}.kernel<float, const float *, float *>("saxpy");

    tonnage::buffer<float> x{stream, 4}, y{stream, 4};
    x.write({1, 2, 3, 4});
    y.fill(10);
    saxpy(stream, x.size(), 2, x, y);
    for (float value : y.read())
        std::cout << value << '\n';
} catch (const tonnage::error &failure) {
    std::cerr << "saxpy: " << failure.what() << '\n';
    return 1;
}
