#include "support/partner.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/pattern.h"

/* It holds the options. Each runner has its own `main`, so a constructor looks for this. */
#define ROLE_VARIABLE "TONNAGE_CHECK_PARTNER"

enum {
    /* The partner's descriptors. */
    ORDERS = 3,
    FROM,
    TO,
    FIRST_UNUSED,
    CANNOT_EXEC = 127
};

typedef struct order {
    uint64_t verb;
    uint64_t place;
    uint64_t amount;
} order;

typedef struct reply {
    tonn_status status;
    unsigned has_failed_check;
    char text[2048];
} reply;

struct partner {
    pid_t id; /* 0 once it has ended */
    int *orders;
    reply last;
};

/* The partner's side. */

static struct {
    tonn_context *context;
    tonn_stream *stream;
    tonn_buffer buffers[PARTNER_PLACES];
    order next;
    tonn_status status;
} self;

static tonn_status carry_out(const order *given)
{
    const tonn_alloc_options options = {.struct_size = sizeof options, .shareable = 1};
    tonn_buffer *buffer = &self.buffers[given->place];
    size_t bytes = buffer_info(self.context, *buffer).bytes;
    tonn_status status = TONN_OK;
    switch (given->verb) {
    case PARTNER_ALLOC:
        return tonn_alloc_with(self.stream, given->amount, &options, buffer);
    case PARTNER_FREE:
        status = tonn_free(self.stream, *buffer);
        buffer->id = 0;
        /* So that the memory has gone back before the reply. */
        return status == TONN_OK ? tonn_device_trim(tonn_stream_device(self.stream), 0) : status;
    case PARTNER_SEND:
        return tonn_buffer_send(self.stream, *buffer, TO, (uint32_t)given->amount);
    case PARTNER_RECEIVE:
        return tonn_buffer_receive(self.stream, FROM, given->amount, buffer);
    case PARTNER_CLEAR:
        status = tonn_fill(self.stream, *buffer, 0, "", 1, bytes);
        return status == TONN_OK ? tonn_stream_sync(self.stream) : status;
    default:
        CHECK(bytes > 0);
        (given->verb == PARTNER_PAINT ? paint : check_painted)(self.stream, *buffer, bytes,
                                                               (unsigned)given->amount);
        return status;
    }
}

static void obey(void)
{
    self.status = carry_out(&self.next);
}

static void open_device(void)
{
    CHECK_OK(tonn_open(getenv(ROLE_VARIABLE), &self.context));
    self.stream = default_stream(tonn_device_at(self.context, 0));
}

static void run_and_reply(void (*step)(void))
{
    const char *message;
    reply answer = {.has_failed_check =
                        case_run(&(test_case){.run = step}, &message) != CASE_PASSED};
    answer.status = self.status;
    snprintf(answer.text, sizeof answer.text, "%s",
             answer.has_failed_check ? message : tonn_last_error());
    (void)send(ORDERS, &answer, sizeof answer, MSG_NOSIGNAL);
}

__attribute__((constructor)) static void serve_if_partner(void)
{
    if (!getenv(ROLE_VARIABLE))
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    run_and_reply(open_device);
    while (recv(ORDERS, &self.next, sizeof self.next, 0) == sizeof self.next)
        run_and_reply(obey);
    exit(tonn_close(self.context) == TONN_OK ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* The case's side. */

static int await_end(partner *other)
{
    int status = 0;
    while (waitpid(other->id, &status, 0) < 0 && errno == EINTR)
        continue;
    other->id = 0;
    close_early(other->orders);
    return status;
}

void kill_partner(partner *other)
{
    if (other->id && kill(other->id, SIGKILL) == 0)
        await_end(other);
}

static void kill_at_end(void *other)
{
    kill_partner(other);
}

void end_partner(partner *other)
{
    close_early(other->orders);
    CHECK_EQ(await_end(other), 0);
}

static char **environment_with(const char *options)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **all = case_memory((count + 2) * sizeof *all);
    memcpy(all, environ, count * sizeof *all);
    all[count] = (char *)case_format(ROLE_VARIABLE "=%s", options);
    return all;
}

partner *start_partner(const char *options, int from, int to)
{
    partner *other = case_memory(sizeof *other);
    socket_pair orders = new_sockets(SOCK_SEQPACKET);
    other->orders = orders.near;
    char **environment = environment_with(options);
    /* Copies, so that putting one in its place cannot close another. */
    const int given[] = {*orders.far, from, to};
    int *copies[COUNT(given)];
    for (size_t i = 0; i < COUNT(given); i++)
        copies[i] = own_descriptor(fcntl(given[i], F_DUPFD_CLOEXEC, FIRST_UNUSED));
    posix_spawn_file_actions_t actions;
    CHECK(posix_spawn_file_actions_init(&actions) == 0);
    for (size_t i = 0; i < COUNT(given); i++)
        posix_spawn_file_actions_adddup2(&actions, *copies[i], ORDERS + (int)i);
    char name[] = "tonnage-partner", *argv[] = {name, NULL};
    int error = posix_spawn(&other->id, "/proc/self/exe", &actions, NULL, argv, environment);
    posix_spawn_file_actions_destroy(&actions);
    if (error == ENOEXEC)
        case_skip("this program cannot run itself again, as under qemu");
    if (error)
        FAIL("cannot start a second process: %s", strerror(error));
    case_defer(kill_at_end, other);
    for (size_t i = 0; i < COUNT(given); i++)
        close_early(copies[i]);
    close_early(orders.far);
    partner_finish(other);
    return other;
}

void partner_begin(partner *other, partner_verb verb, size_t place, uint64_t amount)
{
    const order given = {verb, place, amount};
    CHECK(place < PARTNER_PLACES);
    CHECK_EQ(send(*other->orders, &given, sizeof given, MSG_NOSIGNAL), sizeof given);
}

tonn_status partner_finish(partner *other)
{
    ssize_t length;
    while ((length = recv(*other->orders, &other->last, sizeof other->last, 0)) < 0 &&
           errno == EINTR)
        continue;
    if (length != sizeof other->last) {
        int status = await_end(other);
        if (WIFEXITED(status) && WEXITSTATUS(status) == CANNOT_EXEC)
            case_skip("this program cannot run itself again, as under qemu");
        FAIL("the second process ended, with the wait status %#x", (unsigned)status);
    }
    if (other->last.has_failed_check)
        FAIL("in the second process: %s", other->last.text);
    return other->last.status;
}

tonn_status partner_try(partner *other, partner_verb verb, size_t place, uint64_t amount)
{
    partner_begin(other, verb, place, amount);
    return partner_finish(other);
}

void partner_do(partner *other, partner_verb verb, size_t place, uint64_t amount)
{
    tonn_status status = partner_try(other, verb, place, amount);
    if (status != TONN_OK)
        FAIL("in the second process, order %d gave %s: %s", (int)verb, tonn_status_name(status),
             other->last.text);
}

const char *partner_error(const partner *other)
{
    return other->last.text;
}
