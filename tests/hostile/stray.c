/* A program built with AddressSanitizer, as a user's is. Its argument names what it touches. */
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <tonnage/tonnage.h>

#define MIB ((size_t)1 << 20)
#define MUST(call) must((call) == TONN_OK, #call)
#define EXPECT(condition) must(condition, #condition)

static tonn_context *context;
static tonn_stream *stream;

static void must(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "failed: %s; %s\n", what, tonn_last_error());
    _Exit(3);
}

static char *pointer_of(tonn_buffer buffer)
{
    tonn_buffer_info info = {.struct_size = sizeof info};
    MUST(tonn_buffer_describe(context, buffer, &info));
    return info.pointer;
}

static tonn_buffer ready_buffer(size_t bytes)
{
    tonn_buffer buffer;
    MUST(tonn_alloc(stream, bytes, &buffer));
    MUST(tonn_stream_sync(stream));
    return buffer;
}

static int peek(const char *at)
{
    return *(const volatile char *)at;
}

static int read_at(const tonn_launch *launch)
{
    (void)peek((char *)launch->views[0].pointer + *(const size_t *)launch->arguments);
    return 0;
}

static void read_in_a_kernel(tonn_buffer buffer, size_t offset)
{
    MUST(tonn_submit(
        stream, &(tonn_work){sizeof(tonn_work), "reader", &(tonn_kernel){"emu", read_at}, 1,
                             &(tonn_use){buffer, TONN_READS, 0, 0}, 1, &offset, sizeof offset}));
    MUST(tonn_stream_sync(stream));
}

static void touch_freed(void)
{
    tonn_buffer buffer = ready_buffer(1000);
    char *stale = pointer_of(buffer);
    MUST(tonn_free(stream, buffer));
    MUST(tonn_stream_sync(stream));
    (void)peek(stale + 999);
}

static void touch_slack(void)
{
    (void)peek(pointer_of(ready_buffer(1001)) + 1001);
}

static void touch_unused(void)
{
    (void)peek(pointer_of(ready_buffer(256)) + MIB / 2);
}

static void touch_neighbour(void)
{
    tonn_buffer buffer = ready_buffer(256);
    EXPECT(pointer_of(ready_buffer(256)) == pointer_of(buffer) + 256);
    read_in_a_kernel(buffer, 256);
}

static void touch_only_its_own(void)
{
    const tonn_alloc_options managed = {.struct_size = sizeof managed, .kind = TONN_MEMORY_MANAGED};
    tonn_buffer shared, abroad;
    MUST(tonn_alloc_with(stream, 1001, &managed, &shared));
    memset(pointer_of(shared), 1, 1001);
    EXPECT(__asan_address_is_poisoned(pointer_of(shared) + 1001));

    tonn_buffer buffer = ready_buffer(1001), neighbour = ready_buffer(3 * MIB);
    char *starts[] = {pointer_of(buffer), pointer_of(neighbour)};
    read_in_a_kernel(buffer, 1000);
    read_in_a_kernel(neighbour, 0);
    EXPECT(!__asan_region_is_poisoned(starts[0], 1001) &&
           __asan_address_is_poisoned(starts[0] + 1001));
    EXPECT(!__asan_region_is_poisoned(starts[1], 3 * MIB));

    /* The first copy verifies the link, using internal blocks that are not buffers. */
    tonn_stream *other;
    MUST(tonn_device_stream(tonn_device_at(context, 1), &other));
    MUST(tonn_alloc(other, 1001, &abroad));
    MUST(tonn_copy(other, abroad, 0, buffer, 0, 1001));
    MUST(tonn_stream_sync(other));

    MUST(tonn_free(stream, neighbour));
    MUST(tonn_free(stream, buffer));
    MUST(tonn_free(stream, shared));
    MUST(tonn_device_trim(tonn_device_at(context, 0), 0));
    for (size_t i = 0; i < 2; i++)
        EXPECT(!__asan_region_is_poisoned(starts[i], 1001));
}

static void fill_a_huge_device(void)
{
    tonn_buffer buffer = ready_buffer(80 * 1024 * MIB);
    char *start = pointer_of(buffer);
    (void)peek(start + 40 * 1024 * MIB);
    MUST(tonn_free(stream, buffer));
    MUST(tonn_stream_sync(stream));
    EXPECT(__asan_address_is_poisoned(start + 80 * 1024 * MIB - 1));
    MUST(tonn_device_trim(tonn_device_at(context, 0), 0));
    struct rusage usage;
    EXPECT(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss < 200 * 1024);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } actions[] = {{"freed", touch_freed},      {"slack", touch_slack},
                   {"unused", touch_unused},    {"neighbour", touch_neighbour},
                   {"own", touch_only_its_own}, {"huge", fill_a_huge_device}};
    MUST(tonn_open("backend=emu;emu.devices=2x80GiB", &context));
    MUST(tonn_device_stream(tonn_device_at(context, 0), &stream));
    for (size_t i = 0; argc == 2 && i < sizeof actions / sizeof actions[0]; i++) {
        if (strcmp(argv[1], actions[i].name) != 0)
            continue;
        actions[i].run();
        MUST(tonn_close(context));
        return 0;
    }
    return 2;
}
