/* The protocol between tonnage check and its workers: packets of text fields, on a socket.
 *
 *   command                          reply
 *   COMMAND_LIST OVERRIDES SELECTOR  a packet for each row of the first four tables, then a result
 *   COMMAND_OPEN OPTIONS             a result; the devices stay open until the worker exits
 *   COMMAND_RUN OPTIONS CASE         a result
 *
 * A result's one field is a message. A worker exits when its socket closes. */
#ifndef CHECK_CHANNEL_H
#define CHECK_CHANNEL_H

#include "common/command.h"
#include "common/table.h"

/* A worker is this program, run again with this one argument and the socket as standard input. */
#define WORKER_ARGUMENT "check-worker"
exit_code run_check_worker(void);

/* The tables of the report. A packet with one of these as its type is a row of that table. */
enum {
    BACKENDS,
    DEVICES,
    LINKS,
    OPTIONS,
    RUNS,
    SKIPS,
    FAILURES,
    TABLE_COUNT
};

enum {
    COMMAND_LIST = TABLE_COUNT,
    COMMAND_OPEN,
    COMMAND_RUN,
    RESULT_PASSED,
    RESULT_FAILED,
    RESULT_SKIPPED,
    RESULT_BAD_OPTIONS,
    PACKET_MAX_BYTES = 64 << 10
};

typedef struct packet {
    unsigned type;
    const char *fields[TABLE_MAX_COLUMNS]; /* "" after the last that was sent */
    char bytes[PACKET_MAX_BYTES + 1];
} packet;

/* A NULL field arrives as "". Fails if the packet is too long or the other side has closed. */
bool channel_send(int channel, unsigned type, const char *const fields[TABLE_MAX_COLUMNS]);
#define CHANNEL_SEND(channel, type, ...)                                                           \
    channel_send(channel, type, (const char *[TABLE_MAX_COLUMNS]){__VA_ARGS__})

/* Waits for a packet. Returns false once the other side has closed. */
bool channel_receive(int channel, packet *out);

#endif
