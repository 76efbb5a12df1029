/* Times a copy between emulation and OpenCL, beside its two halves and a plain read and write. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tonnage/tonnage.h>

#include "measure.h"
#include "support.h"

#define COPY_BYTES ((size_t)256 << 20)

typedef struct side {
    tonn_stream *stream;
    tonn_buffer buffer;
    void *pinned;
} side;

typedef enum way {
    COPY,
    READ_LEG,
    WRITE_LEG,
    PAGEABLE,
    WAY_COUNT
} way;

static side open_side(tonn_context *context, const char *selector)
{
    tonn_device *device;
    side made;
    must(tonn_device_find(context, selector, &device));
    must(tonn_stream_create(device, &made.stream));
    must(tonn_alloc(made.stream, COPY_BYTES, &made.buffer));
    must(tonn_host_alloc(device, COPY_BYTES, &made.pinned));
    return made;
}

static double time_way(way how, const side *to, const side *from, void *pageable)
{
    double start_ns = now_ns();
    if (how == COPY)
        must(tonn_copy(to->stream, to->buffer, 0, from->buffer, 0, COPY_BYTES));
    if (how == READ_LEG || how == PAGEABLE)
        must(tonn_read(from->stream, how == PAGEABLE ? pageable : from->pinned, from->buffer, 0,
                       COPY_BYTES));
    if (how == WRITE_LEG || how == PAGEABLE)
        must(tonn_write(to->stream, to->buffer, 0, how == PAGEABLE ? pageable : to->pinned,
                        COPY_BYTES));
    must(tonn_stream_sync(to->stream));
    return now_ns() - start_ns;
}

static void check_copy(const side *to, const side *from, uint64_t *words)
{
    for (size_t i = 0; i < COPY_BYTES / sizeof *words; i++)
        words[i] = i * 0x9E3779B97F4A7C15U;
    must(tonn_write(from->stream, from->buffer, 0, words, COPY_BYTES));
    must(tonn_fill(to->stream, to->buffer, 0, "", 1, COPY_BYTES));
    time_way(COPY, to, from, NULL);
    must(tonn_read(to->stream, to->pinned, to->buffer, 0, COPY_BYTES));
    if (memcmp(words, to->pinned, COPY_BYTES) != 0)
        die("the copy delivered wrong bytes");
}

void measure_copies(size_t repeats)
{
    static const char *const names[] = {"emu to OpenCL", "OpenCL to emu"};
    tonn_context *context;
    must(tonn_open("environment=off;backend=emu,opencl;emu.check=off", &context));
    side sides[] = {open_side(context, "emu:0"), open_side(context, "opencl:0")};
    void *pageable = zeroed(1, COPY_BYTES);
    for (size_t from = 0; from < 2; from++) {
        check_copy(&sides[!from], &sides[from], pageable);
        double best[WAY_COUNT] = {0};
        for (size_t repeat = 0; repeat <= repeats; repeat++) {
            for (way how = 0; how < WAY_COUNT; how++) {
                double rate =
                    (double)COPY_BYTES / time_way(how, &sides[!from], &sides[from], pageable);
                best[how] = rate > best[how] ? rate : best[how];
            }
        }
        printf("%s\t%.3f\t%.3f\t%.3f\t%.3f\n", names[from], best[COPY], best[READ_LEG],
               best[WRITE_LEG], best[PAGEABLE]);
    }
    free(pageable);
    must(tonn_close(context));
}
