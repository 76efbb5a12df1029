/* Every kind of socket, and what may happen on one. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "support/clock.h"
#include "support/pattern.h"
#include "support/sockets.h"

enum {
    BYTES = 4096,
    SHORT_WAIT_MS = 20
};

static const int types[] = {SOCK_STREAM, SOCK_SEQPACKET, SOCK_DGRAM};

static tonn_buffer new_painted_shareable(tonn_stream *stream, unsigned seed)
{
    tonn_buffer buffer = new_shareable(stream, BYTES);
    paint(stream, buffer, BYTES, seed);
    return buffer;
}

static void check_receives(tonn_stream *stream, int socket, unsigned seed)
{
    tonn_buffer buffer;
    CHECK_OK(tonn_buffer_receive(stream, socket, LONG_WAIT_MS, &buffer));
    check_painted(stream, buffer, BYTES, seed);
    CHECK_OK(tonn_free(stream, buffer));
}

FIXTURE_CASE(sockets, buffers_and_the_programs_own_data_keep_their_order_on_every_type)
{
    const size_t descriptor_count = open_descriptor_count();
    for (size_t i = 0; i < 2 * COUNT(types); i++) {
        case_note("type %d, %s", types[i / 2], i % 2 ? "not blocking" : "blocking");
        socket_pair pair = new_sockets(types[i / 2] | (i % 2 ? SOCK_NONBLOCK : 0));
        CHECK(setsockopt(*pair.far, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0);
        for (unsigned seed = 0; seed < 3; seed++) {
            tonn_buffer buffer = new_painted_shareable(f.stream, seed);
            CHECK_OK(tonn_buffer_send(f.stream, buffer, *pair.near, 0));
            CHECK_OK(tonn_buffer_send(f.stream, buffer, *pair.near, TONN_SEND_READ_ONLY));
            write_raw(*pair.near, "name", 5, -1, 0);
            CHECK_OK(tonn_free(f.stream, buffer));
        }
        for (unsigned seed = 0; seed < 3; seed++) {
            char name[5];
            check_receives(f.stream, *pair.far, seed);
            check_receives(f.stream, *pair.far, seed);
            CHECK_EQ(read(*pair.far, name, sizeof name), sizeof name);
            CHECK_TEXT(name, "name");
        }
        tonn_buffer none;
        int64_t started_ms = now_ms();
        CHECK_FAILS(tonn_buffer_receive(f.stream, *pair.far, SHORT_WAIT_MS, &none), TONN_TIMEOUT);
        CHECK_AT_LEAST(now_ms() - started_ms, SHORT_WAIT_MS - 1);
        CHECK_EQ((fcntl(*pair.far, F_GETFL) & O_NONBLOCK) != 0, i % 2);
        close_early(pair.near);
        close_early(pair.far);
    }
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(open_descriptor_count(), descriptor_count);
}

FIXTURE_CASE(sockets, closed_end_raises_no_signal_and_loses_no_message_that_was_sent)
{
    tonn_buffer buffer = new_painted_shareable(f.stream, 1), none;
    for (size_t i = 0; i < COUNT(types); i++) {
        case_note("type %d", types[i]);
        socket_pair pair = new_sockets(types[i]);
        CHECK_OK(tonn_buffer_send(f.stream, buffer, *pair.near, 0));
        /* The end that closes leaves this unread, which resets the connection. */
        write_raw(*pair.far, "x", 1, -1, 0);
        close_early(pair.near);
        check_receives(f.stream, *pair.far, 1);
        /* A datagram socket is never told that its peer has gone. */
        if (types[i] == SOCK_DGRAM)
            CHECK(shutdown(*pair.far, SHUT_RD) == 0);
        CHECK_FAILS(tonn_buffer_receive(f.stream, *pair.far, UINT64_MAX, &none), TONN_CLOSED);
        CHECK_FAILS(tonn_buffer_send(f.stream, buffer, *pair.far, 0), TONN_CLOSED);
    }
}

FIXTURE_CASE(sockets, descriptor_that_is_no_connected_unix_socket_is_refused)
{
    tonn_buffer buffer = new_shareable(f.stream, BYTES), none;
    const int others[] = {*own_descriptor(open("/dev/null", O_RDWR | O_CLOEXEC)),
                          *own_descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)),
                          *own_descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))};
    for (size_t i = 0; i < COUNT(others); i++) {
        CHECK_FAILS(tonn_buffer_send(f.stream, buffer, others[i], 0), TONN_INVALID_ARGUMENT);
        CHECK_SAYS("Unix socket");
        CHECK_FAILS(tonn_buffer_receive(f.stream, others[i], UINT64_MAX, &none),
                    TONN_INVALID_ARGUMENT);
        CHECK_SAYS("Unix socket");
    }
}

