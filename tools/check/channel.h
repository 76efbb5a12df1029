/* What the command and a worker say to each other: messages of text fields, on a packet socket.
 *
 *   order                      answer
 *   list OVERRIDES SELECTOR    a message "SHEET CELL..." for each row, then a verdict
 *   open OPTIONS               a verdict; the devices stay open until the worker exits
 *   run OPTIONS CASE           a verdict
 *
 * A verdict is one of the words below and a sentence. A worker exits when its channel closes. */
#ifndef CHECK_CHANNEL_H
#define CHECK_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>

#define ORDER_LIST "list"
#define ORDER_OPEN "open"
#define ORDER_RUN "run"

#define VERDICT_PASSED "passed"
#define VERDICT_FAILED "failed"
#define VERDICT_SKIPPED "skipped"
#define VERDICT_REFUSED "refused" /* the user's options are wrong */

enum {
    MESSAGE_MOST_FIELDS = 16,
    MESSAGE_MOST_BYTES = 64 << 10
};

typedef struct message {
    const char *fields[MESSAGE_MOST_FIELDS]; /* "" past the last that was sent */
    char bytes[MESSAGE_MOST_BYTES + 1];
} message;

/* A NULL field arrives as "". False if the message is too long, or nobody is listening. */
bool channel_send(int channel, const char *word, const char *const *fields, size_t count);
#define CHANNEL_SEND(channel, word, ...)                                                           \
    channel_send(channel, word, (const char *[]){__VA_ARGS__},                                     \
                 sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *))

/* Waits for one. False once the other side has closed. */
bool channel_receive(int channel, message *out);

bool message_is(const message *heard, const char *word);

#endif
