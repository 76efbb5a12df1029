/* Pauses that are slow or fail, and holders that are stopped or killed during one. */
#include <signal.h>
#include <unistd.h>

#include "sharing/models.h"
#include "sharing/trim_rounds.h"
#include "support/plugin_folder.h"

/* In memory that all the processes share. It governs the copies of SCRIPTED_BYTES to the host. */
typedef struct script {
    atomic_bool blocks;
    atomic_bool fails;
    atomic_uint copy_count;
} script;

enum {
    SCRIPTED_BYTES = 32 * MIB
};

static script *copies;
static tonn_backend driver;

static tonn_status read_by_script(tonn_driver_stream *stream, const tonn_driver_location *to,
                                  const tonn_driver_location *from, uint64_t bytes)
{
    if (bytes == SCRIPTED_BYTES) {
        copies->copy_count++;
        while (copies->blocks)
            usleep(1000);
        if (copies->fails)
            return TONN_OUT_OF_HOST_MEMORY;
    }
    return driver.read(stream, to, from, bytes);
}

static team scripted_team(void)
{
    team t = new_team("64MiB");
    const char *folder = new_folder();
    shim *plugin = install_shim(folder, "shim");
    driver = plugin->table;
    plugin->table.read = read_by_script;
    copies = shared_memory(sizeof *copies);
    t.options = team_with(&t, case_format("backend=shim;backend.path=%s", folder));
    return t;
}

static void unblock(void *unused)
{
    (void)unused;
    copies->blocks = false;
}

/* Call it after the contexts are open, since a close waits for a pause. */
static void block_copies(void)
{
    copies->blocks = true;
    case_defer(unblock, NULL);
}

CASE(pausing, request_outwaits_its_pause_and_no_bystander_takes_the_room)
{
    team t = scripted_team();
    fixture holder = join(&t), asker = join(&t), bystander = join(&t);
    model idle = offered(&holder, SCRIPTED_BYTES);
    new_buffer(holder.stream, 16 * MIB);
    block_copies();
    request *first = start_allocation(asker.stream, 48 * MIB, 1);
    AWAIT(copies->copy_count);
    /* Each would fit in the room that is free already. */
    request *later[] = {start_allocation(bystander.stream, 8 * MIB, 0),
                        start_allocation(holder.stream, 8 * MIB, 0),
                        start_allocation(asker.stream, 8 * MIB, 0)};
    usleep(TONN_SILENCE_US + 500000);
    CHECK(!first->is_done);
    copies->blocks = false;
    CHECK_EQ(outcome_of(first), TONN_OK);
    for (size_t i = 0; i < COUNT(later); i++)
        CHECK_EQ(outcome_of(later[i]), TONN_OVER_BUDGET);
    CHECK_EQ(model_state(&idle), TONN_ARENA_PAUSED);
}

CASE(pausing, an_earlier_request_does_not_take_the_room_of_a_pause_under_way)
{
    team t = scripted_team();
    fixture holder = join(&t), earlier = join(&t), asker = join(&t);
    model first = offered(&holder, SCRIPTED_BYTES), second = loaded(&holder, 24 * MIB);
    request *large = start_allocation(earlier.stream, 64 * MIB, PATIENT_MS);
    AWAIT(SLOT_FIGURE(&t, 1, standby.ticket));
    block_copies();
    request *small = start_allocation(asker.stream, 16 * MIB, 0);
    AWAIT(copies->copy_count);
    CHECK_OK(tonn_arena_offer(second.arena));
    AWAIT(SLOT_FIGURE(&t, 1, ticket));
    copies->blocks = false;
    CHECK_EQ(outcome_of(small), TONN_OK);
    CHECK_EQ(model_state(&first), TONN_ARENA_PAUSED);
    CHECK_EQ(model_state(&second), TONN_ARENA_OFFERED);
    CHECK_OK(tonn_free(asker.stream, small->buffer));
    CHECK_EQ(outcome_of(large), TONN_OK);
}

CASE(pausing, a_holder_whose_pause_fails_is_passed_over)
{
    team t = scripted_team();
    fixture failing = join(&t), holder = join(&t), asker = join(&t);
    model stuck = offered(&failing, SCRIPTED_BYTES), next = offered(&holder, 24 * MIB);
    copies->fails = true;
    new_buffer(asker.stream, 24 * MIB);
    CHECK_EQ(copies->copy_count, 1);
    CHECK_EQ(model_state(&next), TONN_ARENA_PAUSED);
    tonn_buffer buffer;
    CHECK_EQ(tonn_alloc(asker.stream, 24 * MIB, &buffer), TONN_OVER_BUDGET);
    check_wakes_intact(&stuck);
}

static bool offer_and_stay(const void *options)
{
    tonn_context *context;
    model idle;
    return tonn_open(options, &context) == TONN_OK &&
           model_load(tonn_device_at(context, 0), SCRIPTED_BYTES, 1, &idle) &&
           tonn_arena_offer(idle.arena) == TONN_OK;
}

static process *start_idle_process(const team *t)
{
    process *other = start_process(offer_and_stay, t->options);
    CHECK(process_is_ready(other));
    return other;
}

CASE(pausing, the_room_of_a_holder_that_is_killed_in_its_pause_goes_to_the_request)
{
    team t = scripted_team();
    process *other = start_idle_process(&t);
    fixture holder = join(&t), asker = join(&t);
    model next = offered(&holder, 24 * MIB);
    block_copies();
    request *waiting = start_allocation(asker.stream, 24 * MIB, 0);
    AWAIT(copies->copy_count);
    kill_process(other);
    CHECK_EQ(outcome_of(waiting), TONN_OK);
    CHECK_EQ(model_state(&next), TONN_ARENA_OFFERED);
}

CASE(pausing, a_holder_that_is_stopped_in_its_pause_is_passed_over_until_it_continues)
{
    team t = scripted_team();
    process *other = start_idle_process(&t);
    fixture holder = join(&t), asker = join(&t);
    model next = offered(&holder, 24 * MIB);
    block_copies();
    request *waiting = start_allocation(asker.stream, 24 * MIB, 0);
    AWAIT(copies->copy_count);
    stop_process(other);
    CHECK_EQ(outcome_of(waiting), TONN_OK);
    CHECK_EQ(model_state(&next), TONN_ARENA_PAUSED);
    CHECK_EQ(tonn_arena_resume(next.arena, 0), TONN_OVER_BUDGET);
    copies->blocks = false;
    CHECK(kill(other->id, SIGCONT) == 0);
    CHECK_OK(tonn_arena_resume(next.arena, PATIENT_MS));
    CHECK(model_is_intact(&next));
}

static bool wait_for_everything(const void *options)
{
    tonn_context *context;
    model large;
    return tonn_open(options, &context) == TONN_OK &&
           model_load(tonn_device_at(context, 0), 64 * MIB, 1, &large);
}

CASE(pausing, a_request_that_is_stopped_while_it_waits_for_an_offer_blocks_nobody)
{
    team t = new_team("64MiB");
    start_holder(&t, 2 * MIB, 0);
    process *waiting = start_process(wait_for_everything, t.options);
    AWAIT(SLOT_FIGURE(&t, 1, standby.ticket));
    stop_process(waiting);
    fixture holder = join(&t), asker = join(&t);
    model idle = offered(&holder, 48 * MIB);
    CHECK_OK(tonn_arena_resume(idle.arena, UINT64_MAX));
    CHECK_OK(tonn_arena_offer(idle.arena));
    new_buffer(asker.stream, 48 * MIB);
}
