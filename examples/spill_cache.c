/* A cache of tiles that spills to the host when device memory runs short, and fetches them back. It
 * is single-threaded. If several threads allocate, the reclaim callback needs a lock. */
#include <stdio.h>
#include <stdlib.h>
#include <tonnage/tonnage.h>

enum {
    TILE_COUNT = 12,
    TILE_WORDS = 1 << 20,
    TILE_BYTES = TILE_WORDS * sizeof(uint32_t)
};

typedef struct tile {
    tonn_buffer on_device; /* the zero buffer while it is spilled */
    void *on_host;
    uint64_t last_use;
} tile;

typedef struct cache {
    tonn_stream *stream;
    tile tiles[TILE_COUNT];
    uint64_t clock;
    unsigned spills;
} cache;

static void must(tonn_status status)
{
    if (status != TONN_OK) {
        fprintf(stderr, "%s\n", tonn_last_error());
        exit(1);
    }
}

/* Spills the tile that was used longest ago. If that is not enough, it is called again. */
static void spill_one(const tonn_pressure *pressure, void *user_data)
{
    cache *self = user_data;
    tile *oldest = NULL;
    for (tile *each = self->tiles; each < self->tiles + TILE_COUNT; each++)
        if (each->on_device.id && (!oldest || each->last_use < oldest->last_use))
            oldest = each;
    if (!oldest)
        return;
    /* Neither call waits: the memory is reused only after the transfer. */
    must(tonn_host_alloc(pressure->device, TILE_BYTES, &oldest->on_host));
    must(tonn_read_async(self->stream, oldest->on_host, oldest->on_device, 0, TILE_BYTES));
    must(tonn_free(self->stream, oldest->on_device));
    oldest->on_device.id = 0;
    self->spills++;
}

/* Returns the tile's device buffer. The next allocation may spill it again. */
static tonn_buffer fetch(cache *self, size_t index)
{
    tile *wanted = &self->tiles[index];
    wanted->last_use = ++self->clock;
    if (wanted->on_device.id)
        return wanted->on_device;
    tonn_alloc_options options = {.struct_size = sizeof options, .budget = "cache"};
    must(tonn_alloc_with(self->stream, TILE_BYTES, &options, &wanted->on_device));
    if (wanted->on_host) {
        must(tonn_write_async(self->stream, wanted->on_device, 0, wanted->on_host, TILE_BYTES));
        must(tonn_host_free_async(self->stream, wanted->on_host));
        wanted->on_host = NULL;
    }
    return wanted->on_device;
}

static uint32_t word_of(size_t index, size_t place)
{
    return (uint32_t)(index * TILE_WORDS + place) * 2654435761U;
}

int main(void)
{
    static cache self;
    static uint32_t words[TILE_WORDS];
    tonn_context *context;
    must(tonn_open("fallback=emu; budget=48MiB; budget.named=cache=32MiB", &context));
    tonn_device *device = tonn_device_at(context, 0);
    must(tonn_device_stream(device, &self.stream));
    must(tonn_reclaim_add(device, 0, spill_one, &self));

    for (size_t index = 0; index < TILE_COUNT; index++) {
        for (size_t place = 0; place < TILE_WORDS; place++)
            words[place] = word_of(index, place);
        must(tonn_write(self.stream, fetch(&self, index), 0, words, TILE_BYTES));
    }
    printf("48 MiB of tiles went into a cache of 32 MiB, with %u spills.\n", self.spills);

    tonn_buffer scratch;
    must(tonn_alloc(self.stream, 40 << 20, &scratch));
    must(tonn_free(self.stream, scratch));
    printf("Another part of the program took 40 of the device's 48 MiB: %u spills.\n", self.spills);

    size_t wrong = 0;
    for (size_t index = 0; index < TILE_COUNT; index++) {
        must(tonn_read(self.stream, words, fetch(&self, index), 0, TILE_BYTES));
        for (size_t place = 0; place < TILE_WORDS; place++)
            wrong += words[place] != word_of(index, place);
    }
    printf("Every tile came back, with %zu wrong words.\n", wrong);
    for (tile *each = self.tiles; each < self.tiles + TILE_COUNT; each++) {
        must(tonn_free(self.stream, each->on_device));
        must(tonn_host_free_async(self.stream, each->on_host));
    }
    must(tonn_close(context));
    return wrong != 0;
}
