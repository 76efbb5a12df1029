/* Sent buffers in a shared budget. Each is more than half of it, so none could count twice. */
#include <pthread.h>
#include <sys/socket.h>

#include "sharing/layout.h"
#include "sharing/team.h"
#include "support/hold.h"
#include "support/partner.h"
#include "support/pattern.h"
#include "support/plugin_folder.h"

#define LIMIT (16 * MIB)
#define BYTES (10 * MIB)

typedef struct scene {
    team t;
    fixture f;
    socket_pair pair; /* the partners have its far end */
} scene;

static scene new_scene(void)
{
    scene s = {.t = new_team("16MiB"), .pair = new_sockets(SOCK_SEQPACKET)};
    s.f = join(&s.t);
    return s;
}

static partner *new_member(const scene *s)
{
    return start_partner(s->t.options, *s->pair.far, *s->pair.far);
}

/* The holders' sum says so, and so does the largest request that a newcomer is granted. */
static void check_counted(const scene *s, uint64_t bytes)
{
    tonn_context *newcomer;
    tonn_buffer buffer;
    CHECK_EQ(held_by_all(&s->t), bytes);
    CHECK_OK(tonn_open(s->t.options, &newcomer));
    tonn_stream *stream = default_stream(tonn_device_at(newcomer, 0));
    tonn_status too_much = tonn_alloc(stream, LIMIT - bytes + 1, &buffer);
    tonn_status the_rest = tonn_alloc(stream, LIMIT - bytes, &buffer);
    CHECK_OK(tonn_close(newcomer));
    CHECK_EQ(too_much, TONN_OVER_BUDGET);
    CHECK_EQ(the_rest, TONN_OK);
}

static void free_now(tonn_stream *stream, tonn_buffer buffer)
{
    CHECK_OK(tonn_free(stream, buffer));
    CHECK_OK(tonn_device_trim(tonn_stream_device(stream), 0));
}

typedef enum ending {
    FREES,
    EXITS,
    IS_KILLED,
    ENDING_COUNT
} ending;

static void let_go(partner *other, ending how)
{
    if (how == FREES)
        partner_do(other, PARTNER_FREE, 0, 0);
    else if (how == EXITS)
        end_partner(other);
    else
        kill_partner(other);
}

CASE(budget, bytes_count_once_until_the_last_holder_frees_them_exits_or_is_killed)
{
    scene s = new_scene();
    for (unsigned i = 0; i < 2 * ENDING_COUNT; i++) {
        case_note("the %s goes first, in way %u", i % 2 ? "receiver" : "sender", i / 2);
        partner *both[] = {start_partner(s.t.options, *s.pair.near, *s.pair.near), new_member(&s)};
        partner_do(both[0], PARTNER_ALLOC, 0, BYTES - 1);
        partner_do(both[0], PARTNER_SEND, 0, 0);
        CHECK_EQ(held_by_all(&s.t), BYTES);
        partner_do(both[1], PARTNER_RECEIVE, 0, LONG_WAIT_MS);
        check_counted(&s, BYTES);
        let_go(both[i % 2], (ending)(i / 2));
        check_counted(&s, BYTES);
        let_go(both[!(i % 2)], (ending)(i / 2));
        check_counted(&s, 0);
        kill_partner(both[0]);
        kill_partner(both[1]);
    }
}

CASE(budget, buffer_that_is_sent_twice_sent_on_and_received_by_its_owner_counts_once)
{
    scene s = new_scene();
    partner *others[] = {new_member(&s), new_member(&s)};
    tonn_buffer original = new_shareable(s.f.stream, BYTES), back;
    tonn_buffer own = pass_buffer(s.f.stream, original, 0, s.f.stream);
    for (size_t i = 0; i < COUNT(others); i++) {
        CHECK_OK(tonn_buffer_send(s.f.stream, i ? own : original, *s.pair.near, 0));
        partner_do(others[i], PARTNER_RECEIVE, 0, LONG_WAIT_MS);
    }
    check_counted(&s, BYTES);
    /* The sender can use all that is left. */
    free_now(s.f.stream, new_buffer(s.f.stream, LIMIT - BYTES));
    free_now(s.f.stream, original);
    free_now(s.f.stream, own);
    CHECK_FAILS(tonn_alloc(s.f.stream, BYTES, &back), TONN_OVER_BUDGET);
    CHECK_SAYS("holds 10 MiB");
    partner_do(others[1], PARTNER_SEND, 0, 0);
    kill_partner(others[1]);
    CHECK_OK(tonn_buffer_receive(s.f.stream, *s.pair.near, 0, &back));
    kill_partner(others[0]);
    check_counted(&s, BYTES);
    free_now(s.f.stream, back);
    check_counted(&s, 0);
}

