#include "support/sockets.h"

#include <dirent.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void close_owned(void *descriptor)
{
    close_early(descriptor);
}

int *own_descriptor(int descriptor)
{
    CHECK(descriptor >= 0);
    int *owned = case_memory(sizeof *owned);
    *owned = descriptor;
    case_defer(close_owned, owned);
    return owned;
}

void close_early(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

size_t open_descriptor_count(void)
{
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder != NULL);
    size_t count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

socket_pair new_sockets(int type)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) == 0);
    return (socket_pair){own_descriptor(ends[0]), own_descriptor(ends[1])};
}

tonn_buffer new_shareable(tonn_stream *stream, size_t bytes)
{
    NEED(tonn_stream_device(stream), TONN_CAN_SEND);
    const tonn_alloc_options options = {.struct_size = sizeof options, .shareable = 1};
    tonn_buffer buffer;
    tonn_status status = tonn_alloc_with(stream, bytes, &options, &buffer);
    /* A driver may offer pages, and refuse them only now. */
    if (status == TONN_UNSUPPORTED && !is_private(tonn_stream_device(stream)))
        case_skip("%s", tonn_last_error());
    CHECK_OK(status);
    return buffer;
}

tonn_buffer pass_buffer(tonn_stream *from, tonn_buffer buffer, uint32_t flags, tonn_stream *to)
{
    socket_pair sockets = new_sockets(SOCK_STREAM);
    tonn_buffer received;
    CHECK_OK(tonn_buffer_send(from, buffer, *sockets.near, flags));
    CHECK_OK(tonn_buffer_receive(to, *sockets.far, 0, &received));
    close_early(sockets.near);
    close_early(sockets.far);
    return received;
}

raw_message intercept_message(tonn_stream *stream, tonn_buffer buffer, uint32_t flags)
{
    socket_pair sockets = new_sockets(SOCK_SEQPACKET);
    CHECK_OK(tonn_buffer_send(stream, buffer, *sockets.near, flags));
    raw_message raw = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){raw.bytes, sizeof raw.bytes},
                             .msg_iovlen = 1,
                             .msg_control = case_memory(CMSG_SPACE(sizeof(int))),
                             .msg_controllen = CMSG_SPACE(sizeof(int))};
    ssize_t length = recvmsg(*sockets.far, &message, MSG_CMSG_CLOEXEC);
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (length <= 0 || !rights)
        FAIL("tonn_buffer_send wrote no message with a descriptor");
    raw.length = (size_t)length;
    memcpy(&raw.descriptor, CMSG_DATA(rights), sizeof raw.descriptor);
    own_descriptor(raw.descriptor);
    return raw;
}

void write_raw(int socket, const void *bytes, size_t length, int descriptor, size_t copies)
{
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, length}, .msg_iovlen = 1};
    if (copies) {
        message.msg_controllen = CMSG_SPACE(copies * sizeof descriptor);
        struct cmsghdr *rights = message.msg_control = case_memory(message.msg_controllen);
        rights->cmsg_len = CMSG_LEN(copies * sizeof descriptor);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        for (size_t i = 0; i < copies; i++)
            memcpy(CMSG_DATA(rights) + i * sizeof descriptor, &descriptor, sizeof descriptor);
    }
    CHECK_EQ(sendmsg(socket, &message, MSG_NOSIGNAL), length);
}
