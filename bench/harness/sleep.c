#include "sleep.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "random.h"
#include "support.h"

enum {
    CHECKED_BYTES = 1 << 20 /* at a time */
};

typedef struct weights {
    tonn_buffer buffer;
    uint64_t bytes;
} weights;

typedef struct sleeper {
    const sleep_plan *plan;
    tonn_device *device;
    tonn_stream *stream;
    tonn_arena *arena;
    weights *all;
    sleep_times times;
} sleeper;

static unsigned char value_of(size_t index)
{
    return (unsigned char)(1 + index % 255);
}

static void load(sleeper *self)
{
    size_t count = self->plan->buffer_count;
    uint64_t mean = self->plan->bytes / count, random_state = 1;
    tonn_buffer *holes = zeroed(count, sizeof *holes);
    must(tonn_stream_set_arena(self->stream, self->arena));
    for (size_t i = 0; i < count; i++) {
        /* Each pair has twice the mean. */
        uint64_t bytes =
            i % 2 ? 2 * mean - self->all[i - 1].bytes : log_uniform(&random_state, mean / 8, mean);
        self->all[i].bytes = bytes;
        self->times.live_bytes += bytes;
        must(tonn_alloc(self->stream, bytes, &self->all[i].buffer));
        must(tonn_fill(self->stream, self->all[i].buffer, 0, &(unsigned char){value_of(i)}, 1,
                       bytes));
        if (self->plan->has_holes && i % 2)
            must(tonn_alloc(self->stream, mean, &holes[i]));
    }
    for (size_t i = 0; i < count; i++)
        must(tonn_free(self->stream, holes[i]));
    free(holes);
    must(tonn_stream_set_arena(self->stream, NULL));
    must(tonn_stream_sync(self->stream));
}

/* Of a pause that discards, which may be of most of a card, only the start of each buffer. */
static void check(const sleeper *self)
{
    bool keeps = self->plan->mode == TONN_PAUSE_KEEP;
    unsigned char *part = zeroed(1, CHECKED_BYTES);
    for (size_t i = 0; i < self->plan->buffer_count; i++) {
        const weights *each = &self->all[i];
        for (uint64_t done = 0; done < (keeps ? each->bytes : 1); done += CHECKED_BYTES) {
            size_t bytes = each->bytes - done < CHECKED_BYTES ? each->bytes - done : CHECKED_BYTES;
            must(tonn_read(self->stream, part, each->buffer, done, bytes));
            if (part[0] != (keeps ? value_of(i) : 0) || memcmp(part, part + 1, bytes - 1) != 0)
                die("buffer %zu has wrong bytes after a resume", i);
        }
    }
    free(part);
}

static double time_copy(const sleeper *self, tonn_buffer buffer, void *host, bool reads)
{
    uint64_t bytes = self->times.live_bytes;
    double start_ns = self->plan->clock_ns();
    must(reads ? tonn_read(self->stream, host, buffer, 0, bytes)
               : tonn_write(self->stream, buffer, 0, host, bytes));
    must(tonn_stream_sync(self->stream));
    return self->plan->clock_ns() - start_ns;
}

static void *new_host_memory(uint64_t bytes)
{
    void *host = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (host == MAP_FAILED)
        die("the host has no memory left");
    /* As the library does, so that it does not win by that alone. */
    (void)madvise(host, bytes, MADV_HUGEPAGE);
    return host;
}

static void time_copies(sleeper *self)
{
    sleep_times *times = &self->times;
    uint64_t bytes = times->live_bytes;
    tonn_buffer buffer;
    void *host = memset(new_host_memory(bytes), 1, bytes);
    must(tonn_alloc(self->stream, bytes, &buffer));
    keep_least(&times->write_ns, time_copy(self, buffer, host, false));
    keep_least(&times->rewrite_ns, time_copy(self, buffer, host, false));
    munmap(host, bytes);
    host = new_host_memory(bytes);
    keep_least(&times->read_ns, time_copy(self, buffer, host, true));
    keep_least(&times->reread_ns, time_copy(self, buffer, host, true));
    munmap(host, bytes);
    must(tonn_free(self->stream, buffer));
    must(tonn_stream_sync(self->stream));
    must(tonn_device_trim(self->device, 0));
}

static void time_nap(sleeper *self)
{
    double start_ns = self->plan->clock_ns();
    must(tonn_arena_pause(self->arena, self->plan->mode, UINT64_MAX));
    keep_least(&self->times.pause_ns, self->plan->clock_ns() - start_ns);
    tonn_stats stats = {.struct_size = sizeof stats};
    must(tonn_device_stats(self->device, &stats));
    if (stats.reserved_bytes)
        die("the paused arena still holds device memory");
    start_ns = self->plan->clock_ns();
    must(tonn_arena_resume(self->arena, 0));
    keep_least(&self->times.resume_ns, self->plan->clock_ns() - start_ns);
}

sleep_times time_sleep(tonn_device *device, const sleep_plan *plan, size_t repeats)
{
    sleeper self = {plan, device, .all = zeroed(plan->buffer_count, sizeof *self.all)};
    must(tonn_stream_create(device, &self.stream));
    must(tonn_arena_create(device, NULL, &self.arena));
    load(&self);
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        if (plan->mode == TONN_PAUSE_KEEP)
            time_copies(&self);
        time_nap(&self);
    }
    check(&self);
    for (size_t i = 0; i < plan->buffer_count; i++)
        must(tonn_free(self.stream, self.all[i].buffer));
    must(tonn_arena_destroy(self.arena));
    must(tonn_stream_destroy(self.stream));
    free(self.all);
    return self.times;
}
