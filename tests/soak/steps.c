/* The soak's steps, and how often each is taken. */
#include "steps.h"

#include <stdio.h>

#include "items.h"

static size_t any_stream(worker *self)
{
    return random_below(&self->random, STREAMS);
}

static tonn_device *any_device(worker *self)
{
    return tonn_device_at(self->context, random_below(&self->random, DEVICES));
}

static item *any_item(worker *self)
{
    return &self->held[random_below(&self->random, HELD_ITEMS)];
}

static size_t sibling_of(size_t stream)
{
    return (stream + DEVICES) % STREAMS;
}

/* Few are large, since emulation moves real pages for them; they keep the budget tight. */
static size_t any_size(worker *self)
{
    if (random_below(&self->random, 256) == 0)
        return 8 + random_below(&self->random, LARGEST_BYTES);
    return 7 + random_size(&self->random, 64 << 10);
}

static void drop_anywhere(worker *self, item *dropped)
{
    size_t stream = dropped->home;
    if (random_percent(&self->random, 25))
        stream = random_percent(&self->random, 60) ? sibling_of(stream) : any_stream(self);
    item_drop(self, dropped, stream);
}

static void sync_streams(worker *self)
{
    for (size_t i = 0; i < STREAMS; i++)
        CALL(self, syncs, tonn_stream_sync(self->streams[i]));
}

static item *replace_item(worker *self, const tonn_alloc_options *options)
{
    item *place = any_item(self);
    drop_anywhere(self, place);
    return item_make(self, place, any_stream(self), any_size(self), options) ? place : NULL;
}

/* Temporaries, freed in any order and never written. */
static void use_scratch(worker *self)
{
    item scratch[8];
    size_t stream = any_stream(self);
    size_t count = 1 + random_below(&self->random, 8);
    for (size_t i = 0; i < count; i++)
        item_make(self, &scratch[i], stream, random_size(&self->random, 64 << 10), NULL);
    for (; count; count--) {
        item *chosen = &scratch[random_below(&self->random, count)];
        item_drop(self, chosen, stream);
        *chosen = scratch[count - 1];
    }
}

static void make_filled(worker *self)
{
    item *made = replace_item(self, NULL);
    if (made)
        item_fill(self, made);
}

static void make_uploaded(worker *self)
{
    item *made = replace_item(self, NULL);
    if (made)
        item_upload(self, made);
}

static void make_budgeted(worker *self)
{
    tonn_alloc_options options = {.struct_size = sizeof options,
                                  .label = "budgeted",
                                  .alignment = (size_t)256 << random_below(&self->random, 6),
                                  .budget = self->budget};
    item *made = replace_item(self, &options);
    if (made)
        item_fill(self, made);
}

static void make_copy(worker *self)
{
    const item *source = any_item(self);
    item *place = any_item(self);
    if (place == source || !source->window_bytes)
        return;
    drop_anywhere(self, place);
    if (item_make(self, place, any_stream(self), source->window_bytes + any_size(self), NULL))
        item_copy(self, place, source);
}

/* Takes what another thread left, whose streams are on the same devices as ours. */
static void take_message(worker *self, item *place, item message, tonn_event *ready)
{
    *place = message;
    if (!ready)
        return;
    CALL(self, event_calls, tonn_stream_wait_event(self->streams[message.home], ready));
    CALL(self, event_calls, tonn_event_destroy(ready));
    self->totals.handovers++;
}

static void swap_with_mailbox(worker *self, item *place)
{
    tonn_event *ready = NULL;
    if (place->buffer.id)
        CALL(self, event_calls, tonn_event_record(self->streams[place->home], &ready));
    pthread_mutex_lock(&self->mailbox->lock);
    item message = self->mailbox->message;
    tonn_event *message_ready = self->mailbox->ready;
    self->mailbox->message = *place;
    self->mailbox->ready = ready;
    pthread_mutex_unlock(&self->mailbox->lock);
    take_message(self, place, message, message_ready);
}

static void hand_over(worker *self)
{
    swap_with_mailbox(self, any_item(self));
}

