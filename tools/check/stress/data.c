/* Moves patterns through buffers, and records each move in the item's expected contents. */
#include "data.h"

#include <stdlib.h>
#include <time.h>

#include "stop.h"

enum {
    WRITE_LIMIT_BYTES = 32 << 10,
    COPY_LIMIT_BYTES = 1 << 20,
    FILL_LIMIT_BYTES = 8 << 20,
    WINDOW_COUNT = 4,
    WINDOW_LIMIT_BYTES = SLOT_BYTES / WINDOW_COUNT
};

typedef struct span {
    size_t offset;
    size_t bytes;
} span;

/* Sampled ranges of one buffer, and its expected contents when their reads were queued. */
typedef struct sample {
    world *world;
    size_t step;
    contents expected;
    span windows[WINDOW_COUNT];
    const unsigned char *seen[WINDOW_COUNT];
    read_slot *pinned; /* or NULL */
    unsigned char copies[WINDOW_COUNT][WINDOW_LIMIT_BYTES];
} sample;

static span random_span(walker *self, size_t within, size_t most)
{
    size_t bytes = random_size(&self->random, within < most ? within : most);
    return (span){random_below(&self->random, within - bytes + 1), bytes};
}

tonn_stream *data_stream(walker *self, const item *target)
{
    tonn_stream *last = target->order.writer.stream;
    tonn_stream *any = random_stream(self, target->home);
    bool stay = random_percent(&self->random, 70);
    return stay && tonn_stream_device(last) == target->home->device ? last : any;
}

static void sleep_for(void *pause)
{
    nanosleep(pause, NULL);
}

tonn_status data_try_stall(walker *self, tonn_stream *stream)
{
    static struct timespec pauses[] = {{0, 100000}, {0, 300000}, {0, 1000000}, {0, 3000000}};
    size_t choice = random_below(&self->random, sizeof pauses / sizeof pauses[0]);
    return tonn_stream_call(stream, sleep_for, &pauses[choice]);
}

void data_stall(walker *self, tonn_stream *stream)
{
    CHECK_OK(data_try_stall(self, stream));
}

static tonn_status fill_span(walker *self, item *target, tonn_stream *stream, span part,
                             size_t width)
{
    uint64_t word = random_bits(&self->random) | 1;
    for (size_t bits = width * 8; bits < 64; bits *= 2)
        word = (word & ((UINT64_C(1) << bits) - 1)) * ((UINT64_C(1) << bits) + 1);
    write_record record = {part.offset, part.offset + part.bytes, part.offset, word, 0, false};
    unsigned char pattern[16];
    write_render(&record, pattern, width);
    tonn_status status = tonn_fill(stream, target->buffer, part.offset, pattern, width, part.bytes);
    if (status == TONN_OK && part.bytes)
        contents_add(&target->contents, record);
    return status;
}

tonn_status data_try_fill(walker *self, item *target, tonn_stream *stream)
{
    size_t width = (size_t)1 << random_below(&self->random, 5);
    span part = random_span(self, target->info.bytes, COPY_LIMIT_BYTES);
    width = part.bytes < width ? 1 : width;
    return fill_span(self, target, stream,
                     (span){part.offset / width * width, part.bytes / width * width}, width);
}

void data_fill(walker *self, item *target, tonn_stream *stream, bool whole)
{
    size_t bytes = target->info.bytes;
    order_write(&target->order, stream);
    if (!whole) {
        CHECK_OK(data_try_fill(self, target, stream));
        return;
    }
    size_t body = bytes > FILL_LIMIT_BYTES ? WRITE_LIMIT_BYTES : bytes / 16 * 16;
    size_t tail = bytes > FILL_LIMIT_BYTES ? WRITE_LIMIT_BYTES : bytes - body;
    CHECK_OK(fill_span(self, target, stream, (span){0, body}, 16));
    if (tail)
        CHECK_OK(fill_span(self, target, stream, (span){bytes - tail, tail}, 1));
}

void data_fill_from(walker *self, item *target, tonn_stream *stream, size_t offset)
{
    CHECK_OK(fill_span(self, target, stream, (span){offset, target->info.bytes - offset}, 1));
}

static write_record random_write(walker *self, span part)
{
    return (write_record){part.offset,         part.offset + part.bytes,
                          part.offset,         random_bits(&self->random) | 1,
                          0x0123456789ABCDEFU, false};
}

void data_write_from_host(walker *self, item *target)
{
    size_t whole = target->info.bytes;
    size_t bytes = whole < WINDOW_LIMIT_BYTES ? whole : WINDOW_LIMIT_BYTES;
    const span ends[] = {{0, bytes}, {whole - bytes, bytes}};
    for (size_t i = 0; i < sizeof ends / sizeof ends[0]; i++) {
        write_record record = random_write(self, ends[i]);
        write_render(&record, (unsigned char *)target->info.pointer + record.begin, bytes);
        contents_add(&target->contents, record);
    }
}

void data_write(walker *self, item *target, tonn_stream *stream)
{
    span part = random_span(self, target->info.bytes, WRITE_LIMIT_BYTES);
    write_record record = random_write(self, part);
    order_write(&target->order, stream);
    contents_add(&target->contents, record);

    if (random_percent(&self->random, 50)) {
        /* Freed at once: the next owner must not get it before the transfer has run. */
        tonn_device *owner = random_device(self)->device;
        void *pinned;
        CHECK_OK(tonn_host_alloc(owner, part.bytes, &pinned));
        write_render(&record, pinned, part.bytes);
        CHECK_OK(tonn_write_async(stream, target->buffer, part.offset, pinned, part.bytes));
        CHECK_OK(tonn_host_free_async(stream, pinned));
        return;
    }
    unsigned char *source = checked_alloc(part.bytes);
    write_render(&record, source, part.bytes);
    if (random_percent(&self->random, 80)) {
        CHECK_OK(tonn_write_async(stream, target->buffer, part.offset, source, part.bytes));
        CHECK_OK(tonn_stream_call(stream, free, source));
    } else {
        CHECK_OK(tonn_write(stream, target->buffer, part.offset, source, part.bytes));
        free(source);
    }
}

