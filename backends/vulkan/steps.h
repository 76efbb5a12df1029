/* A stream is a list of steps, numbered from 1. A step is issued once it has been submitted to the
 * queue or, if it is the host's, has run. Steps are issued in order, and only when nothing but
 * earlier work in the queue stands in their way. So a stream that waits holds up no other.
 *
 * Whichever thread finds a step ready issues it. What takes waiting is left to the stream's worker.
 * The functions here need the stream's lock, unless they take a point. */
#ifndef TONN_VULKAN_STEPS_H
#define TONN_VULKAN_STEPS_H

#include "batch.h"
#include "clock.h"
#include "staging.h"

/* The end of a stream's first `number` steps. It holds a reference to the stream. */
typedef struct {
    tonn_driver_stream *stream;
    uint64_t number;
    uint64_t value; /* the number of the last of them that goes to the queue */
} tonn_vk_point;

typedef enum {
    TONN_VK_SUBMIT, /* it gives the stream's semaphore its number */
    TONN_VK_GATE,
    TONN_VK_FUNCTION,
    TONN_VK_TRANSFERS
} tonn_vk_step_kind;

typedef struct tonn_vk_step {
    struct tonn_vk_step *next;
    tonn_driver_stream *stream;
    uint64_t number;
    tonn_vk_step_kind kind;
    bool is_open; /* later operations may join it; only the newest step can be open */
    bool is_held; /* a gate that is shut, or a batch that a launch callback is recording into */
    uint64_t operation_count;
    uint64_t work_bytes;

    tonn_vk_point after; /* what a submission waits for, unless its stream is NULL */
    tonn_vk_batch batch; /* all zeros if it only waits */
    tonn_vk_timestamp *timestamp;
    int64_t opened_ns;

    tonn_host_function function;
    void *user_data;
    tonn_vk_transfers transfers;
} tonn_vk_step;

enum {
    TONN_VK_SPARE_BATCHES = 16
};

/* `lock` guards what follows it. It is not held during a wait or a callback, nor together with
 * another stream's. */
struct tonn_driver_stream {
    tonn_driver_device *device;
    tonn_vk_queue *queue;
    VkSemaphore semaphore;
    pthread_t worker;
    atomic_size_t reference_count; /* its owner, and its points */

    pthread_mutex_t lock;
    pthread_cond_t has_work;   /* for the worker */
    pthread_cond_t has_issued; /* for those who wait for a point */
    bool is_stopping;
    size_t awaiting_count; /* threads that are waiting for the semaphore */

    tonn_vk_step *oldest;  /* the first that is not known to have run */
    tonn_vk_step *pending; /* the first that is not issued */
    tonn_vk_step *newest;
    uint64_t added_count;
    _Atomic uint64_t issued_count; /* other streams read it without the lock */
    uint64_t retired_count;
    uint64_t backlog;        /* the operations that are not retired, and a weight for each step */
    uint64_t stalled_number; /* the last step that throttling gave up waiting for */

    /* Values of the semaphore, in falling order. */
    uint64_t added_value;
    uint64_t submitted_value;
    uint64_t previous_value; /* of the submission before the last */
    uint64_t reached_value;

    /* The first failure is permanent. From that step on, only host functions run. */
    tonn_vk_error failure;
    uint64_t failed_number;

    tonn_vk_batch spares[TONN_VK_SPARE_BATCHES];
    size_t spare_count;
    tonn_vk_hazards hazards; /* of the newest batch */
};

/* Closes the newest step, and adds a copy of `model`. Returns NULL if the host has no memory. */
tonn_vk_step *tonn_vk_steps_add(tonn_driver_stream *stream, const tonn_vk_step *model);

/* Makes the newest step an open batch that no callback holds. */
tonn_vk_error tonn_vk_steps_open_batch(tonn_driver_stream *stream);

/* Counts operations in the newest step, and closes that if it is full. `work_bytes` is what they
 * write, which stands for their time on the device. */
void tonn_vk_steps_count(tonn_driver_stream *stream, uint64_t operation_count, uint64_t work_bytes);

/* Issues the steps that are ready. Flushing closes the newest first. */
void tonn_vk_steps_advance(tonn_driver_stream *stream);
void tonn_vk_steps_flush(tonn_driver_stream *stream);

/* Marks the pending step as issued. */
void tonn_vk_steps_pass(tonn_driver_stream *stream, tonn_vk_error error);

/* Waits until the semaphore has a value that was submitted. It releases the lock meanwhile. */
void tonn_vk_steps_await(tonn_driver_stream *stream, uint64_t value);

/* Waits while the backlog is long and shrinking, so that a caller who never syncs cannot fill the
 * host's memory. It releases the lock meanwhile. */
void tonn_vk_steps_throttle(tonn_driver_stream *stream);

/* An error if the stream can take no more work for the device. */
tonn_vk_error tonn_vk_steps_check(const tonn_driver_stream *stream);

/* Flushes the stream, and returns its end. */
tonn_vk_point tonn_vk_steps_end(tonn_driver_stream *stream);

tonn_vk_point tonn_vk_point_copy(const tonn_vk_point *point);
void tonn_vk_point_release(tonn_vk_point *point);
/* These give the failure of any step before the point, once the work before that has run. */
tonn_vk_error tonn_vk_point_query(const tonn_vk_point *point, bool *is_done);
tonn_vk_error tonn_vk_point_sync(const tonn_vk_point *point);
/* Waits until work that is submitted to `queue` will follow the point. */
void tonn_vk_point_await(const tonn_vk_point *point, const tonn_vk_queue *queue);

/* The last reference frees the stream. */
void tonn_vk_stream_release(tonn_driver_stream *stream);

#endif
