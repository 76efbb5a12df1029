/* A packet is a byte for its type, and then its fields, each ended by a zero byte. */
#include "channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

bool channel_send(int channel, unsigned type, const char *const fields[TABLE_MAX_COLUMNS])
{
    char bytes[PACKET_MAX_BYTES] = {(char)type};
    size_t used = 1;
    for (size_t i = 0; i < TABLE_MAX_COLUMNS; i++) {
        const char *field = fields[i] ? fields[i] : "";
        if (strlen(field) >= sizeof bytes - used) {
            errno = EMSGSIZE;
            return false;
        }
        used = (size_t)(stpcpy(bytes + used, field) + 1 - bytes);
    }
    return TEMP_FAILURE_RETRY(send(channel, bytes, used, MSG_NOSIGNAL)) > 0;
}

bool channel_receive(int channel, packet *out)
{
    ssize_t length = TEMP_FAILURE_RETRY(recv(channel, out->bytes, PACKET_MAX_BYTES, 0));
    if (length <= 0)
        return false;
    const char *at = out->bytes + 1, *end = out->bytes + length;
    out->bytes[length] = '\0';
    out->type = (unsigned char)out->bytes[0];
    for (size_t i = 0; i < TABLE_MAX_COLUMNS; i++) {
        out->fields[i] = at < end ? at : "";
        at += at < end ? strlen(at) + 1 : 0;
    }
    return true;
}
