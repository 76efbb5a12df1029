/* A resize waits for the buffer's last write, but never for its reads. So only the library protects
 * the reads that are still queued on bytes that go, or that move. */
#include "stress/arenas/growing.h"

#include "stress/data.h"
#include "stress/items.h"
#include "stress/stop.h"

static item *find_growing(walker *self)
{
    size_t start = random_below(&self->random, self->item_count);
    for (size_t i = 0; i < self->item_count; i++) {
        item *each = self->items[(start + i) % self->item_count];
        if (each->info.max_bytes && !each->free_only)
            return each;
    }
    return NULL;
}

static size_t random_new_size(walker *self, const item *target)
{
    size_t bytes = target->info.bytes, most = target->info.max_bytes;
    size_t choice = random_below(&self->random, 100);
    if (choice < 35)
        return 1 + random_below(&self->random, most);
    if (choice < 70 && bytes < most)
        return bytes + random_size(&self->random, most - bytes);
    return random_size(&self->random, bytes);
}

static void resize(walker *self, item *target, size_t bytes)
{
    model *home = target->home;
    size_t old_bytes = target->info.bytes;
    bool is_in_place = home->info.capabilities & TONN_CAN_KEEP_ADDRESSES;
    tonn_stream *stream = random_stream(self, home);
    order_read(&target->order, stream);
    model_remove(home, &target->info);
    tonn_status status = tonn_buffer_resize(stream, target->buffer, bytes);
    bool grows = bytes > old_bytes, is_refused = grows && is_allowed_refusal(self, home, status);
    if (!is_refused) {
        CHECK_OK(status);
        target->info.bytes = bytes;
        self->totals.resizes++;
    }
    items_place_again(self, target, grows && !is_refused && !is_in_place);
    if (is_refused && is_alone(self))
        model_check_refused_growth(home, old_bytes, bytes);
    contents_truncate(&target->contents, target->info.bytes);
    if (grows && !is_refused) {
        data_fill_from(self, target, stream, old_bytes);
        order_write(&target->order, stream);
    }
}

void growing_step(walker *self)
{
    item *target = find_growing(self);
    for (unsigned percent = 100; target && random_percent(&self->random, percent); percent = 40) {
        if (random_percent(&self->random, 60)) {
            tonn_stream *reader = data_stream(self, target);
            if (random_percent(&self->random, 30))
                data_stall(self, reader);
            data_verify_later(self, target, reader);
        }
        resize(self, target, random_new_size(self, target));
    }
}
