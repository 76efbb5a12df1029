/* Writing stamps into buffers, and comparing them in stream order, so that the host need not wait.
 */
#include "items.h"

#include <inttypes.h>

/* Lives in pinned memory, which is freed after the host function that reads it. */
typedef struct inspection {
    totals *totals;
    uint64_t stamp;
    size_t word_count;
    uint64_t words[];
} inspection;

bool was_granted(worker *self, tonn_status status)
{
    if (status == TONN_OVER_BUDGET) {
        self->totals.refusals++;
        return false;
    }
    CHECK_OK(status);
    return true;
}

bool item_make(worker *self, item *made, size_t home, size_t bytes,
               const tonn_alloc_options *options)
{
    *made = (item){.home = home, .bytes = bytes};
    tonn_stream *stream = self->streams[home];
    count_call(self, KIND_allocations);
    return was_granted(self, options ? tonn_alloc_with(stream, bytes, options, &made->buffer)
                                     : tonn_alloc(stream, bytes, &made->buffer));
}

static void place_window(worker *self, item *target, size_t bytes, uint64_t stamp)
{
    target->window_bytes = bytes;
    target->window_offset = random_below(&self->random, (target->bytes - bytes) / 8 + 1) * 8;
    target->stamp = stamp;
}

static void choose_window(worker *self, item *target)
{
    size_t bytes = target->bytes < WINDOW_BYTES ? target->bytes / 8 * 8 : WINDOW_BYTES;
    place_window(self, target, bytes, random_bits(&self->random));
}

void item_fill(worker *self, item *target)
{
    choose_window(self, target);
    tonn_stream *stream = self->streams[target->home];
    CALL(self, fills,
         tonn_fill(stream, target->buffer, target->window_offset, &target->stamp, 8,
                   target->window_bytes));
    if (self->corrupts_data)
        CHECK_OK(tonn_fill(stream, target->buffer, target->window_offset + target->window_bytes - 1,
                           "?", 1, 1));
}

static void *borrow_pinned(worker *self, tonn_stream *stream, size_t bytes)
{
    void *pinned;
    CALL(self, pinned_calls, tonn_host_alloc(tonn_stream_device(stream), bytes, &pinned));
    return pinned;
}

void item_upload(worker *self, item *target)
{
    choose_window(self, target);
    tonn_stream *stream = self->streams[target->home];
    uint64_t *words = borrow_pinned(self, stream, target->window_bytes);
    for (size_t i = 0; i < target->window_bytes / 8; i++)
        words[i] = target->stamp;
    CALL(self, writes,
         tonn_write_async(stream, target->buffer, target->window_offset, words,
                          target->window_bytes));
    CALL(self, pinned_calls, tonn_host_free_async(stream, words));
}

void item_copy(worker *self, item *target, const item *source)
{
    place_window(self, target, source->window_bytes, source->stamp);
    tonn_stream *stream = self->streams[target->home];
    if (target->home != source->home)
        CALL(self, waits, tonn_stream_wait(stream, self->streams[source->home]));
    count_call(self, target->home % DEVICES == source->home % DEVICES
                         ? KIND_copies_within_devices
                         : KIND_copies_between_devices);
    CHECK_OK(tonn_copy(stream, target->buffer, target->window_offset, source->buffer,
                       source->window_offset, source->window_bytes));
}

static void compare(void *argument)
{
    const inspection *found = argument;
    for (size_t i = 0; i < found->word_count; i++)
        CHECK(found->words[i] == found->stamp,
              "word %zu holds %016" PRIx64 " where %016" PRIx64 " was written", i, found->words[i],
              found->stamp);
    atomic_fetch_add_explicit(&found->totals->verified_bytes, found->word_count * 8,
                              memory_order_relaxed);
}

static void inspect(worker *self, const item *written)
{
    tonn_stream *stream = self->streams[written->home];
    inspection *order = borrow_pinned(self, stream, sizeof *order + written->window_bytes);
    *order = (inspection){&self->totals, written->stamp, written->window_bytes / 8};
    CALL(self, reads,
         tonn_read_async(stream, order->words, written->buffer, written->window_offset,
                         written->window_bytes));
    CALL(self, host_functions, tonn_stream_call(stream, compare, order));
    CALL(self, pinned_calls, tonn_host_free_async(stream, order));
}

/* The freeing stream has not waited for the reads still queued: the pool must. */
void item_drop(worker *self, item *dropped, size_t stream)
{
    if (!dropped->buffer.id)
        return;
    if (dropped->window_bytes)
        inspect(self, dropped);
    if (stream % DEVICES != dropped->home % DEVICES)
        count_call(self, KIND_frees_on_other_devices);
    else
        count_call(self, stream == dropped->home ? KIND_frees : KIND_frees_on_other_streams);
    CHECK_OK(tonn_free(self->streams[stream], dropped->buffer));
    *dropped = (item){0};
}
