/* A large card's pages come in groups, each of which a driver can back with one allocation. */

#include "defaults/defaults.h"
#include "support/pattern.h"
#include "support/plugin_folder.h"

/* Fills the device, and frees every second buffer. The pages must then move to make one large one,
 * from holes whose edges cut through groups. */
static void check_pages_move_and_go_back(const fixture *f)
{
    enum {
        BUFFERS = 32
    };
    size_t bytes = f->info.total_bytes / BUFFERS - 3 * MIB;
    tonn_buffer buffers[BUFFERS];
    uint32_t *edges = (uint32_t *)new_pinned(f->stream, 2 * sizeof *edges);
    for (uint32_t i = 0; i < BUFFERS; i++) {
        buffers[i] = new_buffer(f->stream, bytes);
        CHECK_OK(tonn_write(f->stream, buffers[i], 0, &i, sizeof i));
        CHECK_OK(tonn_write(f->stream, buffers[i], bytes - sizeof i, &i, sizeof i));
    }
    for (size_t i = 1; i < BUFFERS; i += 2)
        CHECK_OK(tonn_free(f->stream, buffers[i]));

    size_t large_bytes = (BUFFERS / 2 - 1) * bytes;
    tonn_buffer large = new_painted_buffer(f->stream, large_bytes, 1);
    check_painted(f->stream, large, large_bytes, 1);
    CHECK_OK(tonn_free(f->stream, large));
    for (size_t i = 0; i < BUFFERS; i += 2) {
        CHECK_OK(tonn_read(f->stream, &edges[0], buffers[i], 0, sizeof *edges));
        CHECK_OK(tonn_read(f->stream, &edges[1], buffers[i], bytes - sizeof *edges, sizeof *edges));
        CHECK(edges[0] == i && edges[1] == i);
        CHECK_OK(tonn_free(f->stream, buffers[i]));
    }
    CHECK_OK(tonn_device_trim(f->device, 0));
    CHECK_EQ(reserved_bytes(f->device), 0);
}

CASE(page_groups, move_and_go_back_whole_and_spare_their_neighbours)
{
    fixture f = open_large("");
    if (!f.info.page_bytes)
        case_skip("the pool has slabs, and no pages");
    check_pages_move_and_go_back(&f);
}

static tonn_backend unwatched;
static size_t most_pages_each;

static tonn_status watch_groups(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, uint64_t *pages)
{
    size_t pages_each = request->group_bytes / (2 * MIB);
    most_pages_each = pages_each > most_pages_each ? pages_each : most_pages_each;
    return unwatched.pages_create(device, request, pages);
}

CASE(page_groups, have_the_handle_size)
{
    static const struct {
        const char *size;
        size_t pages_each;
    } rows[] = {{"auto", 4}, {"off", 1}, {"0", 1}, {"20MiB", 8}, {"256MiB", 128}, {"1TiB", 8192}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        case_note("pool.handle_size=%s", rows[i].size);
        const char *folder = new_folder();
        shim *card = install_shim(folder, "card");
        card->total_bytes = 16 * GIB;
        unwatched = card->table;
        card->table.pages_create = watch_groups;
        most_pages_each = 0;
        fixture f = open_fixture(
            case_format("backend=card;backend.path=%s;pool.handle_size=%s", folder, rows[i].size));
        CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 16 * GIB)));
        CHECK_EQ(most_pages_each, rows[i].pages_each);
        CHECK_OK(tonn_device_trim(f.device, 0));
        CHECK_EQ(card->held_bytes, 0);
    }
}
