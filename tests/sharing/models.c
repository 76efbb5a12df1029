#include "sharing/models.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Only the first words of each stretch are written, so that a large model is quick to check. */
enum {
    STRETCH_BYTES = 256 * KIB
};

static uint64_t mark_at(const model *self, size_t offset)
{
    return (uint64_t)self->seed << 32 | offset;
}

bool model_load(tonn_device *device, size_t bytes, uint32_t seed, model *out)
{
    *out = (model){.bytes = bytes, .seed = seed};
    bool is_whole = tonn_stream_create(device, &out->stream) == TONN_OK &&
                    tonn_arena_create(device, NULL, &out->arena) == TONN_OK &&
                    tonn_stream_set_arena(out->stream, out->arena) == TONN_OK &&
                    alloc_within(out->stream, bytes, PATIENT_MS, &out->weights) == TONN_OK;
    for (size_t offset = 0; is_whole && offset < bytes; offset += STRETCH_BYTES) {
        uint64_t mark = mark_at(out, offset);
        is_whole = tonn_write(out->stream, out->weights, offset, &mark, sizeof mark) == TONN_OK;
    }
    return is_whole;
}

bool model_is_intact(const model *self)
{
    for (size_t offset = 0; offset < self->bytes; offset += STRETCH_BYTES) {
        uint64_t mark;
        if (tonn_read(self->stream, &mark, self->weights, offset, sizeof mark) != TONN_OK ||
            mark != mark_at(self, offset))
            return false;
    }
    return true;
}

uint32_t model_state(const model *self)
{
    tonn_arena_info info = {.struct_size = sizeof info};
    return tonn_arena_describe(self->arena, &info) == TONN_OK ? info.state : UINT32_MAX;
}

model loaded(const fixture *f, size_t bytes)
{
    static uint32_t last_seed;
    model self;
    CHECK(model_load(f->device, bytes, ++last_seed, &self));
    return self;
}

model offered(const fixture *f, size_t bytes)
{
    model self = loaded(f, bytes);
    CHECK_OK(tonn_arena_offer(self.arena));
    return self;
}

void check_wakes_intact(const model *self)
{
    CHECK_OK(tonn_arena_resume(self->arena, 0));
    CHECK(model_is_intact(self));
}

static void unmap_page(void *page)
{
    munmap(page, (size_t)getpagesize());
}

void *shared_memory(size_t bytes)
{
    CHECK(bytes <= (size_t)getpagesize());
    void *page = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    case_defer(unmap_page, page);
    return page;
}

uint64_t ledger_figure(const team *t, size_t offset)
{
    uint64_t figure = 0;
    int file = open(t->ledger_path, O_RDONLY);
    CHECK_EQ(pread(file, &figure, sizeof figure, (off_t)offset), sizeof figure);
    close(file);
    return figure;
}

static void *run_request(void *argument)
{
    request *self = argument;
    self->status = self->arena
                       ? tonn_arena_resume(self->arena, self->timeout_ms)
                       : alloc_within(self->stream, self->bytes, self->timeout_ms, &self->buffer);
    self->is_done = true;
    return NULL;
}

static request *start(tonn_stream *stream, size_t bytes, tonn_arena *arena, uint64_t timeout_ms)
{
    request *self = case_memory(sizeof *self);
    *self = (request){.stream = stream, .bytes = bytes, .arena = arena, .timeout_ms = timeout_ms};
    CHECK(pthread_create(&self->thread, NULL, run_request, self) == 0);
    return self;
}

request *start_allocation(tonn_stream *stream, size_t bytes, uint64_t timeout_ms)
{
    return start(stream, bytes, NULL, timeout_ms);
}

request *start_resume(const model *sleeper, uint64_t timeout_ms)
{
    return start(NULL, 0, sleeper->arena, timeout_ms);
}

tonn_status outcome_of(request *started)
{
    pthread_join(started->thread, NULL);
    return started->status;
}
