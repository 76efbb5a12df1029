/* The fragment passes a buffer through `sockets`, and reads `text` from it. */
#include <sys/socket.h>

#include "../frame.h"

void frame(void)
{
    int sockets[2];
    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
#include "block.c"
    assert(strcmp(text, "hello") == 0);
}
