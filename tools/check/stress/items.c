/* The life of a buffer, from a random request to its free on a random stream. */
#include "items.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "data.h"
#include "stop.h"
#include "support/handles.h"

typedef struct label_text {
    char text[32];
} label_text;

static label_text format_label(uint32_t number)
{
    label_text label;
    snprintf(label.text, sizeof label.text, "layer %u", number);
    return label;
}

static size_t random_request(walker *self)
{
    rng *random = &self->random;
    size_t largest = self->world->plan.largest_bytes;
    size_t kind = random_below(random, 100);
    if (kind < 55)
        return random_size(random, largest);
    if (kind < 70)
        return 1 + random_below(random, largest);
    if (kind < 85) /* a few sizes that recur, as a model's tensors do */
        return largest >> random_below(random, 8);
    /* On and beside a power of two, where size classes and pages meet. */
    size_t power = 256;
    for (size_t limit = random_size(random, largest); power * 2 < limit;)
        power *= 2;
    return power - 1 + random_below(random, 3);
}

static tonn_alloc_options random_options(walker *self, const model *home)
{
    tonn_alloc_options options = {.struct_size = sizeof options};
    if (random_percent(&self->random, 10))
        options.alignment = (size_t)1 << random_below(&self->random, 23);
    options.dedicated = random_percent(&self->random, 5);
    if (random_percent(&self->random, 3) && (home->info.capabilities & TONN_CAN_MANAGE))
        options = (tonn_alloc_options){.struct_size = sizeof options, .kind = TONN_MEMORY_MANAGED};
    if (self->world->plan.has_arenas && random_percent(&self->random, 12))
        options =
            (tonn_alloc_options){.struct_size = sizeof options,
                                 .dedicated = options.dedicated,
                                 .max_bytes = 2 * self->world->plan.largest_bytes,
                                 .may_move = !(home->info.capabilities & TONN_CAN_KEEP_ADDRESSES)};
    return options;
}

static stress_calls calls_so_far(const walker *self)
{
    const driver_counters *counters = self->world->plan.counters;
    return counters ? counters->thread_calls() : (stress_calls){0};
}

static tonn_status allocate_and_count(walker *self, tonn_stream *stream, size_t bytes,
                                      const tonn_alloc_options *options, tonn_buffer *out)
{
    stress_calls before = calls_so_far(self);
    tonn_status status = options->alignment || options->dedicated || options->kind ||
                                 options->label || options->max_bytes || options->arena
                             ? tonn_alloc_with(stream, bytes, options, out)
                             : tonn_alloc(stream, bytes, out);
    if (status == TONN_OK) {
        stress_calls after = calls_so_far(self);
        self->totals.allocations++;
        self->totals.slow_paths.unmaps += after.unmaps != before.unmaps;
        self->totals.slow_paths.releases += after.releases != before.releases;
        self->totals.slow_paths.waits += after.waits != before.waits;
    }
    return status;
}

static bool is_dedicated(const tonn_alloc_options *options)
{
    return options->dedicated || options->kind == TONN_MEMORY_MANAGED;
}

static void check_placement(const stress_plan *plan, const item *made, size_t bytes,
                            const tonn_alloc_options *options)
{
    const tonn_buffer_info *info = &made->info;
    const tonn_device_info *device = &made->home->info;
    uint64_t address = info->pointer ? (uintptr_t)info->pointer : info->offset;
    CHECK(info->device == made->home->device, "the buffer is on another device");
    CHECK_ORDER(info->bytes, ==, bytes);
    CHECK_ORDER(info->max_bytes, ==, options->max_bytes);
    CHECK_ORDER(info->kind, ==, options->kind);
    CHECK_ORDER(info->dedicated != 0, ==, is_dedicated(options));
    CHECK_ORDER(info->pointer != NULL, ==, (device->capabilities & TONN_CAN_POINT) != 0);
    CHECK_ORDER(address % device->alignment_bytes, ==, 0);
    if (options->alignment)
        CHECK_ORDER(address % options->alignment, ==, 0);
    if (is_dedicated(options))
        CHECK_ORDER(info->offset, ==, 0);
    if (memory_is_a_pointer(device) && !plan->has_handles)
        CHECK_ORDER((uintptr_t)info->memory + info->offset, ==, address);
}

