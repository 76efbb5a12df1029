/* Two pools on one device, which share its limits. */
#include <criterion/criterion.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "stream/stream.h"
#include "stress/random.h"

#define MIB TONN_MIB
#define OK(call) cr_assert_eq(call, TONN_OK, "%s", tonn_last_error())
#define SAYS(text) cr_assert(strstr(tonn_last_error(), text), "%s", tonn_last_error())

typedef struct rig {
    tonn_context *context;
    tonn_device *device;
    tonn_pool *pools[2];
    tonn_stream *streams[2]; /* one for each pool */
} rig;

static rig open_rig(bool remap, const char *options)
{
    rig r = {0};
    char text[512];
    snprintf(text, sizeof text, "pool.remap=%s;pool.decay=off;%s", remap ? "on" : "off", options);
    tonn_open_options opening = {sizeof opening,
                                 "environment=off;backend=emu;backend.path=" PLUGINS, text};
    OK(tonn_open_with(&opening, &r.context));
    r.device = tonn_device_at(r.context, 0);
    OK(tonn_stream_create(r.device, &r.streams[0]));
    OK(tonn_stream_create(r.device, &r.streams[1]));
    r.pools[0] = r.device->pool;
    OK(tonn_device_add_pool(r.device, *tonn_pool_settings_of(r.pools[0]), &r.pools[1]));
    tonn_device_lock(r.device);
    cr_assert(tonn_fast_path_init(&r.streams[1]->fast, r.pools[1], &r.streams[1]->timeline));
    tonn_stream_update_fast_path(r.streams[1]);
    tonn_device_unlock(r.device);
    return r;
}

static tonn_stats stats_of(const rig *r)
{
    tonn_stats stats = {.struct_size = sizeof stats};
    OK(tonn_device_stats(r->device, &stats));
    return stats;
}

static uint64_t reserved_by(const rig *r, size_t index)
{
    tonn_device_lock(r->device);
    uint64_t bytes = tonn_pool_usage_of(r->pools[index]).reserved_bytes;
    tonn_device_unlock(r->device);
    return bytes;
}

static tonn_buffer allocate(const rig *r, size_t index, size_t bytes)
{
    tonn_buffer buffer;
    OK(tonn_alloc(r->streams[index], bytes, &buffer));
    cr_assert_eq(tonn_buffer_pool(r->context, buffer), r->pools[index]);
    return buffer;
}

static void cache(const rig *r, size_t index, size_t bytes)
{
    OK(tonn_free(r->streams[index], allocate(r, index, bytes)));
}

Test(pools, stats_and_peaks_are_the_sums_over_the_device)
{
    for (int remap = 0; remap < 2; remap++) {
        rig r = open_rig(remap, "");
        /* The second time round, they come from the caches. */
        for (uint64_t round = 1; round <= 2; round++) {
            tonn_buffer first = allocate(&r, 0, 10 * MIB + 1), second = allocate(&r, 1, 20 * MIB);
            OK(tonn_free(r.streams[0], first));
            tonn_buffer third = allocate(&r, 1, 4 * MIB);
            tonn_stats stats = stats_of(&r);
            cr_assert_eq(stats.live_bytes, 24 * MIB);
            cr_assert_eq(stats.peak_live_bytes, 30 * MIB + 1);
            cr_assert_eq(stats.allocation_count, 3 * round);
            cr_assert_eq(stats.reserved_bytes, reserved_by(&r, 0) + reserved_by(&r, 1));
            cr_assert_eq(stats.peak_reserved_bytes, stats.reserved_bytes);
            OK(tonn_free(r.streams[1], third));
            OK(tonn_free(r.streams[1], second));
            OK(tonn_device_reset_peaks(r.device));
        }
        OK(tonn_close(r.context));
    }
}

