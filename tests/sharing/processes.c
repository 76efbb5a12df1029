/* Holders that are idle, killed, stopped, forked or in another PID namespace. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sharing/layout.h"
#include "sharing/team.h"

CASE(processes, idle_one_returns_its_cache_and_a_killed_one_the_rest)
{
    team t = new_team("64MiB");
    process *other = start_holder(&t, 16 * MIB, 48 * MIB);
    fixture f = join(&t);
    tonn_buffer buffer;
    CHECK_EQ(held_by_all(&t), 64 * MIB);
    new_buffer(f.stream, 48 * MIB);
    CHECK_FAILS(tonn_alloc(f.stream, 16 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS(case_format("process %d (\"sharing\") holds 16 MiB", other->id));
    kill_process(other);
    CHECK_EQ(holder_count(&t), 1);
    new_buffer(f.stream, 16 * MIB);
}

CASE(stopped, holder_keeps_its_cache_and_hangs_nobody)
{
    team t = new_team("64MiB");
    process *other = start_holder(&t, 0, 48 * MIB);
    stop_process(other);
    fixture f = join(&t);
    tonn_buffer buffer;
    new_buffer(f.stream, 16 * MIB);
    /* If each of these waited for it, the test would pass its time limit. */
    for (int i = 0; i < 1000; i++)
        CHECK_FAILS(tonn_alloc(f.stream, 48 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK(kill(other->id, SIGCONT) == 0);
    new_buffer(f.stream, 48 * MIB);
}

/* Leaves the holder in the first slot as if it had been stopped at the front of the queue. */
static process *stop_in_the_queue(const team *t, uint64_t wanted_bytes)
{
    process *other = start_holder(t, 0, 0);
    stop_process(other);
    const uint64_t one = 1;
    write_at(t->ledger_path, offsetof(tonn_ledger_layout, accounts[0].tickets), &one, 8);
    write_at(t->ledger_path, offsetof(tonn_ledger_layout, accounts[0].slots[0].ticket), &one, 8);
    write_at(t->ledger_path, offsetof(tonn_ledger_layout, accounts[0].slots[0].wanted_bytes),
             &wanted_bytes, 8);
    return other;
}

CASE(stopped, request_in_the_queue_keeps_the_room_only_for_a_while)
{
    team t = new_team("64MiB");
    stop_in_the_queue(&t, 48 * MIB);
    fixture f = join(&t);
    new_buffer(f.stream, 16 * MIB);
    tonn_buffer buffer;
    CHECK_FAILS(alloc_within(f.stream, 16 * MIB, 1, &buffer), TONN_TIMEOUT);
    new_buffer(f.stream, 48 * MIB);
}

CASE(processes, killed_one_loses_its_place_in_the_queue)
{
    team t = new_team("64MiB");
    process *other = stop_in_the_queue(&t, 64 * MIB);
    fixture f = join(&t);
    kill_process(other);
    tonn_buffer buffer;
    CHECK_OK(alloc_within(f.stream, 64 * MIB, 1, &buffer));
}

typedef struct doorman {
    const team *t;
    int go_pipe;
} doorman;

/* Leaves the ledger as a process would that is joining again, and is in the middle of a claim. */
static bool hold_the_join_lock(const void *argument)
{
    const doorman *self = argument;
    char go;
    struct flock join_lock = {.l_type = F_WRLCK, .l_start = TONN_LEDGER_JOIN_LOCK, .l_len = 1};
    if (read(self->go_pipe, &go, 1) != 1 ||
        !take_holding(&(holding){self->t->options, 32 * MIB, 0}))
        return false;
    int file = open(self->t->ledger_path, O_RDWR);
    return fcntl(file, F_OFD_SETLKW, &join_lock) == 0 &&
           pwrite(file, &(uint64_t){48 * MIB}, 8,
                  offsetof(tonn_ledger_layout, accounts[0].slots[1].claimed_bytes)) == 8;
}

CASE(stopped, holder_of_the_lock_delays_only_newcomers_and_killed_gives_all_back)
{
    team t = new_team("64MiB");
    int ends[2];
    CHECK(pipe(ends) == 0);
    process *other = start_process(hold_the_join_lock, &(doorman){&t, ends[0]});
    fixture f = join(&t);
    CHECK(write(ends[1], "", 1) == 1);
    close(ends[0]);
    close(ends[1]);
    CHECK(process_is_ready(other));
    stop_process(other);
    CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 16 * MIB)));
    check_open_fails(t.options, TONN_TIMEOUT);
    CHECK_SAYS("stopped");
    kill_process(other);
    new_buffer(join(&t).stream, 64 * MIB);
}

typedef struct family {
    holding parent;
    int lifeline[2]; /* the child lives until the case closes this */
} family;