static own_arena *arena_of(const walker *self, const model *home, const tonn_stream *stream)
{
    for (size_t slot = 0; slot < STREAMS_PER_DEVICE; slot++)
        if (self->streams[home->info.index][slot] == stream)
            return self->stream_arenas[home->info.index][slot];
    return NULL;
}

/* Now and then, one of the walker's arenas on that device. */
static own_arena *name_arena(walker *self, const model *home)
{
    if (!self->world->plan.has_arenas || !random_percent(&self->random, 25))
        return NULL;
    own_arena *arena = &self->arenas[random_below(&self->random, ARENAS_PER_WALKER)];
    return arena->handle && arena->home == home ? arena : NULL;
}

static bool is_barred_by(const own_arena *arena, tonn_status status,
                         const tonn_alloc_options *options)
{
    bool would_misalign =
        !arena->keeps_addresses && options->alignment > arena->home->info.alignment_bytes;
    return (status == TONN_PAUSED && arena->state != TONN_ARENA_AWAKE) ||
           (status == TONN_UNSUPPORTED && (options->kind == TONN_MEMORY_MANAGED || would_misalign));
}

/* Returns whether the status is a refusal that this run allows. */
static bool is_declined(walker *self, model *home, const own_arena *arena, tonn_status status,
                        size_t bytes, const tonn_alloc_options *options)
{
    if (arena && is_barred_by(arena, status, options))
        return true;
    if (is_allowed_refusal(self, home, status)) {
        if (is_alone(self))
            model_check_refusal(home, bytes, options, arena != NULL);
        self->totals.refusals++;
        if (self->item_count)
            items_free(self, random_below(&self->random, self->item_count));
        return true;
    }
    /* Being at offset zero, a dedicated buffer is only as aligned as its driver makes it. */
    return status == TONN_UNSUPPORTED && options->dedicated &&
           options->alignment > home->info.alignment_bytes;
}

static tonn_status allocate(walker *self, model *home, tonn_stream *stream, size_t bytes,
                            tonn_alloc_options options, item **out)
{
    *out = NULL;
    uint32_t number = random_percent(&self->random, 15) ? (uint32_t)self->step + 1 : 0;
    label_text label = format_label(number);
    options.label = number ? label.text : NULL;

    own_arena *named = name_arena(self, home);
    own_arena *arena = named ? named : arena_of(self, home, stream);
    options.arena = named ? named->handle : NULL;
    demand *part = demand_begin(&home->footprint, bytes);
    tonn_buffer buffer = {UINT64_MAX};
    tonn_status status = allocate_and_count(self, stream, bytes, &options, &buffer);
    if (status != TONN_OK) {
        demand_end(part);
        if (status != TONN_STALE_HANDLE && !is_declined(self, home, arena, status, bytes, &options))
            CHECK_OK(status);
        CHECK(buffer.id == 0, "a refusal left its output set");
        return status == TONN_STALE_HANDLE ? status : TONN_OK;
    }

    CHECK(!arena || arena->state == TONN_ARENA_AWAKE, "a sleeping arena gave a buffer");
    item *made = checked_alloc(sizeof *made);
    *made = (item){.buffer = buffer, .home = home, .arena = arena, .demand = part, .label = number};
    made->info.struct_size = sizeof made->info;
    made->order.writer.stream = stream;
    CHECK_OK(tonn_buffer_describe(self->world->context, buffer, &made->info));
    check_placement(&self->world->plan, made, bytes, &options);
    model_add(home, &made->info);
    *out = self->items[self->item_count++] = made;
    if (options.kind == TONN_MEMORY_MANAGED) {
        data_write_from_host(self, made);
        self->totals.managed_allocations++;
    }
    return TONN_OK;
}

tonn_status items_try_allocate(walker *self, model *home, tonn_stream *stream, item **out)
{
    size_t bytes = random_request(self);
    return allocate(self, home, stream, bytes, random_options(self, home), out);
}

/* Overwrites a new buffer at once, which corrupts any queued work that still uses its memory. */
static void write_new(walker *self, item *made)
{
    if (made && made->info.kind == TONN_MEMORY_DEVICE && random_percent(&self->random, 85))
        data_fill(self, made, data_stream(self, made), true);
}

