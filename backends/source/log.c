#include "source/log.h"

#include <stdio.h>
#include <string.h>

enum {
    MESSAGE_BYTES = 800,
    MOST_LINE_BYTES = 390
};

/* "source:3:5: error: ..." from clang, "source(3): error: ..." from NVRTC, or "error: source:3:5:
 * ..." from PoCL. An excerpt of the source may have the word too, but not the colon. */
static bool is_error(const char *line, size_t length)
{
    return memmem(line, length, "error:", 6) || memmem(line, length, "error #", 7) ||
           memmem(line, length, "error   :", 9);
}

tonn_status tonn_source_refuse(const tonn_backend_host *host, const char *log)
{
    char message[MESSAGE_BYTES] = "";
    size_t used = 0;
    for (const char *line = log; *line; line += strspn(line, "\n")) {
        const size_t length = strcspn(line, "\n");
        char entry[MOST_LINE_BYTES + 2];
        const size_t entry_length =
            (size_t)snprintf(entry, sizeof entry, "\n%.*s",
                             length < MOST_LINE_BYTES ? (int)length : MOST_LINE_BYTES, line);
        /* A kernel's header is written more than once, and so are its errors. */
        if (is_error(line, length) && !strstr(message, entry)) {
            if (used + entry_length >= sizeof message)
                break;
            memcpy(message + used, entry, entry_length + 1);
            used += entry_length;
        }
        line += length;
    }
    return host->fail(TONN_INVALID_ARGUMENT, "%.*s", MESSAGE_BYTES,
                      used   ? message + 1
                      : *log ? log
                             : "the compiler gave no reason");
}
