/* While an arena is offered or paused, its buffers are in neither the model nor the walker's items.
 * So no other step uses them, and whatever takes their place in memory is no overlap. */
#include "stress/arenas/arenas.h"

#include <stdlib.h>

#include "stress/data.h"
#include "stress/items.h"
#include "stress/stop.h"

static tonn_arena_info info_of(const own_arena *arena)
{
    tonn_arena_info info = {.struct_size = sizeof info};
    CHECK_OK(tonn_arena_describe(arena->handle, &info));
    return info;
}

static uint64_t bytes_in(const own_arena *arena, item *const *items, size_t count)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += items[i]->arena == arena ? items[i]->info.bytes : 0;
    return bytes;
}

static void check_sums(const walker *self, const own_arena *arena)
{
    tonn_arena_info info = info_of(arena);
    CHECK_ORDER(info.live_bytes, ==,
                bytes_in(arena, self->items, self->item_count) +
                    bytes_in(arena, self->sleepers, self->sleeper_count));
    /* An offered one may have yielded. */
    CHECK_ORDER(info.state, >=, arena->state);
    CHECK(info.state == arena->state || arena->state == TONN_ARENA_OFFERED,
          "an arena paused itself");
    if (info.state != TONN_ARENA_PAUSED) {
        CHECK_ORDER(info.reserved_bytes, >=, info.live_bytes);
        CHECK_ORDER(info.host_bytes, ==, 0);
    } else if (arena->is_discarded) {
        CHECK_ORDER(info.host_bytes, ==, 0);
    } else {
        CHECK_ORDER(info.host_bytes, >=, info.live_bytes);
    }
    if (arena->state == TONN_ARENA_PAUSED)
        CHECK_ORDER(info.reserved_bytes, ==, 0);
}

/* Sets it, or else no arena, on one of the walker's own streams. */
static void choose(walker *self, own_arena *arena)
{
    size_t device = arena->home->info.index;
    size_t slot = 1 + random_below(&self->random, STREAMS_PER_DEVICE - 1);
    own_arena *chosen = random_percent(&self->random, 85) ? arena : NULL;
    CHECK_OK(tonn_stream_set_arena(self->streams[device][slot], chosen ? chosen->handle : NULL));
    self->stream_arenas[device][slot] = chosen;
}

static void create(walker *self, own_arena *arena)
{
    *arena = (own_arena){.home = random_device(self)};
    CHECK_OK(tonn_arena_create(arena->home->device, NULL, &arena->handle));
    arena->keeps_addresses = info_of(arena).keeps_addresses;
    CHECK_ORDER(arena->keeps_addresses, ==,
                (arena->home->info.capabilities & TONN_CAN_KEEP_ADDRESSES) != 0);
    choose(self, arena);
}

/* Often with work still queued on them, behind a stall, which the library has to wait for. */
static void set_items_aside(walker *self, const own_arena *arena)
{
    for (size_t i = self->item_count; i--;) {
        item *each = self->items[i];
        if (each->arena != arena)
            continue;
        if (!each->free_only && random_percent(&self->random, 20)) {
            tonn_stream *stream = data_stream(self, each);
            if (random_percent(&self->random, 30))
                data_stall(self, stream);
            data_fill(self, each, stream, false);
        }
        model_remove(each->home, &each->info);
        self->sleepers[self->sleeper_count++] = each;
        self->items[i] = self->items[--self->item_count];
    }
}

/* After a pause or an offer, any stream may use the buffer at once. */
static void verify_on_any_stream(walker *self, const own_arena *arena, item *target)
{
    if (arena->is_discarded) {
        target->contents.count = 0;
        contents_add(&target->contents,
                     (write_record){.end = target->info.bytes, .is_zeros = true});
    }
    order_clear(&target->order);
    target->order.writer.stream = random_stream(self, target->home);
    target->free_only = false;
    data_verify_later(self, target, target->order.writer.stream);
}

static void take_items_back(walker *self, own_arena *arena, bool has_slept)
{
    for (size_t i = self->sleeper_count; i--;) {
        item *each = self->sleepers[i];
        if (each->arena != arena)
            continue;
        items_place_again(self, each, has_slept && !arena->keeps_addresses);
        if (has_slept)
            verify_on_any_stream(self, arena, each);
        self->items[self->item_count++] = each;
        self->sleepers[i] = self->sleepers[--self->sleeper_count];
    }
    arena->state = TONN_ARENA_AWAKE;
    arena->is_discarded = false;
}

static void free_sleeper(walker *self, size_t index)
{
    item *target = self->sleepers[index];
    self->sleepers[index] = self->sleepers[--self->sleeper_count];
    CHECK_OK(tonn_free(random_stream(self, random_device(self)), target->buffer));
    order_clear(&target->order);
    free(target);
}

/* The index of one of its buffers, or else the number of sleepers. */
static size_t find_sleeper(const walker *self, const own_arena *arena)
{
    size_t index = 0;
    while (index < self->sleeper_count && self->sleepers[index]->arena != arena)
        index++;
    return index;
}

static tonn_status try_to_use(walker *self, const item *target)
{
    return tonn_buffer_use(random_stream(self, target->home), target->buffer);
}