void items_allocate(walker *self)
{
    if (!has_room_for_item(self))
        return;
    model *home = random_device(self);
    item *made;
    CHECK_OK(items_try_allocate(self, home, random_stream(self, home), &made));
    write_new(self, made);
}

/* Unless memory is short, checks that this thread has neither waited nor made a stream wait. */
static void check_no_wait(const walker *self, stress_calls before, const char *what)
{
    CHECK(self->world->plan.may_refuse || calls_so_far(self).waits == before.waits,
          "the device has room, but %s waited for another stream", what);
}

void items_allocate_first(walker *self, model *home, tonn_stream *stream)
{
    if (!has_room_for_item(self))
        return;
    stress_calls before = calls_so_far(self);
    item *made;
    CHECK_OK(items_try_allocate(self, home, stream, &made));
    check_no_wait(self, before, "a new stream's first allocation");
    write_new(self, made);
}

void items_use_scratch(walker *self, model *home, tonn_stream *stream, size_t bytes)
{
    stress_calls before = calls_so_far(self);
    item *made;
    const tonn_alloc_options options = {.struct_size = sizeof options};
    CHECK_OK(allocate(self, home, stream, bytes, options, &made));
    check_no_wait(self, before, "a stream with no pending free");
    data_fill(self, made, stream, true);
    CHECK_OK(items_try_free(self, self->item_count - 1, stream));
}

void items_crowd(walker *self, model *home)
{
    const tonn_alloc_options options = {.struct_size = sizeof options};
    size_t largest = self->world->plan.largest_bytes, count = 0;
    for (size_t bytes = largest; bytes > largest / 8 && has_room_for_item(self);) {
        item *made;
        CHECK_OK(allocate(self, home, self->streams[home->info.index][0], bytes, options, &made));
        count += made != NULL;
        bytes /= made ? 1 : 2;
    }
    for (; count && self->item_count; count--)
        items_free(self, self->item_count - 1);
}

void items_cycle_managed(walker *self)
{
    model *home = random_device(self);
    if (!(home->info.capabilities & TONN_CAN_MANAGE) || !has_room_for_item(self))
        return;
    tonn_stream *stream = random_stream(self, home);
    const tonn_alloc_options options = {.struct_size = sizeof options, .kind = TONN_MEMORY_MANAGED};
    size_t bytes = self->world->plan.largest_bytes >> random_below(&self->random, 3);
    for (size_t left = 2 + random_below(&self->random, 8); left; left--) {
        item *made;
        CHECK_OK(allocate(self, home, stream, bytes, options, &made));
        if (!made)
            return;
        data_stall(self, stream);
        data_verify_later(self, made, stream);
        if (random_percent(&self->random, 50))
            data_write(self, made, stream);
        CHECK_OK(items_try_free(self, self->item_count - 1, stream));
    }
}

static item *take(walker *self, size_t index)
{
    item *taken = self->items[index];
    self->items[index] = self->items[--self->item_count];
    return taken;
}

/* Leaves a read of the buffer queued, often behind slow work and on two streams. */
static void leave_work_behind(walker *self, item *target)
{
    for (unsigned percent = 70; random_percent(&self->random, percent); percent = 15) {
        tonn_stream *stream = data_stream(self, target);
        if (random_percent(&self->random, 12))
            data_stall(self, stream);
        if (random_percent(&self->random, 20))
            data_verify_natively(self, target, stream);
        else
            data_verify_later(self, target, stream);
    }
}

/* The buffer counts as demand until every stream that uses it has run its queued work. */
static void forget_order(item *target)
{
    order *uses = &target->order;
    if (uses->writer.stream)
        demand_extend(target->demand, uses->writer.stream);
    for (size_t i = 0; i < uses->reader_count; i++)
        if (uses->readers[i].stream)
            demand_extend(target->demand, uses->readers[i].stream);
    order_clear(uses);
}