Test(pools, budgets_hold_across_both)
{
    for (int remap = 0; remap < 2; remap++) {
        rig r = open_rig(remap, "budget=64M");
        tonn_buffer buffer, held = allocate(&r, 0, 40 * MIB);
        cr_assert_eq(tonn_alloc(r.streams[1], 26 * MIB, &buffer), TONN_OVER_BUDGET);
        SAYS("40 MiB is live");
        SAYS("free 2 MiB");
        cache(&r, 1, 24 * MIB);
        OK(tonn_free(r.streams[0], held));

        OK(tonn_budget_set(r.device, "named", 30 * MIB));
        OK(tonn_stream_set_budget(r.streams[0], "named"));
        OK(tonn_stream_set_budget(r.streams[1], "named"));
        held = allocate(&r, 0, 20 * MIB);
        cr_assert_eq(tonn_alloc(r.streams[1], 12 * MIB, &buffer), TONN_OVER_BUDGET);
        SAYS("budget \"named\" holds 20 MiB");
        OK(tonn_free(r.streams[1], held));
        cache(&r, 1, 30 * MIB);
        OK(tonn_close(r.context));
    }
}

Test(pools, reservation_is_honoured_though_the_other_pool_has_cached_it)
{
    for (int remap = 0; remap < 2; remap++) {
        rig r = open_rig(remap, "budget=64M");
        cache(&r, 0, 64 * MIB);
        OK(tonn_budget_reserve("named", &(tonn_reservation){r.device, 40 * MIB}, 1));
        tonn_buffer buffer;
        cr_assert_eq(tonn_alloc(r.streams[0], 26 * MIB, &buffer), TONN_OVER_BUDGET);
        OK(tonn_stream_set_budget(r.streams[1], "named"));
        allocate(&r, 1, 40 * MIB);
        OK(tonn_close(r.context));
    }
}

static void check_takes_cached_memory(const rig *r)
{
    const tonn_alloc_options dedicated = {.struct_size = sizeof dedicated, .dedicated = 1};
    tonn_buffer buffer;
    for (size_t i = 0; i < 4; i++)
        cache(r, i % 2, 64 * MIB);
    OK(tonn_alloc_with(r->streams[0], 60 * MIB, &dedicated, &buffer));
    OK(tonn_free(r->streams[0], buffer));
    /* Neither pool's cached memory is enough alone. */
    cache(r, 0, 30 * MIB);
    cache(r, 1, 30 * MIB);
    cache(r, 1, 62 * MIB);
    OK(tonn_device_reserve(r->device, 48 * MIB));
    cr_assert_geq(reserved_by(r, 0), 48 * MIB);
    cr_assert_leq(stats_of(r).peak_reserved_bytes, 64 * MIB);
}

Test(pools, cached_memory_passes_between_them_under_a_budget)
{
    for (int remap = 0; remap < 2; remap++) {
        rig r = open_rig(remap, "budget=64M");
        check_takes_cached_memory(&r);
        OK(tonn_close(r.context));
    }
}

Test(pools, cached_memory_passes_between_them_when_the_driver_is_full)
{
    for (int remap = 0; remap < 2; remap++) {
        rig r = open_rig(remap, "emu.devices=256M;emu.take_memory=0=192M");
        check_takes_cached_memory(&r);
        OK(tonn_close(r.context));
    }
}

Test(pools, cached_memory_passes_between_them_in_a_shared_budget)
{
    char folder[] = "/tmp/tonnage-pools-XXXXXX", options[128];
    cr_assert(mkdtemp(folder));
    snprintf(options, sizeof options,
             "budget.shared=team;budget.shared_limit=96M;budget.shared_folder=%s", folder);
    for (int remap = 0; remap < 2; remap++) {
        rig r = open_rig(remap, options), other = open_rig(remap, options);
        allocate(&other, 0, 32 * MIB);
        check_takes_cached_memory(&r);
        cache(&r, 1, 64 * MIB);
        OK(tonn_budget_charge(r.device, NULL, 40 * MIB));
        cr_assert_leq(stats_of(&r).reserved_bytes, 24 * MIB);
        OK(tonn_close(other.context));
        OK(tonn_close(r.context));
    }
    cr_assert_eq(rmdir(folder), 0);
}

Test(pools, small_buffer_pins_no_large_slab_while_the_other_pool_needs_the_room)
{
    rig r = open_rig(false, "budget=64M");
    cache(&r, 0, 44 * MIB);
    cache(&r, 1, 18 * MIB);
    allocate(&r, 1, 4 * MIB);
    allocate(&r, 0, 54 * MIB);
    OK(tonn_close(r.context));
}