static void disturb_sleeper(walker *self, own_arena *arena)
{
    size_t index = find_sleeper(self, arena);
    if (index == self->sleeper_count)
        return;
    CHECK(try_to_use(self, self->sleepers[index]) == TONN_PAUSED, "a sleeping buffer was usable");
    if (random_percent(&self->random, 70))
        free_sleeper(self, index);
}

static void end_offer(walker *self, own_arena *arena)
{
    if (arena->state != TONN_ARENA_OFFERED)
        return;
    self->totals.yields += info_of(arena).state == TONN_ARENA_PAUSED;
    model_end_offer(arena->home, arena->handle);
}

static void pause_arena(walker *self, own_arena *arena)
{
    bool is_awake = arena->state == TONN_ARENA_AWAKE, discards = random_percent(&self->random, 25);
    if (is_awake)
        arena->awake_bytes = info_of(arena).reserved_bytes;
    set_items_aside(self, arena);
    end_offer(self, arena);
    uint64_t timeout_ms = is_awake && random_percent(&self->random, 30) ? 0 : UINT64_MAX;
    tonn_status status = tonn_arena_pause(
        arena->handle, discards ? TONN_PAUSE_DISCARD : TONN_PAUSE_KEEP, timeout_ms);
    if (status == TONN_TIMEOUT && !timeout_ms) {
        take_items_back(self, arena, false);
        return;
    }
    CHECK_OK(status);
    arena->state = TONN_ARENA_PAUSED;
    arena->is_discarded |= discards;
    self->totals.pauses++;
}

static void offer(walker *self, own_arena *arena)
{
    if (arena->state == TONN_ARENA_AWAKE)
        arena->awake_bytes = info_of(arena).reserved_bytes;
    set_items_aside(self, arena);
    CHECK_OK(tonn_arena_offer(arena->handle));
    if (arena->state != TONN_ARENA_AWAKE)
        return;
    arena->state = TONN_ARENA_OFFERED;
    model_offer(arena->home, arena->handle);
    if (self->world->plan.may_refuse && info_of(arena).live_bytes &&
        random_percent(&self->random, 60))
        items_crowd(self, arena->home);
}

static void resume(walker *self, own_arena *arena)
{
    if (arena->state == TONN_ARENA_AWAKE) {
        CHECK_OK(tonn_arena_resume(arena->handle, 0));
        return;
    }
    end_offer(self, arena);
    uint64_t timeout_ms = random_percent(&self->random, 15) ? 1 : 0;
    tonn_status status = tonn_arena_resume(arena->handle, timeout_ms);
    if (is_allowed_refusal(self, arena->home, status) ||
        (status == TONN_TIMEOUT && timeout_ms && self->world->plan.may_refuse)) {
        arena->state = TONN_ARENA_PAUSED;
        if (is_alone(self))
            model_check_lacks_room(arena->home, arena->awake_bytes);
        for (size_t left = 4; left && self->item_count; left--)
            items_free(self, random_below(&self->random, self->item_count));
        return;
    }
    CHECK_OK(status);
    take_items_back(self, arena, true);
    self->totals.resumes++;
}

static void destroy(walker *self, own_arena *arena)
{
    end_offer(self, arena);
    CHECK_OK(tonn_arena_destroy(arena->handle));
    size_t index = find_sleeper(self, arena);
    /* Only its buffers can tell whether an offered arena yielded at the last moment. */
    if (index < self->sleeper_count && try_to_use(self, self->sleepers[index]) == TONN_OK) {
        CHECK_ORDER(arena->state, ==, TONN_ARENA_OFFERED);
        take_items_back(self, arena, true);
    }
    while ((index = find_sleeper(self, arena)) < self->sleeper_count)
        free_sleeper(self, index);
    for (size_t i = 0; i < self->item_count; i++)
        if (self->items[i]->arena == arena)
            self->items[i]->arena = NULL;
    own_arena **chosen = self->stream_arenas[arena->home->info.index];
    for (size_t slot = 0; slot < STREAMS_PER_DEVICE; slot++)
        chosen[slot] = chosen[slot] == arena ? NULL : chosen[slot];
    arena->handle = NULL;
}

void arenas_step(walker *self)
{
    static const struct {
        size_t percent[2]; /* for an arena that is awake, and for one that is not */
        void (*take)(walker *, own_arena *);
    } steps[] = {
        {{58, 10}, choose}, {{22, 4}, offer},           {{12, 6}, pause_arena},
        {{3, 55}, resume},  {{0, 20}, disturb_sleeper}, {{5, 5}, destroy},
    };
    own_arena *arena = &self->arenas[random_below(&self->random, ARENAS_PER_WALKER)];
    if (!arena->handle) {
        create(self, arena);
        return;
    }
    size_t column = arena->state != TONN_ARENA_AWAKE;
    size_t choice = random_below(&self->random, 100), index = 0;
    for (; choice >= steps[index].percent[column]; index++)
        choice -= steps[index].percent[column];
    steps[index].take(self, arena);
    if (arena->handle)
        check_sums(self, arena);
}

void arenas_finish(walker *self)
{
    for (size_t i = 0; i < ARENAS_PER_WALKER; i++)
        if (self->arenas[i].handle)
            destroy(self, &self->arenas[i]);
}