tonn_status data_try_copy(walker *self, item *dst, const item *src, tonn_stream *stream)
{
    size_t smaller = dst->info.bytes < src->info.bytes ? dst->info.bytes : src->info.bytes;
    size_t bytes = random_span(self, smaller, COPY_LIMIT_BYTES).bytes;
    size_t dst_offset = random_below(&self->random, dst->info.bytes - bytes + 1);
    size_t src_offset = random_below(&self->random, src->info.bytes - bytes + 1);
    tonn_status status = tonn_copy(stream, dst->buffer, dst_offset, src->buffer, src_offset, bytes);
    if (status == TONN_OK)
        contents_copy(&dst->contents, dst_offset, &src->contents, src_offset, bytes);
    return status;
}

void data_copy(walker *self, item *dst, item *src)
{
    tonn_stream *stream = data_stream(self, random_percent(&self->random, 50) ? dst : src);
    order_read(&src->order, stream);
    order_write(&dst->order, stream);
    CHECK_OK(data_try_copy(self, dst, src, stream));
}

static span latest_window(walker *self, const item *target)
{
    if (!target->contents.count)
        return random_span(self, target->info.bytes, WINDOW_LIMIT_BYTES);
    write_record latest = target->contents.writes[target->contents.count - 1];
    span window = random_span(self, latest.end - latest.begin, WINDOW_LIMIT_BYTES);
    window.offset += latest.begin;
    return window;
}

/* Samples both ends, where a neighbour would overwrite it, its latest write and a random range. */
static sample *plan_sample(walker *self, item *target, tonn_stream *stream)
{
    sample *taken = checked_alloc(sizeof *taken);
    taken->world = self->world;
    taken->step = self->step;
    taken->expected = target->contents;
    for (size_t i = 0; i < WINDOW_COUNT; i++) {
        taken->windows[i] = random_span(self, target->info.bytes, WINDOW_LIMIT_BYTES);
        taken->seen[i] = taken->copies[i];
    }
    taken->windows[0].offset = 0;
    taken->windows[1].offset = target->info.bytes - taken->windows[1].bytes;
    taken->windows[2] = latest_window(self, target);
    atomic_fetch_add_explicit(&self->world->queued_checks, 1, memory_order_relaxed);
    order_read(&target->order, stream);
    return taken;
}

static void verify_window(const contents *expected, span window, const unsigned char *seen,
                          size_t step)
{
    size_t wrong = contents_compare(expected, window.offset, seen, window.bytes);
    CHECK(wrong == window.bytes, "the read queued at step %zu saw a wrong byte at offset %zu", step,
          window.offset + wrong);
}

static void verify_sample(void *argument)
{
    sample *taken = argument;
    for (size_t i = 0; i < WINDOW_COUNT; i++)
        verify_window(&taken->expected, taken->windows[i], taken->seen[i], taken->step);
    atomic_fetch_add_explicit(&taken->world->finished_checks, 1, memory_order_relaxed);
    if (taken->pinned)
        atomic_store(&taken->pinned->is_taken, false);
    free(taken);
}

void data_verify_later(walker *self, item *target, tonn_stream *stream)
{
    sample *taken = plan_sample(self, target, stream);
    taken->pinned = read_slots_take(&self->read_slots[target->home->info.index]);
    for (size_t i = 0; i < WINDOW_COUNT; i++) {
        unsigned char *copy =
            taken->pinned ? taken->pinned->bytes + i * WINDOW_LIMIT_BYTES : taken->copies[i];
        taken->seen[i] = copy;
        CHECK_OK(tonn_read_async(stream, copy, target->buffer, taken->windows[i].offset,
                                 taken->windows[i].bytes));
    }
    CHECK_OK(tonn_stream_call(stream, verify_sample, taken));
}

void data_verify_now(walker *self, item *target, tonn_stream *stream)
{
    sample *taken = plan_sample(self, target, stream);
    for (size_t i = 0; i < WINDOW_COUNT; i++)
        CHECK_OK(tonn_read(stream, taken->copies[i], target->buffer, taken->windows[i].offset,
                           taken->windows[i].bytes));
    verify_sample(taken);
}

void data_verify_natively(walker *self, item *target, tonn_stream *stream)
{
    if (target->info.kind != TONN_MEMORY_MANAGED &&
        (target->home->info.type != TONN_DEVICE_EMULATED || !target->info.pointer))
        return;
    sample *taken = plan_sample(self, target, stream);
    for (size_t i = 0; i < WINDOW_COUNT; i++)
        taken->seen[i] = (const unsigned char *)target->info.pointer + taken->windows[i].offset;
    CHECK_OK(tonn_stream_call(stream, verify_sample, taken));
    CHECK_OK(tonn_buffer_use(stream, target->buffer));
}

tonn_status data_try_verify(walker *self, const item *target, tonn_stream *stream)
{
    unsigned char seen[WINDOW_LIMIT_BYTES];
    span window = latest_window(self, target);
    tonn_status status = tonn_read(stream, seen, target->buffer, window.offset, window.bytes);
    if (status == TONN_OK)
        verify_window(&target->contents, window, seen, self->step);
    return status;
}