static void finish_slowly(void *has_finished)
{
    usleep(50000);
    *(atomic_bool *)has_finished = true;
}

Test(pools, request_waits_for_a_pending_free_of_the_other)
{
    for (int remap = 0; remap < 2; remap++) {
        rig r = open_rig(remap, "budget=64M");
        atomic_bool has_finished = false;
        tonn_buffer buffer = allocate(&r, 0, 48 * MIB);
        OK(tonn_stream_call(r.streams[0], finish_slowly, &has_finished));
        OK(tonn_free(r.streams[0], buffer));
        allocate(&r, 1, 48 * MIB);
        cr_assert(has_finished);
        OK(tonn_close(r.context));
    }
}

Test(pools, refusal_names_the_other_pool_when_its_buffers_pin_the_memory)
{
    for (int remap = 0; remap < 2; remap++) {
        rig r = open_rig(remap, "budget=64M");
        tonn_buffer buffer;
        allocate(&r, 0, 256);
        cr_assert_eq(tonn_alloc(r.streams[1], 64 * MIB - 256, &buffer), TONN_OVER_BUDGET);
        SAYS("other pools have");
        OK(tonn_close(r.context));
    }
}

Test(pools, buffer_is_copied_to_and_freed_on_a_stream_of_the_other)
{
    for (int remap = 0; remap < 2; remap++) {
        rig r = open_rig(remap, "");
        tonn_buffer from = allocate(&r, 1, MIB), to = allocate(&r, 0, MIB);
        tonn_buffer_info info = {.struct_size = sizeof info}, next_info = info;
        OK(tonn_buffer_describe(r.context, to, &info));
        char text[6] = "";
        OK(tonn_write(r.streams[1], from, 0, "hello", sizeof text));
        OK(tonn_stream_wait(r.streams[1], r.streams[0]));
        OK(tonn_copy(r.streams[1], to, 0, from, 0, MIB));
        OK(tonn_read(r.streams[1], text, to, 0, sizeof text));
        cr_assert_str_eq(text, "hello");

        atomic_bool has_finished = false;
        OK(tonn_stream_call(r.streams[1], finish_slowly, &has_finished));
        OK(tonn_free(r.streams[1], to));
        cr_assert_eq(tonn_free(r.streams[0], to), TONN_STALE_HANDLE);
        cr_assert_eq(stats_of(&r).live_bytes, MIB);
        OK(tonn_buffer_describe(r.context, allocate(&r, 0, MIB), &next_info));
        cr_assert(next_info.pointer != info.pointer || has_finished);
        OK(tonn_close(r.context));
    }
}

Test(pools, trims_and_charges_reach_both)
{
    for (int remap = 0; remap < 2; remap++) {
        rig r = open_rig(remap, "budget=64M");
        cache(&r, 0, 30 * MIB);
        cache(&r, 1, 30 * MIB);
        OK(tonn_device_trim(r.device, 32 * MIB));
        cr_assert_geq(stats_of(&r).reserved_bytes, 30 * MIB);
        cr_assert_leq(stats_of(&r).reserved_bytes, 32 * MIB);
        cache(&r, 0, 30 * MIB);
        OK(tonn_device_trim(r.device, 0));
        cr_assert_eq(stats_of(&r).reserved_bytes, 0);

        cache(&r, 0, 30 * MIB);
        cache(&r, 1, 30 * MIB);
        OK(tonn_budget_charge(r.device, NULL, 60 * MIB));
        cr_assert_leq(stats_of(&r).reserved_bytes, 4 * MIB);
        OK(tonn_budget_refund(r.device, NULL, 60 * MIB));

        /* The live bytes leave room for this charge, but their page or slab does not. */
        allocate(&r, 1, 256);
        cr_assert_eq(tonn_budget_charge(r.device, NULL, 64 * MIB - 256), TONN_OVER_BUDGET);
        OK(tonn_close(r.context));
    }
}

static void add_leak(const tonn_log_entry *entry, void *bytes)
{
    *(uint64_t *)bytes += entry->kind == TONN_LOG_LEAK ? entry->bytes : 0;
}

