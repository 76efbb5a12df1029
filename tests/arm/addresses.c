/* In a small address space, as with Arm's 39 bits or `ulimit -v`, each pool leaves enough addresses
 * for the other pools and for the program. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "support/fixture.h"

/* qemu ignores the limit, so ci/arm gives it the same figure. */
#define SPACE_BYTES (64 * GIB)

CASE(addresses, every_device_can_be_filled_and_the_program_can_still_map_a_file)
{
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){SPACE_BYTES, SPACE_BYTES}) == 0);
    fixture f = open_fixture("backend=emu; emu.devices=8x2GiB");
    for (size_t i = 0; i < tonn_device_count(f.context); i++) {
        tonn_stream *stream = new_stream(tonn_device_at(f.context, i));
        for (size_t bytes = 0; bytes < 2 * GIB; bytes += 256 * MIB)
            new_buffer(stream, 256 * MIB);
    }
    void *weights = mmap(NULL, 16 * GIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(weights != MAP_FAILED);
    munmap(weights, 16 * GIB);
}

CASE(addresses, small_buffers_can_fill_a_device_whose_range_is_short)
{
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){SPACE_BYTES, SPACE_BYTES}) == 0);
    fixture f = open_fixture("backend=emu; emu.devices=2GiB");
    for (size_t bytes = 0; bytes < 2000 * MIB; bytes += 640 * KIB)
        new_buffer(f.stream, 640 * KIB);
}
