/* A pause gives its slabs back with no lock held, and the driver may hand their addresses on at
 * once. The scripted plugin does so, from inside its free. */
#include "support/arenas.h"
#include "support/plugin_folder.h"

#define BYTES (4 * MIB)

static struct {
    tonn_backend emu;
    tonn_stream *taker; /* allocates during the next free */
    tonn_driver_memory passed;
    tonn_buffer taken, found;
    tonn_status status;
} relay;

static tonn_status allocate(tonn_driver_device *device, const tonn_driver_memory_request *request,
                            tonn_driver_memory *out)
{
    if (!relay.passed.handle)
        return relay.emu.memory_alloc(device, request, out);
    *out = relay.passed;
    relay.passed.handle = NULL;
    return TONN_OK;
}

static void release(tonn_driver_device *device, const tonn_driver_memory_request *request,
                    tonn_driver_memory memory)
{
    tonn_stream *taker = relay.taker;
    if (!taker) {
        relay.emu.memory_free(device, request, memory);
        return;
    }
    relay.taker = NULL;
    relay.passed = memory;
    const tonn_alloc_options options = {.struct_size = sizeof options, .dedicated = 1};
    if ((relay.status = tonn_alloc_with(taker, BYTES, &options, &relay.taken)) == TONN_OK)
        relay.status = tonn_buffer_find(tonn_device_context(tonn_stream_device(taker)),
                                        memory.address, &relay.found, NULL);
}

CASE(addresses, pointer_names_its_new_buffer_while_the_old_arena_is_pausing)
{
    const char *folder = new_folder();
    tonn_backend *table = &install_shim(folder, "relay")->table;
    relay.emu = *table;
    table->memory_alloc = allocate;
    table->memory_free = release;
    fixture f = open_fixture(case_format("backend=relay;backend.path=%s;pool.remap=off", folder));
    const arena_stream arenas[] = {new_arena_stream(f.device, NULL),
                                   new_arena_stream(f.device, NULL)};
    /* In one of the two rounds, the pausing arena is the one that a search comes to first. */
    for (size_t i = 0; i < COUNT(arenas); i++) {
        tonn_buffer old = new_dedicated_buffer(arenas[i].stream, BYTES);
        relay.taker = arenas[!i].stream;
        CHECK_OK(tonn_arena_pause(arenas[i].arena, TONN_PAUSE_DISCARD, FOREVER));
        CHECK_OK(relay.status);
        CHECK(relay.taken.id);
        CHECK_EQ(relay.found.id, relay.taken.id);
        CHECK_OK(tonn_arena_resume(arenas[i].arena, FOREVER));
        CHECK_OK(tonn_free(arenas[i].stream, old));
        CHECK_OK(tonn_free(arenas[!i].stream, relay.taken));
        CHECK_OK(tonn_stream_sync(arenas[i].stream));
        CHECK_OK(tonn_stream_sync(arenas[!i].stream));
        CHECK_OK(tonn_device_trim(f.device, 0));
    }
}