Test(pools, leaks_of_both_are_reported)
{
    for (int remap = 0; remap < 2; remap++) {
        rig r = open_rig(remap, "");
        uint64_t leaked_bytes = 0;
        OK(tonn_context_set_log(r.context, add_leak, &leaked_bytes));
        allocate(&r, 0, 1000);
        allocate(&r, 1, 234);
        OK(tonn_close(r.context));
        cr_assert_eq(leaked_bytes, 1234);
    }
}

typedef struct item {
    tonn_buffer buffer;
    uint64_t bytes;
    size_t user; /* the index of the stream that used it last */
} item;

/* Every change is mirrored in `live` and `charged`. Refusals are expected, and change nothing. */
static void run_at_random(const rig *r, rng random, uint64_t limit)
{
    item items[48] = {0};
    uint64_t live = 0, peak = 0, charged = 0, refusal_count = 0;
    for (unsigned step = 0; step < 4000; step++) {
        item *it = &items[random_below(&random, TONN_COUNT_OF(items))];
        size_t index = random_below(&random, 2), bytes = random_size(&random, limit / 2);
        tonn_stream *stream = r->streams[index];
        tonn_status status = TONN_OK;
        if (random_percent(&random, 4)) {
            OK(tonn_budget_refund(r->device, NULL, charged));
            status = tonn_budget_charge(r->device, NULL, bytes);
            charged = status == TONN_OK ? bytes : 0;
        } else if (random_percent(&random, 4)) {
            OK(index ? tonn_device_trim(r->device, bytes) : tonn_stream_sync(stream));
        } else if (it->bytes) {
            OK(tonn_stream_wait(stream, r->streams[it->user]));
            OK(tonn_free(stream, it->buffer));
            live -= it->bytes;
            it->bytes = 0;
        } else {
            bytes = random_percent(&random, 25) ? 1 + random_below(&random, limit / 4) : bytes;
            const tonn_alloc_options options = {.struct_size = sizeof options,
                                                .dedicated = random_percent(&random, 5)};
            if ((status = tonn_alloc_with(stream, bytes, &options, &it->buffer)) == TONN_OK) {
                OK(tonn_fill(stream, it->buffer, 0, "x", 1, 1));
                *it = (item){it->buffer, bytes, index};
                peak = tonn_max(peak, live += bytes);
            }
        }
        cr_assert(status == TONN_OK || status == TONN_OVER_BUDGET, "%s", tonn_last_error());
        refusal_count += status != TONN_OK;
        tonn_stats stats = stats_of(r);
        cr_assert_eq(stats.live_bytes, live, "step %u", step);
        cr_assert_eq(stats.peak_live_bytes, peak, "step %u", step);
        cr_assert_leq(stats.reserved_bytes + charged, limit, "step %u", step);
        cr_assert_leq(stats.peak_reserved_bytes, limit, "step %u", step);
    }
    cr_assert_gt(refusal_count, 0, "the run never reached the limit");
    for (const item *it = items; it < items + TONN_COUNT_OF(items); it++)
        OK(it->bytes ? tonn_free(r->streams[it->user], it->buffer) : TONN_OK);
    OK(tonn_budget_refund(r->device, NULL, charged));
    cache(r, 0, limit);
    cache(r, 1, limit);
}

Test(pools, random_run_never_passes_the_limit)
{
    for (int remap = 0; remap < 2; remap++) {
        for (uint64_t seed = 1; seed <= 3; seed++) {
            rig r = open_rig(remap, "budget=64M");
            run_at_random(&r, (rng){seed}, 64 * MIB);
            OK(tonn_close(r.context));
        }
    }
}

typedef struct worker {
    tonn_stream *stream;
    atomic_int *free_pages; /* a thread takes from these before it allocates */
    rng random;
    char failure[1024];
} worker;

