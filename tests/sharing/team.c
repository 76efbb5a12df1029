#include "sharing/team.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/plugin_folder.h"
#include "support/target.h"

team new_team(const char *limit)
{
    const char *folder = new_folder();
    return (team){folder, case_format("%s/tonnage-%u-team.ledger", folder, geteuid()),
                  case_format("environment=off;%s;emu.devices=1GiB;budget.shared=team;"
                              "budget.shared_limit=%s;budget.shared_folder=%s",
                              target_options(), limit, folder)};
}

const char *team_with(const team *t, const char *options)
{
    return case_format("%s;%s", t->options, options);
}

fixture join(const team *t)
{
    return open_fixture(t->options);
}

typedef struct totals {
    uint64_t held_bytes;
    size_t count;
} totals;

static void add_holder(const tonn_holder_info *holder, void *sum)
{
    ((totals *)sum)->held_bytes += holder->held_bytes;
    ((totals *)sum)->count++;
}

static totals totals_of(const team *t)
{
    totals sum = {0};
    tonn_open_options options = {.struct_size = sizeof options, .options = t->options};
    CHECK_OK(tonn_holders_visit(&options, add_holder, &sum));
    return sum;
}

uint64_t held_by_all(const team *t)
{
    return totals_of(t).held_bytes;
}

size_t holder_count(const team *t)
{
    return totals_of(t).count;
}

void write_at(const char *path, size_t offset, const void *data, size_t bytes)
{
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    CHECK(file >= 0);
    CHECK_EQ(pwrite(file, data, bytes, (off_t)offset), bytes);
    close(file);
}

tonn_status alloc_within(tonn_stream *stream, size_t bytes, uint64_t timeout_ms, tonn_buffer *out)
{
    tonn_alloc_options options = {.struct_size = sizeof options, .timeout_ms = timeout_ms};
    return tonn_alloc_with(stream, bytes, &options, out);
}

void kill_process(process *other)
{
    process was = *other;
    if (!was.id)
        return;
    other->id = 0;
    close(was.ready_pipe);
    CHECK(kill(was.id, SIGKILL) == 0);
    CHECK(waitpid(was.id, NULL, 0) == was.id);
}

static void end_process(void *other)
{
    kill_process(other);
}

process *start_process(bool (*run)(const void *), const void *argument)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    process *other = case_memory(sizeof *other);
    pid_t id = fork();
    CHECK(id >= 0);
    if (id == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        char is_ready = (char)run(argument);
        if (!is_ready)
            fprintf(stderr, "a neighbour gave up: %s\n", tonn_last_error());
        if (write(ends[1], &is_ready, 1) != 1 || !is_ready)
            _exit(1);
        for (;;)
            pause();
    }
    close(ends[1]);
    *other = (process){id, ends[0]};
    case_defer(end_process, other);
    return other;
}

bool process_is_ready(process *other)
{
    char is_ready = 0;
    return read(other->ready_pipe, &is_ready, 1) == 1 && is_ready;
}

void stop_process(process *other)
{
    CHECK(kill(other->id, SIGSTOP) == 0);
    CHECK(waitpid(other->id, NULL, WUNTRACED) == other->id);
}

bool take_holding(const void *wanted)
{
    const holding *h = wanted;
    tonn_context *context;
    tonn_stream *stream;
    tonn_buffer live, cached;
    return tonn_open(h->options, &context) == TONN_OK &&
           tonn_device_stream(tonn_device_at(context, 0), &stream) == TONN_OK &&
           tonn_alloc(stream, h->live_bytes, &live) == TONN_OK &&
           tonn_alloc(stream, h->cached_bytes, &cached) == TONN_OK &&
           tonn_free(stream, cached) == TONN_OK;
}

process *start_holder(const team *t, size_t live_bytes, size_t cached_bytes)
{
    process *other = start_process(take_holding, &(holding){t->options, live_bytes, cached_bytes});
    CHECK(process_is_ready(other));
    return other;
}
