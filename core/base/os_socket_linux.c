#include "base/os_socket.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/os_linux.h"
#include "util/numbers.h"

#ifndef SCM_PIDFD
#define SCM_PIDFD 4
#endif

enum {
    /* Room for the credentials and the security label that the socket may be set to add. */
    CONTROL_BYTES = 1024,
    LONGEST_POLL_MS = 1 << 30
};

typedef union control_space {
    size_t alignment;
    char bytes[CONTROL_BYTES];
} control_space;

static int disable_cancel(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

static void restore_cancel(int state)
{
    pthread_setcancelstate(state, &state);
}

static tonn_status fail_closed(void)
{
    return TONN_DRIVER_FAIL(TONN_CLOSED, "the other end of the socket has closed");
}

static tonn_status fail_with(int socket, int error)
{
    if (error == EPIPE || error == ECONNRESET || error == ECONNREFUSED)
        return fail_closed();
    if (error == ETOOMANYREFS)
        return TONN_DRIVER_FAIL(TONN_OUT_OF_HOST_MEMORY,
                                "too many descriptors are waiting in sockets; receive some, or "
                                "raise ulimit -n");
    return TONN_DRIVER_FAIL(
        error == ENOMEM || error == ENOBUFS ? TONN_OUT_OF_HOST_MEMORY : TONN_INVALID_ARGUMENT,
        "descriptor %d does not work as a connected Unix socket: %s", socket, strerror(error));
}

tonn_status tonn_os_socket_of(int descriptor, tonn_os_socket *out)
{
    int domain, type;
    if (getsockopt(descriptor, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain}) != 0 ||
        getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0)
        return fail_with(descriptor, errno);
    /* Any other kind would drop the descriptor and report success. */
    if (domain != AF_UNIX)
        return TONN_DRIVER_FAIL(TONN_INVALID_ARGUMENT,
                                "descriptor %d is not a Unix socket, and no other kind can carry "
                                "memory",
                                descriptor);
    *out = (tonn_os_socket){descriptor, type == SOCK_STREAM, type == SOCK_DGRAM};
    return TONN_OK;
}

/* Waits for `events`, and may return early. False if the deadline had already passed. */
static bool await(int socket, short events, uint64_t deadline_us, bool *is_hung_up)
{
    uint64_t left_us = tonn_sub_or_zero(deadline_us, tonn_os_clock_us());
    struct pollfd watch = {.fd = socket, .events = events};
    if (left_us && poll(&watch, 1, (int)tonn_min(left_us / 1000 + 1, LONGEST_POLL_MS)) > 0)
        *is_hung_up = watch.revents & (POLLHUP | POLLRDHUP);
    return left_us != 0;
}

static uint64_t send_deadline_us(int socket)
{
    struct timeval limit;
    if (getsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, &(socklen_t){sizeof limit}) != 0 ||
        !timerisset(&limit) || limit.tv_sec > INT32_MAX)
        return UINT64_MAX;
    return tonn_os_clock_us() + (uint64_t)limit.tv_sec * 1000000 + (uint64_t)limit.tv_usec;
}

static tonn_status send_all(int socket, struct msghdr *message)
{
    uint64_t deadline_us = send_deadline_us(socket);
    struct iovec *rest = message->msg_iov;
    for (bool is_hung_up = false; rest->iov_len;) {
        ssize_t length = sendmsg(socket, message, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (length >= 0) {
            *rest = (struct iovec){(char *)rest->iov_base + length, rest->iov_len - (size_t)length};
            message->msg_controllen = 0;
        } else if (errno != EAGAIN && errno != EINTR) {
            return fail_with(socket, errno);
        } else if (is_hung_up) {
            return fail_closed();
        } else if (!await(socket, POLLOUT, deadline_us, &is_hung_up)) {
            return TONN_DRIVER_FAIL(TONN_TIMEOUT, "the socket was still full at its SO_SNDTIMEO");
        }
    }
    return TONN_OK;
}

tonn_status tonn_os_socket_send(tonn_os_socket socket, const void *bytes, size_t length,
                                int descriptor)
{
    control_space control = {.bytes = ""};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, length},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_SPACE(sizeof descriptor)};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_len = CMSG_LEN(sizeof descriptor);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    int cancel_state = disable_cancel();
    tonn_status status = send_all(socket.descriptor, &message);
    restore_cancel(cancel_state);
    return status;
}

static void take_descriptors(struct msghdr *message, tonn_os_delivery *delivery)
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part; part = CMSG_NXTHDR(message, part)) {
        bool are_rights = part->cmsg_type == SCM_RIGHTS;
        if (part->cmsg_level != SOL_SOCKET || !(are_rights || part->cmsg_type == SCM_PIDFD))
            continue;
        for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len; at += sizeof(int)) {
            int descriptor;
            memcpy(&descriptor, CMSG_DATA(part) + at, sizeof descriptor);
            if (are_rights && delivery->descriptor_count++ == 0)
                delivery->descriptor = descriptor;
            else if (descriptor >= 0)
                (void)close(descriptor);
        }
    }
}

/* As recvmsg, with no wait. */
static ssize_t receive_part(int socket, char *bytes, size_t capacity, tonn_os_delivery *delivery)
{
    control_space control;
    struct msghdr message = {
        .msg_iov = &(struct iovec){bytes + delivery->length, capacity - delivery->length},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof control};
    unsigned reserved = tonn_os_reserve_standard_descriptors();
    ssize_t length = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    tonn_os_release_standard_descriptors(reserved);
    if (length < 0)
        return length;
    take_descriptors(&message, delivery);
    delivery->length += (size_t)length;
    delivery->is_too_long |= (message.msg_flags & MSG_TRUNC) != 0;
    delivery->has_lost_descriptors |= (message.msg_flags & MSG_CTRUNC) != 0;
    return length;
}

static tonn_status await_part(tonn_os_socket socket, void *bytes, size_t capacity,
                              uint64_t deadline_us, tonn_os_delivery *delivery)
{
    for (bool is_hung_up = false;;) {
        ssize_t length = receive_part(socket.descriptor, bytes, capacity, delivery);
        if (length >= 0)
            return length || socket.is_datagram ? TONN_OK : fail_closed();
        /* A peer that ends with unread data causes one reset. What it sent is still there. */
        if (errno == EINTR || errno == ECONNRESET)
            continue;
        if (errno != EAGAIN)
            return fail_with(socket.descriptor, errno);
        if (is_hung_up)
            return fail_closed();
        if (!await(socket.descriptor, POLLIN | POLLRDHUP, deadline_us, &is_hung_up))
            return TONN_DRIVER_FAIL(TONN_TIMEOUT, "no message had come at the timeout");
    }
}

tonn_status tonn_os_socket_receive(tonn_os_socket socket, void *bytes, size_t capacity,
                                   uint64_t deadline_us, tonn_os_delivery *delivery)
{
    int cancel_state = disable_cancel();
    tonn_status status = await_part(socket, bytes, capacity, deadline_us, delivery);
    restore_cancel(cancel_state);
    return status;
}

void tonn_os_descriptor_close(int descriptor)
{
    int cancel_state = disable_cancel();
    (void)close(descriptor);
    restore_cancel(cancel_state);
}

uint64_t tonn_os_unique_number(void)
{
    static _Atomic uint64_t count;
    uint64_t number;
    int cancel_state = disable_cancel();
    if (getrandom(&number, sizeof number, GRND_NONBLOCK) != sizeof number)
        number = (tonn_os_clock_us() + count++) ^ (uint64_t)getpid() << 42;
    restore_cancel(cancel_state);
    return number;
}