static void *allocate_within_share(void *argument)
{
    worker *self = argument;
    for (unsigned step = 0; step < 2000 && !self->failure[0]; step++) {
        int pages = 2 + (int)random_below(&self->random, 24);
        tonn_buffer buffer;
        if (atomic_fetch_sub(self->free_pages, pages) >= pages &&
            (tonn_alloc(self->stream, (size_t)pages * 2 * MIB, &buffer) != TONN_OK ||
             tonn_free(self->stream, buffer) != TONN_OK))
            snprintf(self->failure, sizeof self->failure, "%s", tonn_last_error());
        atomic_fetch_add(self->free_pages, pages);
    }
    return NULL;
}

Test(pools, threads_that_fit_together_are_never_refused)
{
    for (int remap = 0; remap < 2; remap++) {
        rig r = open_rig(remap, "budget=64M");
        atomic_int free_pages = 28;
        /* Slabs are shared more freely until the peak has come near the limit. */
        cache(&r, 0, 56 * MIB);
        worker workers[4];
        pthread_t threads[4];
        for (size_t i = 0; i < TONN_COUNT_OF(threads); i++) {
            workers[i] = (worker){r.streams[i % 2], &free_pages, {i}, ""};
            cr_assert_eq(pthread_create(&threads[i], NULL, allocate_within_share, &workers[i]), 0);
        }
        for (size_t i = 0; i < TONN_COUNT_OF(threads); i++)
            pthread_join(threads[i], NULL);
        for (size_t i = 0; i < TONN_COUNT_OF(threads); i++)
            cr_assert_str_empty(workers[i].failure, "%s", workers[i].failure);
        OK(tonn_close(r.context));
    }
}

/* Both pools give their first block the same slot. */
Test(pools, recording_tells_their_blocks_apart)
{
    char path[] = "/tmp/tonnage-pools-XXXXXX", options[64], text[4096] = "";
    close(mkstemp(path));
    snprintf(options, sizeof options, "record=%s", path);
    rig r = open_rig(true, options);
    tonn_buffer first = allocate(&r, 0, MIB), second = allocate(&r, 1, MIB);
    cr_assert_eq(tonn_id_ref(first.id), tonn_id_ref(second.id));
    OK(tonn_free(r.streams[0], first));
    OK(tonn_free(r.streams[1], second));
    OK(tonn_close(r.context));
    FILE *trace = fopen(path, "r");
    cr_assert(trace && fread(text, 1, sizeof text - 1, trace));
    fclose(trace);
    unlink(path);
    cr_assert(strstr(text, "\nf 0 0\nf 1 1\n"), "%s", text);
}

/* A driver whose first free lets a stream finish, and syncs it. */
static struct {
    const tonn_backend *real;
    tonn_stream *stream;
    atomic_bool is_released;
} late;

static void wait_until_released(void *unused)
{
    (void)unused;
    while (!late.is_released)
        usleep(100);
}

static void finish_stream_once(void)
{
    if (!atomic_exchange(&late.is_released, true))
        OK(tonn_stream_sync(late.stream));
}

static void free_late(tonn_driver_device *device, const tonn_driver_memory_request *request,
                      tonn_driver_memory memory)
{
    finish_stream_once();
    late.real->memory_free(device, request, memory);
}

static void destroy_late(tonn_driver_device *device, size_t count, const uint64_t *pages)
{
    finish_stream_once();
    late.real->pages_destroy(device, count, pages);
}

Test(pools, trim_returns_a_free_that_finishes_during_its_driver_call)
{
    for (int remap = 0; remap < 2; remap++) {
        rig r = open_rig(remap, "budget=64M");
        tonn_buffer idle = allocate(&r, 0, 16 * MIB), pending = allocate(&r, 0, 16 * MIB);
        late.is_released = false;
        late.stream = r.streams[0];
        OK(tonn_free(r.streams[0], idle));
        OK(tonn_stream_sync(r.streams[0]));
        OK(tonn_stream_call(r.streams[0], wait_until_released, NULL));
        OK(tonn_free(r.streams[0], pending));
        tonn_backend hooked = *(late.real = r.device->driver.backend);
        hooked.memory_free = free_late;
        hooked.pages_destroy = destroy_late;
        r.device->driver.backend = &hooked;
        OK(tonn_device_trim(r.device, 0));
        cr_assert_eq(stats_of(&r).reserved_bytes, 0);
        OK(tonn_close(r.context));
    }
}
