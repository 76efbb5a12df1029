/* Links that go one way or corrupt, and emulation's strictness about access. */
#include "support/fixture.h"
#include "support/pattern.h"
#include "support/plugin_folder.h"

#define BYTES (5 * MIB)

/* The shim's own table, and what the case has seen pass through it. */
static tonn_backend inner;
static _Atomic size_t copy_count;
static _Atomic size_t enable_count;
static tonn_driver_device *last_from, *last_to;

static tonn_status count_copy(tonn_driver_stream *stream, const tonn_driver_location *dst,
                              const tonn_driver_location *src, uint64_t bytes)
{
    copy_count++;
    return inner.copy(stream, dst, src, bytes);
}

static tonn_status note_enable(tonn_driver_device *from, tonn_driver_device *to)
{
    enable_count++;
    last_from = from;
    last_to = to;
    return inner.peer_enable(from, to);
}

/* No case here copies within a device, so this spoils only what goes over a link. */
static tonn_status spoil_copy(tonn_driver_stream *stream, const tonn_driver_location *dst,
                              const tonn_driver_location *src, uint64_t bytes)
{
    tonn_status status = count_copy(stream, dst, src, bytes);
    tonn_driver_location last = *dst;
    last.offset += bytes - 1;
    last.address = (char *)last.address + bytes - 1;
    return status ? status : inner.fill(stream, &last, "?", 1, 1);
}

typedef struct rig {
    tonn_device *devices[2];
    tonn_stream *streams[2];
    tonn_buffer buffers[2];
} rig;

static rig open_rig(const char *options, bool corrupts)
{
    const char *folder = new_folder();
    shim *driver = install_shim(folder, "shim");
    driver->device_count = 2;
    inner = driver->table;
    driver->table.copy = corrupts ? spoil_copy : count_copy;
    driver->table.peer_enable = note_enable;
    copy_count = enable_count = 0;
    fixture f = open_fixture(case_format("backend=shim;backend.path=%s;%s", folder, options));
    rig made = {.devices = {f.device, second_device(&f)}};
    for (size_t i = 0; i < 2; i++) {
        made.streams[i] = default_stream(made.devices[i]);
        made.buffers[i] = new_buffer(made.streams[i], BYTES);
    }
    return made;
}

static tonn_peer_info peer_info(const rig *r, size_t from, size_t to)
{
    tonn_peer_info info = {.struct_size = sizeof info};
    CHECK_OK(tonn_peer_describe(r->devices[from], r->devices[to], &info));
    return info;
}

/* Copies each way on each stream. Returns how many of the four went over a link. */
static size_t check_copies(const rig *r)
{
    size_t before = copy_count;
    for (unsigned i = 0; i < 4; i++) {
        size_t from = i % 2, to = 1 - from;
        case_note("from %zu, on the stream of %u", from, i / 2);
        paint(r->streams[from], r->buffers[from], BYTES, i + 1);
        CHECK_OK(tonn_copy(r->streams[i / 2], r->buffers[to], 0, r->buffers[from], 0, BYTES));
        CHECK_OK(tonn_stream_sync(r->streams[i / 2]));
        check_painted(r->streams[to], r->buffers[to], BYTES, i + 1);
    }
    return copy_count - before;
}

CASE(peers, one_way_access_shows_in_the_matrix_and_carries_copies_both_ways)
{
    rig r = open_rig("emu.topology=" SAMPLES "/one-way.txt", false);
    CHECK(peer_info(&r, 0, 1).can_access && !peer_info(&r, 1, 0).can_access);
    CHECK_FAILS(tonn_peer_enable(r.devices[1], r.devices[0]), TONN_UNSUPPORTED);
    CHECK_SAYS("no access in this direction");
    CHECK_OK(tonn_peer_enable(r.devices[0], r.devices[1]));
    CHECK_EQ(check_copies(&r), 4);
    CHECK_OK(tonn_peer_disable(r.devices[0], r.devices[1]));
    CHECK_EQ(check_copies(&r), 0);
    CHECK_EQ(enable_count, 1);
}

CASE(peers, device_reaches_itself_after_that_is_disabled)
{
    rig r = open_rig("", false);
    CHECK_OK(tonn_peer_disable(r.devices[0], r.devices[0]));
    tonn_peer_info itself = peer_info(&r, 0, 0);
    CHECK(itself.can_access && itself.enabled && itself.link == TONN_LINK_SELF);
    tonn_buffer twin = new_painted_buffer(r.streams[0], BYTES, 7);
    CHECK_OK(tonn_copy(r.streams[0], r.buffers[0], 0, twin, 0, BYTES));
    check_painted(r.streams[0], r.buffers[0], BYTES, 7);
    CHECK_EQ(copy_count, 1);
}

CASE(peers, link_that_delivers_one_wrong_byte_is_tried_once_and_then_avoided)
{
    rig r = open_rig("", true);
    CHECK(peer_info(&r, 0, 1).can_access);
    check_copies(&r);
    for (size_t from = 0; from < 2; from++) {
        tonn_peer_info info = peer_info(&r, from, 1 - from);
        CHECK(!info.can_access && !info.enabled && info.link == TONN_LINK_PCIE);
        CHECK_CONTAINS(info.reason, "wrong bytes");
        CHECK_FAILS(tonn_peer_enable(r.devices[from], r.devices[1 - from]), TONN_UNSUPPORTED);
        CHECK_SAYS("wrong bytes");
    }
    CHECK_EQ(check_copies(&r), 0);
    CHECK_EQ(enable_count, 2);
}

CASE(peers, emulation_refuses_a_copy_once_access_has_gone)
{
    static const char *const modes[] = {"pool.remap=on", "pool.remap=off"};
    for (size_t i = 0; i < COUNT(modes); i++) {
        case_note("%s", modes[i]);
        rig r = open_rig(modes[i], false);
        CHECK_OK(tonn_peer_enable(r.devices[0], r.devices[1]));
        CHECK_OK(inner.peer_disable(last_from, last_to)); /* behind the core's back */
        for (size_t to = 0; to < 2; to++) {
            CHECK_FAILS(tonn_copy(r.streams[0], r.buffers[to], 0, r.buffers[1 - to], 0, BYTES),
                        TONN_INVALID_ARGUMENT);
            CHECK_SAYS("device 1, to which device 0 has no access");
        }
    }
}