static void sync_one(worker *self)
{
    tonn_stream *stream = self->streams[any_stream(self)];
    if (random_percent(&self->random, 50)) {
        CALL(self, syncs, tonn_stream_sync(stream));
        return;
    }
    tonn_event *event;
    CALL(self, event_calls, tonn_event_record(stream, &event));
    CALL(self, syncs, tonn_event_sync(event));
    CALL(self, event_calls, tonn_event_destroy(event));
}

/* The old stream goes with its work still queued. */
static void renew_stream(worker *self)
{
    tonn_stream **place = &self->streams[any_stream(self)];
    tonn_stream *old = *place;
    CALL(self, stream_calls, tonn_stream_create(tonn_stream_device(old), place));
    CALL(self, waits, tonn_stream_wait(*place, old));
    CALL(self, stream_calls, tonn_stream_destroy(old));
    if (random_percent(&self->random, 25))
        CALL(self, budget_calls, tonn_stream_set_budget(*place, self->budget));
}

static void trim(worker *self)
{
    CALL(self, trims,
         tonn_device_trim(any_device(self), random_below(&self->random, BUDGET_BYTES)));
}

/* A budget with a name never used before, a reservation and a charge. */
static void pass_budget(worker *self)
{
    char name[64];
    snprintf(name, sizeof name, "%s/%llu", self->budget,
             (unsigned long long)self->totals.call_count);
    tonn_reservation part = {any_device(self), random_size(&self->random, 1 << 20)};
    CALL(self, budget_calls, tonn_budget_set(part.device, name, part.bytes));
    count_call(self, KIND_budget_calls);
    was_granted(self, tonn_budget_reserve(name, &part, 1));
    count_call(self, KIND_budget_calls);
    if (was_granted(self, tonn_budget_charge(part.device, name, part.bytes)))
        CALL(self, budget_calls, tonn_budget_refund(part.device, name, part.bytes));
    CALL(self, budget_calls, tonn_budget_remove(part.device, name));
}

static void look_up(worker *self)
{
    const item *chosen = any_item(self);
    if (!chosen->buffer.id)
        return;
    tonn_buffer_info info = {.struct_size = sizeof info};
    CALL(self, queries, tonn_buffer_describe(self->context, chosen->buffer, &info));
    tonn_buffer found;
    CALL(self, queries,
         tonn_buffer_find(self->context, (char *)info.pointer + chosen->bytes - 1, &found, NULL));
    CHECK_ORDER(found.id, ==, chosen->buffer.id);
    tonn_stats stats = {.struct_size = sizeof stats};
    CALL(self, queries, tonn_device_stats(info.device, &stats));
    CHECK_ORDER(stats.live_bytes, <=, stats.reserved_bytes);
}

static const struct {
    void (*take)(worker *self);
    size_t weight;
} steps[] = {{use_scratch, 3000},  {make_filled, 2400}, {make_copy, 1800}, {make_uploaded, 700},
             {make_budgeted, 700}, {look_up, 500},      {hand_over, 600},  {pass_budget, 120},
             {sync_one, 120},      {renew_stream, 40},  {trim, 20}};

enum {
    TOTAL_WEIGHT = 10000
};

void worker_start(worker *self, size_t index)
{
    snprintf(self->budget, sizeof self->budget, "soak/%zu", index);
    for (size_t i = 0; i < STREAMS; i++) {
        tonn_device *device = tonn_device_at(self->context, i % DEVICES);
        CALL(self, stream_calls, tonn_stream_create(device, &self->streams[i]));
        CALL(self, budget_calls, tonn_budget_set(device, self->budget, NAMED_BUDGET_BYTES));
    }
}

void *worker_run(void *argument)
{
    worker *self = argument;
    while (self->totals.call_count < self->goal) {
        stop_set_step(self->totals.call_count);
        size_t chosen = 0;
        for (size_t lot = random_below(&self->random, TOTAL_WEIGHT); lot >= steps[chosen].weight;)
            lot -= steps[chosen++].weight;
        steps[chosen].take(self);
    }
    sync_streams(self);
    return NULL;
}

void worker_clear(worker *self)
{
    for (size_t i = 0; i < HELD_ITEMS; i++)
        drop_anywhere(self, &self->held[i]);
    swap_with_mailbox(self, self->held);
    drop_anywhere(self, self->held);
    sync_streams(self);
}
