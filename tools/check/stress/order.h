/* Keeps the test race-free with the fewest waits that the API's rules allow: a needless wait would
 * hide a block that the pool reused too early. */
#ifndef STRESS_ORDER_H
#define STRESS_ORDER_H

#include <tonnage/tonnage.h>

/* Work to wait for: everything queued on a stream, or else an event. */
typedef struct dependency {
    tonn_stream *stream;
    tonn_event *event;
} dependency;

enum {
    READER_LIMIT = 3
};

/* One buffer's last write (at first, its allocation) and the reads since. */
typedef struct order {
    dependency writer;
    dependency readers[READER_LIMIT];
    size_t reader_count;
} order;

void order_read(order *uses, tonn_stream *stream);
void order_write(order *uses, tonn_stream *stream);

bool order_includes(const order *uses, const tonn_stream *stream);

/* Replaces a stream with events, before it is destroyed or the buffer moves to another thread. */
void order_detach(order *uses, tonn_stream *stream);

/* Forgets everything, without waiting. */
void order_clear(order *uses);

#endif