CASE(budget, receiver_claims_what_no_member_holds_and_can_be_refused)
{
    scene s = new_scene();
    fixture outsider = open_target("emu.devices=1GiB,1GiB"), member = join(&s.t);
    tonn_buffer original = new_shareable(outsider.stream, BYTES), received;
    tonn_buffer obstacle = new_buffer(member.stream, BYTES);
    const size_t descriptor_count = open_descriptor_count();
    CHECK_OK(tonn_buffer_send(outsider.stream, original, *s.pair.far, 0));
    CHECK_FAILS(tonn_buffer_receive(s.f.stream, *s.pair.near, 0, &received), TONN_OVER_BUDGET);
    CHECK_SAYS("cannot receive 10 MiB");
    CHECK_SAYS("shared budget \"team\"");
    CHECK_EQ(open_descriptor_count(), descriptor_count);
    /* Cached memory makes way, both another member's and its own. */
    CHECK_OK(tonn_free(member.stream, obstacle));
    free_now(s.f.stream, pass_buffer(outsider.stream, original, 0, s.f.stream));
    CHECK_OK(tonn_free(s.f.stream, new_buffer(s.f.stream, BYTES)));
    received = pass_buffer(outsider.stream, original, 0, s.f.stream);
    tonn_buffer second = pass_buffer(outsider.stream, original, 0, member.stream);
    CHECK_OK(tonn_device_trim(s.f.device, 0));
    CHECK_OK(tonn_device_trim(member.device, 0));
    check_counted(&s, BYTES);
    free_now(s.f.stream, received);
    free_now(member.stream, second);
    check_counted(&s, 0);

    CHECK_OK(tonn_buffer_send(outsider.stream, new_shareable(outsider.stream, 2 * LIMIT),
                              *s.pair.far, 0));
    CHECK_FAILS(tonn_buffer_receive(s.f.stream, *s.pair.near, 0, &received), TONN_OVER_BUDGET);
}

CASE(budget, two_receivers_at_once_claim_the_bytes_of_a_dead_sender_once)
{
    scene s = new_scene();
    partner *others[] = {new_member(&s), new_member(&s)};
    for (int round = 0; round < 20; round++) {
        tonn_buffer original = new_shareable(s.f.stream, BYTES);
        for (size_t i = 0; i < COUNT(others); i++)
            CHECK_OK(tonn_buffer_send(s.f.stream, original, *s.pair.near, 0));
        free_now(s.f.stream, original);
        for (size_t i = 0; i < COUNT(others); i++)
            partner_begin(others[i], PARTNER_RECEIVE, 0, LONG_WAIT_MS);
        for (size_t i = 0; i < COUNT(others); i++)
            CHECK_EQ(partner_finish(others[i]), TONN_OK);
        CHECK_EQ(held_by_all(&s.t), BYTES);
        for (size_t i = 0; i < COUNT(others); i++)
            partner_do(others[i], PARTNER_FREE, 0, 0);
    }
}

CASE(budget, request_waits_for_the_free_of_a_received_buffer_that_is_pending)
{
    scene s = new_scene();
    fixture member = join(&s.t);
    for (int is_own = 0; is_own < 2; is_own++) {
        tonn_buffer original = new_shareable(member.stream, BYTES);
        tonn_buffer received = pass_buffer(member.stream, original, 0, s.f.stream);
        free_now(member.stream, original);
        hold *held = hold_stream(s.f.stream);
        CHECK_OK(tonn_fill(s.f.stream, received, 0, "x", 1, 1));
        CHECK_OK(tonn_free(s.f.stream, received));
        CHECK_EQ(held_by_all(&s.t), BYTES);
        hold_release_soon(held);
        tonn_stream *stream = is_own ? s.f.stream : member.stream;
        tonn_buffer buffer;
        CHECK_OK(alloc_within(stream, BYTES, is_own ? 0 : PATIENT_MS, &buffer));
        free_now(stream, buffer);
    }
}

CASE(budget, offered_arena_yields_for_a_receiver_but_not_where_sent_memory_leaves_no_room)
{
    scene s = new_scene();
    fixture outsider = open_target("emu.devices=1GiB,1GiB"), member = join(&s.t);
    tonn_arena *arena;
    tonn_arena_info info = {.struct_size = sizeof info};
    CHECK_OK(tonn_arena_create(member.device, NULL, &arena));
    CHECK_OK(tonn_stream_set_arena(member.stream, arena));
    new_shareable(member.stream, 4 * MIB);
    CHECK_OK(tonn_arena_offer(arena));
    pass_buffer(outsider.stream, new_shareable(outsider.stream, BYTES), 0, s.f.stream);
    tonn_buffer none;
    CHECK_FAILS(tonn_alloc(s.f.stream, 8 * MIB, &none), TONN_OVER_BUDGET);
    CHECK_OK(tonn_arena_describe(arena, &info));
    CHECK_EQ(info.state, TONN_ARENA_OFFERED);
    pass_buffer(outsider.stream, new_shareable(outsider.stream, 6 * MIB), 0, s.f.stream);
    CHECK_OK(tonn_arena_describe(arena, &info));
    CHECK_EQ(info.state, TONN_ARENA_PAUSED);
    CHECK_EQ(held_by_all(&s.t), LIMIT);
}

typedef struct relay {
    tonn_stream *streams[3];
    socket_pair pair;
    tonn_buffer buffer;
    atomic_bool has_ended;
    tonn_status status;
} relay;

