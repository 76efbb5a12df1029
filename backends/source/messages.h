/* Turns what clang, hiprtc or NVRTC has printed into errors on the user's own lines. */
#ifndef TONN_SOURCE_MESSAGES_H
#define TONN_SOURCE_MESSAGES_H

typedef struct {
    char text[4096];
} tonn_messages;

/* Gives one error to a line, each with `remark` after it. One in the prelude, whose file is in
 * `folder`, is moved to the user's line that led to it. If there are none, the compiler itself has
 * failed. The log is changed. */
tonn_messages tonn_messages_pick(char *log, const char *folder, const char *remark);

#endif
