/* Drives the constructor and the destructor of tonnage::buffer. */
#include <tonnage/tonnage.hpp>

#include "pool.h"
#include "support.h"

namespace
{

using bytes = tonnage::buffer<char>;

constexpr size_t most_slots = 1 << 22;

/* Buffers are constructed and destroyed in place, as in a container. The close frees the rest. */
struct cpp_state {
    explicit cpp_state(const char *options) : context{options}
    {
    }

    tonnage::context context;
    tonnage::stream stream = context.device(0).create_stream();
    bytes *slots = static_cast<bytes *>(zeroed(most_slots, sizeof(bytes)));
    const step *checked_end = nullptr; /* the steps before it have slots that fit */
};

void *open_cpp(uint64_t capacity_bytes)
{
    char options[POOL_OPTIONS_BYTES];
    pool_options(options, 1, capacity_bytes, POOL_DEFAULTS);
    return new cpp_state{options};
}

void close_cpp(void *state)
{
    const std::unique_ptr<cpp_state> self(static_cast<cpp_state *>(state));
    free(self->slots);
}

bool play(void *state, const step *first, const step *end, uint64_t *)
try {
    cpp_state &self = *static_cast<cpp_state *>(state);
    for (const step *next = std::max(first, self.checked_end, std::less<>()); next < end;
         self.checked_end = ++next)
        if (next->slot >= most_slots)
            die("the script has over %zu blocks", most_slots);
    bytes *slots = self.slots;
    for (const step *next = first; next != end; next++) {
        if (next->kind == STEP_FREE)
            slots[next->slot].~bytes();
        else
            new (&slots[next->slot]) bytes{self.stream, next->bytes};
    }
    return true;
} catch (const tonnage::error &failure) {
    die("%s", failure.what());
}

} // namespace

const allocator bench_in_cpp = {"tonnage-cpp", open_cpp, close_cpp, play, nullptr};