/* Each holder lets go only once the next has the buffer, so it is never without one. */
static void *pass_around(void *argument)
{
    relay *self = argument;
    for (size_t i = 0; i < 300 && self->status == TONN_OK; i++) {
        tonn_stream *from = self->streams[i % COUNT(self->streams)];
        tonn_buffer old = self->buffer;
        if ((self->status = tonn_buffer_send(from, old, *self->pair.near, 0)) == TONN_OK)
            self->status = tonn_buffer_receive(self->streams[(i + 1) % COUNT(self->streams)],
                                               *self->pair.far, 0, &self->buffer);
        if (self->status == TONN_OK)
            self->status = tonn_free(from, old);
    }
    self->has_ended = true;
    return NULL;
}

CASE(budget, rival_never_gets_the_room_of_a_buffer_that_is_passing_between_holders)
{
    scene s = new_scene();
    relay *ring = case_memory(sizeof *ring);
    for (size_t i = 0; i < COUNT(ring->streams); i++)
        ring->streams[i] = join(&s.t).stream;
    ring->pair = s.pair;
    ring->buffer = new_shareable(ring->streams[0], BYTES);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, pass_around, ring) == 0);
    size_t grant_count = 0;
    tonn_buffer buffer;
    do
        grant_count += tonn_alloc(s.f.stream, BYTES, &buffer) == TONN_OK;
    while (!ring->has_ended);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK_EQ(ring->status, TONN_OK);
    CHECK_EQ(grant_count, 0);
}

CASE(budget, failed_send_leaves_the_bytes_with_the_sender)
{
    scene s = new_scene();
    tonn_arena *arena;
    CHECK_OK(tonn_arena_create(s.f.device, NULL, &arena));
    CHECK_OK(tonn_stream_set_arena(s.f.stream, arena));
    tonn_buffer buffer = new_shareable(s.f.stream, BYTES);
    close_early(s.pair.far);
    CHECK_FAILS(tonn_buffer_send(s.f.stream, buffer, *s.pair.near, 0), TONN_CLOSED);
    check_counted(&s, BYTES);
    CHECK_OK(tonn_arena_pause(arena, TONN_PAUSE_DISCARD, PATIENT_MS));
    check_counted(&s, 0);
}

static tonn_backend real;
static atomic_bool refuses_unmaps;

static tonn_status unmap_unless_refusing(tonn_driver_device *device, tonn_driver_memory range,
                                         uint64_t offset, size_t count)
{
    return refuses_unmaps ? TONN_DRIVER_ERROR : real.pages_unmap(device, range, offset, count);
}

CASE(budget, pages_that_the_driver_will_not_unmap_stay_counted_until_it_does)
{
    team t = new_team("16MiB");
    const char *folder = new_folder();
    shim *plugin = install_shim(folder, "stubborn");
    real = plugin->table;
    plugin->table.pages_unmap = unmap_unless_refusing;
    fixture f =
        open_fixture(team_with(&t, case_format("backend=stubborn;backend.path=%s", folder)));
    for (size_t last = 0; last < 2; last++) {
        tonn_buffer original = new_shareable(f.stream, BYTES);
        const tonn_buffer both[] = {original, pass_buffer(f.stream, original, 0, f.stream)};
        free_now(f.stream, both[!last]);
        refuses_unmaps = true;
        CHECK_OK(tonn_free(f.stream, both[last]));
        /* The pool's thread may still be making its own try. */
        while (tonn_device_trim(f.device, 0) == TONN_OK)
            CHECK_EQ(held_by_all(&t), BYTES);
        CHECK_EQ(held_by_all(&t), BYTES);
        refuses_unmaps = false;
        CHECK_OK(tonn_device_trim(f.device, 0));
        CHECK_EQ(held_by_all(&t), 0);
    }
}

CASE(budget, ledger_with_no_vacant_row_refuses_both_calls)
{
    scene s = new_scene();
    tonn_buffer sent = new_shareable(s.f.stream, 1), unsent = new_shareable(s.f.stream, 1), none;
    CHECK_OK(tonn_buffer_send(s.f.stream, sent, *s.pair.near, 0));
    /* Every row but the first goes to a holder of another device. */
    tonn_ledger_row *rows = case_memory(TONN_LEDGER_ROWS * sizeof *rows);
    for (size_t i = 0; i < TONN_LEDGER_ROWS; i++)
        rows[i].state = tonn_ledger_lock_of(1, 0);
    write_at(s.t.ledger_path, offsetof(tonn_ledger_layout, rows[1]), rows,
             (TONN_LEDGER_ROWS - 1) * sizeof *rows);
    CHECK_FAILS(tonn_buffer_send(s.f.stream, unsent, *s.pair.near, 0), TONN_UNAVAILABLE);
    CHECK_SAYS("send fewer and larger ones");
    CHECK_FAILS(tonn_buffer_receive(s.f.stream, *s.pair.far, 0, &none), TONN_UNAVAILABLE);
    check_counted(&s, 4 * MIB);
    free_now(s.f.stream, sent);
    CHECK_OK(tonn_buffer_send(s.f.stream, unsent, *s.pair.near, 0));
    check_counted(&s, 2 * MIB);
}
