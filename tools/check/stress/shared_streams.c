/* Uses a shared stream, and keeps the model correct whichever call first finds it destroyed. */
#include "shared_streams.h"

#include "data.h"
#include "items.h"
#include "stop.h"

/* One thread's series of calls on a shared stream. */
typedef struct visit {
    walker *self;
    model *device;
    tonn_stream *stream;
    bool is_gone; /* this thread destroyed it, or a call has reported it stale */
} visit;

static _Atomic(tonn_stream *) *place_of(world *shared, const model *device)
{
    return &shared->shared_streams[device->info.index];
}

tonn_stream *stream_create(world *shared, const model *device)
{
    tonn_stream *stream;
    pthread_rwlock_wrlock(&shared->handle_lock);
    CHECK_OK(tonn_stream_create(device->device, &stream));
    pthread_rwlock_unlock(&shared->handle_lock);
    return stream;
}

void shared_stream_destroy(world *shared, const model *device)
{
    CHECK_OK(tonn_stream_destroy(atomic_exchange(place_of(shared, device), NULL)));
}

static void create_if_missing(world *shared, const model *device)
{
    if (atomic_load(place_of(shared, device)))
        return;
    tonn_stream *made = stream_create(shared, device), *none = NULL;
    if (!atomic_compare_exchange_strong(place_of(shared, device), &none, made))
        CHECK_OK(tonn_stream_destroy(made));
}

/* Destroys the stream between calls at random, since races with other threads are rare. */
static void maybe_destroy(visit *use)
{
    tonn_stream *expected = use->stream;
    if (random_percent(&use->self->random, 4) &&
        atomic_compare_exchange_strong(place_of(use->self->world, use->device), &expected, NULL)) {
        CHECK_OK(tonn_stream_destroy(use->stream));
        use->is_gone = true;
    }
}

static bool completed(visit *use, tonn_status status)
{
    if (status != TONN_STALE_HANDLE) {
        CHECK_OK(status);
        CHECK(!use->is_gone, "a call on a destroyed stream succeeded");
        maybe_destroy(use);
        return true;
    }
    CHECK(atomic_load(place_of(use->self->world, use->device)) != use->stream,
          "a stream that nobody destroyed is stale: %s", tonn_last_error());
    use->self->totals.stale_calls++;
    use->self->totals.raced_calls += !use->is_gone;
    use->is_gone = true;
    return false;
}

/* Returns whether any call that touches the buffer completed. */
static bool work_on(visit *use, item *target)
{
    walker *self = use->self;
    bool has_touched = false;
    for (size_t left = 1 + random_below(&self->random, 5); left; left--) {
        size_t choice = random_below(&self->random, 100);
        if (choice < 25)
            completed(use, data_try_stall(self, use->stream));
        else if (choice < 60)
            has_touched |= completed(use, data_try_fill(self, target, use->stream));
        else if (choice < 80)
            completed(use, data_try_verify(self, target, use->stream));
        else if (choice < 90)
            has_touched |= completed(use, tonn_buffer_use(use->stream, target->buffer));
        else
            completed(use, tonn_stream_sync(use->stream));
    }
    return has_touched;
}

/* Orders the stream after all work on the item. */
static bool acquire(visit *use, item *target)
{
    tonn_stream *own = data_stream(use->self, target);
    order_write(&target->order, own);
    demand_extend(target->demand, own);
    return completed(use, tonn_stream_wait(use->stream, own));
}

/* Orders later work on the item after the stream. If it is gone and never touched the buffer, later
 * reads show that its stale calls did nothing. */
static void release(visit *use, item *target, bool has_touched)
{
    demand_extend(target->demand, use->stream);
    dependency next = {0};
    if (random_percent(&use->self->random, 50))
        next.stream = random_stream(use->self, target->home);
    if (completed(use, next.stream ? tonn_stream_wait(next.stream, use->stream)
                                   : tonn_event_record(use->stream, &next.event))) {
        order_clear(&target->order);
        target->order.writer = next;
    } else if (has_touched) {
        items_make_free_only(target);
    }
}

static void release_or_free(visit *use, size_t index, bool has_touched)
{
    if (random_percent(&use->self->random, 40))
        completed(use, items_try_free(use->self, index, use->stream));
    else
        release(use, use->self->items[index], has_touched);
}

static void use_new_buffer(visit *use)
{
    item *made;
    tonn_status status = items_try_allocate(use->self, use->device, use->stream, &made);
    /* A request may be declined before its stream is looked at. */
    if ((status == TONN_OK && !made) || !completed(use, status))
        return;
    order_clear(&made->order);
    work_on(use, made);
    release_or_free(use, use->self->item_count - 1, true);
}

/* The source may be on another device, for which the library gives the stream a proxy there. */
static bool copy_into(visit *use, item *target)
{
    walker *self = use->self;
    item *source = self->items[random_below(&self->random, self->item_count)];
    if (source == target || source->free_only || !acquire(use, source))
        return false;
    bool has_copied = completed(use, data_try_copy(self, target, source, use->stream));
    release(use, source, has_copied);
    return has_copied;
}

static void use_old_buffer(visit *use, size_t index)
{
    item *target = use->self->items[index];
    if (!acquire(use, target))
        return;
    bool has_touched = random_percent(&use->self->random, 50) && copy_into(use, target);
    has_touched |= work_on(use, target);
    release_or_free(use, index, has_touched);
}

void shared_stream_use(walker *self)
{
    world *shared = self->world;
    size_t index = random_below(&self->random, self->item_count);
    bool is_old =
        random_percent(&self->random, 50) && self->item_count && !self->items[index]->free_only;
    visit use = {.self = self, .device = is_old ? self->items[index]->home : random_device(self)};
    create_if_missing(shared, use.device);
    pthread_rwlock_rdlock(&shared->handle_lock);
    if ((use.stream = atomic_load(place_of(shared, use.device)))) {
        maybe_destroy(&use);
        if (is_old)
            use_old_buffer(&use, index);
        else if (has_room_for_item(self))
            use_new_buffer(&use);
    }
    pthread_rwlock_unlock(&shared->handle_lock);
}
