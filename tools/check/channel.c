/* Packs fields into a packet, each ended by a zero byte. */
#include "channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

bool channel_send(int channel, const char *word, const char *const *fields, size_t count)
{
    char packet[MESSAGE_MOST_BYTES];
    size_t used = 0;
    for (size_t i = 0; i <= count; i++) {
        const char *field = i == 0 ? word : fields[i - 1] ? fields[i - 1] : "";
        size_t bytes = strlen(field) + 1;
        if (bytes > sizeof packet - used) {
            errno = EMSGSIZE;
            return false;
        }
        memcpy(packet + used, field, bytes);
        used += bytes;
    }
    ssize_t sent;
    do
        sent = send(channel, packet, used, MSG_NOSIGNAL);
    while (sent < 0 && errno == EINTR);
    return sent > 0;
}

bool channel_receive(int channel, message *out)
{
    ssize_t bytes;
    do
        bytes = recv(channel, out->bytes, MESSAGE_MOST_BYTES, 0);
    while (bytes < 0 && errno == EINTR);
    if (bytes <= 0)
        return false;
    const char *at = out->bytes, *end = out->bytes + bytes;
    out->bytes[bytes] = '\0';
    for (size_t i = 0; i < MESSAGE_MOST_FIELDS; i++) {
        out->fields[i] = at < end ? at : "";
        if (at < end)
            at += strlen(at) + 1;
    }
    return true;
}

bool message_is(const message *heard, const char *word)
{
    return strcmp(heard->fields[0], word) == 0;
}