tonn_status items_try_free(walker *self, size_t index, tonn_stream *stream)
{
    item *target = take(self, index);
    model_remove(target->home, &target->info);
    stress_calls before = calls_so_far(self);
    tonn_status status = tonn_free(stream, target->buffer);
    if (status == TONN_STALE_HANDLE) {
        stream = random_stream(self, target->home);
        CHECK_OK(tonn_free(stream, target->buffer));
    } else {
        CHECK_OK(status);
    }
    if (tonn_stream_device(stream) == target->home->device)
        check_no_wait(self, before, "a free");
    if (random_percent(&self->random, 5))
        CHECK(tonn_free(stream, target->buffer) == TONN_STALE_HANDLE, "a second free succeeded");
    if (!order_includes(&target->order, stream))
        demand_extend(target->demand, stream);
    forget_order(target);
    demand_defer(&self->freed, target->demand);
    free(target);
    return status;
}

void items_free(walker *self, size_t index)
{
    item *target = self->items[index];
    if (!target->free_only && target->contents.count)
        leave_work_behind(self, target);
    tonn_stream *stream = data_stream(self, target);
    if (random_percent(&self->random, 30))
        stream = random_stream(self, random_device(self));
    CHECK_OK(items_try_free(self, index, stream));
}

void items_make_free_only(item *target)
{
    forget_order(target);
    target->free_only = true;
}

void items_place_again(walker *self, item *target, bool may_have_moved)
{
    tonn_buffer_info before = target->info;
    CHECK_OK(tonn_buffer_describe(self->world->context, target->buffer, &target->info));
    CHECK_ORDER(target->info.bytes, ==, before.bytes);
    CHECK(may_have_moved ||
              (target->info.pointer == before.pointer && target->info.memory == before.memory),
          "a buffer did not keep its address");
    model_add_again(target->home, &target->info);
}

void items_look_up(walker *self, const item *target)
{
    tonn_context *context = self->world->context;
    tonn_buffer_info info = {.struct_size = sizeof info};
    CHECK_OK(tonn_buffer_describe(context, target->buffer, &info));
    CHECK(info.pointer == target->info.pointer && info.memory == target->info.memory &&
              info.offset == target->info.offset && info.bytes == target->info.bytes,
          "a live buffer moved");
    label_text label = format_label(target->label);
    CHECK(target->label ? info.label && strcmp(info.label, label.text) == 0 : !info.label,
          "a buffer has the wrong label");
    if (!info.pointer)
        return;

    size_t offsets[] = {0, random_below(&self->random, info.bytes), info.bytes - 1, info.bytes};
    for (size_t i = 0; i < sizeof offsets / sizeof offsets[0]; i++) {
        tonn_buffer found;
        size_t offset;
        tonn_status status =
            tonn_buffer_find(context, (char *)info.pointer + offsets[i], &found, &offset);
        if (offsets[i] == info.bytes) {
            CHECK(status == TONN_STALE_HANDLE || (status == TONN_OK && offset == 0),
                  "the byte past a buffer's end was found inside a buffer");
            continue;
        }
        CHECK_OK(status);
        CHECK_ORDER(found.id, ==, target->buffer.id);
        CHECK_ORDER(offset, ==, offsets[i]);
    }
}

void items_detach(walker *self, item *target, tonn_stream *stream)
{
    if (!order_includes(&target->order, stream))
        return;
    if (random_percent(&self->random, 70)) {
        demand_extend(target->demand, stream);
        order_detach(&target->order, stream);
        return;
    }
    leave_work_behind(self, target);
    items_make_free_only(target);
}

static void detach_own_streams(walker *self, item *target)
{
    for (size_t device = 0; device < self->world->device_count; device++)
        for (size_t slot = 1; slot < STREAMS_PER_DEVICE; slot++)
            items_detach(self, target, self->streams[device][slot]);
}

void items_send(walker *self, size_t index)
{
    world *shared = self->world;
    if (self->items[index]->arena)
        return;
    detach_own_streams(self, self->items[index]);
    pthread_mutex_lock(&shared->mailbox_lock);
    if (shared->mailbox_count < MAILBOX_LIMIT)
        shared->mailbox[shared->mailbox_count++] = take(self, index);
    pthread_mutex_unlock(&shared->mailbox_lock);
}

bool items_receive(walker *self)
{
    world *shared = self->world;
    pthread_mutex_lock(&shared->mailbox_lock);
    bool received = shared->mailbox_count > 0 && has_room_for_item(self);
    if (received)
        self->items[self->item_count++] = shared->mailbox[--shared->mailbox_count];
    pthread_mutex_unlock(&shared->mailbox_lock);
    self->totals.handovers += received;
    return received;
}