FIXTURE_CASE(sockets, message_in_parts_is_joined_and_half_of_one_ends_at_the_timeout)
{
    raw_message raw = intercept_message(f.stream, new_painted_shareable(f.stream, 1), 0);
    socket_pair pair = new_sockets(SOCK_STREAM);
    const size_t descriptor_count = open_descriptor_count(), half = raw.length / 2;
    tonn_buffer none;
    write_raw(*pair.near, raw.bytes, half, raw.descriptor, 1);
    CHECK_FAILS(tonn_buffer_receive(f.stream, *pair.far, SHORT_WAIT_MS, &none), TONN_TIMEOUT);
    CHECK_SAYS(case_format("only %zu of", half));
    write_raw(*pair.near, "hello", 5, -1, 0);
    CHECK_FAILS(tonn_buffer_receive(f.stream, *pair.far, UINT64_MAX, &none), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("not from tonn_buffer_send");
    write_raw(*pair.near, raw.bytes, 3, raw.descriptor, 1);
    write_raw(*pair.near, raw.bytes + 3, raw.length - 3, -1, 0);
    check_receives(f.stream, *pair.far, 1);
    write_raw(*pair.near, raw.bytes, half, raw.descriptor, 1);
    CHECK(shutdown(*pair.near, SHUT_WR) == 0);
    CHECK_FAILS(tonn_buffer_receive(f.stream, *pair.far, UINT64_MAX, &none), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("truncated");
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(open_descriptor_count(), descriptor_count);
}

typedef struct transfer {
    tonn_stream *stream;
    int socket;
    tonn_buffer buffer; /* to send; if it is zero, the thread receives it */
    tonn_status status;
    pthread_t thread;
    atomic_bool has_ended;
} transfer;

static void *run_transfer(void *argument)
{
    transfer *self = argument;
    self->status = self->buffer.id
                       ? tonn_buffer_send(self->stream, self->buffer, self->socket, 0)
                       : tonn_buffer_receive(self->stream, self->socket, UINT64_MAX, &self->buffer);
    self->has_ended = true;
    return NULL;
}

static void ignore_signal(int number)
{
    (void)number;
}

/* Starts a call that must block, and interrupts it with signals. */
static transfer *start_blocked(tonn_stream *stream, int socket, tonn_buffer buffer)
{
    transfer *self = case_memory(sizeof *self);
    *self = (transfer){.stream = stream, .socket = socket, .buffer = buffer};
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore_signal}, NULL) == 0);
    CHECK(pthread_create(&self->thread, NULL, run_transfer, self) == 0);
    for (int i = 0; i < SHORT_WAIT_MS && !self->has_ended; i++) {
        pthread_kill(self->thread, SIGUSR1);
        usleep(1000);
    }
    CHECK(!self->has_ended);
    return self;
}

static void check_succeeds(transfer *call)
{
    CHECK(pthread_join(call->thread, NULL) == 0);
    CHECK_EQ(call->status, TONN_OK);
}

FIXTURE_CASE(sockets, calls_wait_through_signals_and_a_send_obeys_the_sockets_timeout)
{
    tonn_buffer buffer = new_painted_shareable(f.stream, 1);
    for (size_t i = 0; i < COUNT(types); i++) {
        case_note("type %d", types[i]);
        socket_pair pair = new_sockets(types[i] | SOCK_NONBLOCK);
        transfer *receiver = start_blocked(f.stream, *pair.far, (tonn_buffer){0});
        CHECK_OK(tonn_buffer_send(f.stream, buffer, *pair.near, 0));
        check_succeeds(receiver);
        check_painted(f.stream, receiver->buffer, BYTES, 1);

        size_t filler_count = 0;
        while (write(*pair.near, "x", 1) == 1)
            filler_count++;
        struct timeval limit = {.tv_usec = SHORT_WAIT_MS * 1000L};
        CHECK(setsockopt(*pair.near, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0);
        CHECK_FAILS(tonn_buffer_send(f.stream, buffer, *pair.near, 0), TONN_TIMEOUT);
        limit.tv_usec = 0;
        CHECK(setsockopt(*pair.near, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0);
        transfer *sender = start_blocked(f.stream, *pair.near, buffer);
        while (filler_count--)
            CHECK_EQ(read(*pair.far, &(char){0}, 1), 1);
        check_succeeds(sender);
        check_receives(f.stream, *pair.far, 1);
    }
}

FIXTURE_CASE(sockets, every_descriptor_that_the_library_keeps_is_closed_on_exec)
{
    int first = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), kept_count = 0;
    bool was_open[64];
    close(first);
    for (int i = 0; i < (int)COUNT(was_open); i++)
        was_open[i] = fcntl(first + i, F_GETFD) >= 0;
    pass_buffer(f.stream, new_shareable(f.stream, BYTES), TONN_SEND_READ_ONLY, f.stream);
    for (int i = 0; i < (int)COUNT(was_open); i++) {
        int flags = was_open[i] ? -1 : fcntl(first + i, F_GETFD);
        CHECK(flags < 0 || (flags & FD_CLOEXEC));
        kept_count += flags >= 0;
    }
    CHECK_EQ(kept_count, 2);
}

static void restore_limit(void *limit)
{
    CHECK(setrlimit(RLIMIT_NOFILE, limit) == 0);
}

FIXTURE_CASE(sockets, process_with_no_descriptor_to_spare_is_told_so)
{
    tonn_buffer buffer = new_painted_shareable(f.stream, 1), none;
    socket_pair pair = new_sockets(SOCK_STREAM);
    for (int i = 0; i < 2; i++)
        CHECK_OK(tonn_buffer_send(f.stream, buffer, *pair.near, 0));
    struct rlimit *old = case_memory(sizeof *old);
    CHECK(getrlimit(RLIMIT_NOFILE, old) == 0);
    case_defer(restore_limit, old);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){STDERR_FILENO + 1, old->rlim_max}) == 0);
    CHECK_FAILS(tonn_buffer_receive(f.stream, *pair.far, 0, &none), TONN_OUT_OF_HOST_MEMORY);
    CHECK_SAYS("ulimit -n");
    CHECK_FAILS(tonn_buffer_send(f.stream, buffer, *pair.near, 0), TONN_OUT_OF_HOST_MEMORY);
    CHECK_SAYS("ulimit -n");
    restore_limit(old);
    check_receives(f.stream, *pair.far, 1);
}