static bool hold_and_fork(const void *argument)
{
    const family *self = argument;
    int born[2];
    char byte = 0;
    close(self->lifeline[1]);
    if (!take_holding(&self->parent) || pipe(born) != 0)
        return false;
    if (fork() == 0)
        _exit(write(born[1], "", 1) == 1 && read(self->lifeline[0], &byte, 1) == 0 ? 0 : 1);
    close(born[1]);
    return read(born[0], &byte, 1) == 1;
}

static void close_lifeline(void *self)
{
    close(((family *)self)->lifeline[1]);
}

static process *start_family(const team *t)
{
    family *self = case_memory(sizeof *self);
    self->parent = (holding){t->options, 64 * MIB, 0};
    CHECK(pipe(self->lifeline) == 0);
    case_defer(close_lifeline, self);
    process *parent = start_process(hold_and_fork, self);
    close(self->lifeline[0]);
    CHECK(process_is_ready(parent));
    return parent;
}

CASE(processes, forked_child_holds_no_share_and_keeps_none_alive)
{
    team t = new_team("64MiB");
    process *parent = start_family(&t);
    fixture f = join(&t);
    tonn_buffer buffer;
    CHECK_EQ(holder_count(&t), 2);
    CHECK_FAILS(tonn_alloc(f.stream, MIB, &buffer), TONN_OVER_BUDGET);
    kill_process(parent);
    new_buffer(f.stream, 64 * MIB);
}

CASE(removal, forked_child_keeps_no_removed_ledger_in_use)
{
    team t = new_team("64MiB");
    process *parent = start_family(&t);
    CHECK(unlink(t.ledger_path) == 0);
    kill_process(parent);
    new_buffer(open_fixture(team_with(&t, "budget.shared_limit=96MiB")).stream, 96 * MIB);
}

static bool hold_without_standard_streams(const void *wanted)
{
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        close(descriptor);
    bool are_closed = take_holding(wanted);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        are_closed = are_closed && fcntl(descriptor, F_GETFD) < 0;
    return are_closed;
}

CASE(processes, ledger_takes_no_closed_standard_descriptor)
{
    team t = new_team("64MiB");
    const holding half = {t.options, 32 * MIB, 0};
    CHECK(process_is_ready(start_process(hold_without_standard_streams, &half)));
    /* The second reopens it through the first. */
    CHECK(unlink(t.ledger_path) == 0);
    CHECK(process_is_ready(start_process(hold_without_standard_streams, &half)));
    CHECK_EQ(held_by_all(&t), 64 * MIB);
}

/* The holder is process 1 of a namespace of its own, and ends with its parent. */
static bool hold_in_a_namespace(const void *wanted)
{
    int ends[2];
    char is_ready = 0;
    if (pipe(ends) != 0 || unshare(CLONE_NEWPID) != 0)
        return false;
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        is_ready = (char)(getpid() == 1 && take_holding(wanted));
        if (write(ends[1], &is_ready, 1) == 1)
            pause();
        _exit(1);
    }
    close(ends[1]);
    return read(ends[0], &is_ready, 1) == 1 && is_ready;
}

static bool make_a_namespace(const void *unused)
{
    (void)unused;
    return unshare(CLONE_NEWPID) == 0;
}

static void need_pid_namespaces(void)
{
    if (!process_is_ready(start_process(make_a_namespace, NULL)))
        case_skip("this process may not make a PID namespace");
}

CASE(removal, newcomer_is_refused_while_holders_in_another_namespace_remain)
{
    need_pid_namespaces();
    team t = new_team("64MiB");
    process *holder = start_process(hold_in_a_namespace, &(holding){t.options, 64 * MIB, 0});
    CHECK(process_is_ready(holder));
    CHECK(unlink(t.ledger_path) == 0 && rmdir(t.folder) == 0 && mkdir(t.folder, 0700) == 0);
    check_open_fails(t.options, TONN_BAD_CONFIG);
    CHECK_SAYS("removed while in use");
    kill_process(holder);
    tonn_buffer buffer;
    CHECK_OK(alloc_within(join(&t).stream, 64 * MIB, PATIENT_MS, &buffer));
}

CASE(processes, holders_with_one_id_in_two_namespaces_are_told_apart)
{
    need_pid_namespaces();
    team t = new_team("64MiB");
    const holding half = {t.options, 32 * MIB, 0};
    process *first = start_process(hold_in_a_namespace, &half);
    CHECK(process_is_ready(first));
    CHECK(process_is_ready(start_process(hold_in_a_namespace, &half)));
    fixture f = join(&t);
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(f.stream, MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("\"sharing\" in another PID namespace holds 32 MiB");
    kill_process(first);
    CHECK_OK(alloc_within(f.stream, 32 * MIB, PATIENT_MS, &buffer));
    CHECK_FAILS(tonn_alloc(f.stream, MIB, &buffer), TONN_OVER_BUDGET);
}
