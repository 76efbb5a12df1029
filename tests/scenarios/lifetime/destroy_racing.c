/* Threads make every kind of call on a stream and an event, which the case keeps replacing. Most
 * faults would be caught by the sanitizers or by the stand-ins' own checks. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#include "support/fixture.h"
#include "tensor/dlpack_abi.h"

enum {
    USERS = 2,
    ROUNDS = 600,
    BYTES = 4096,
    CALL_KINDS = 18
};

typedef struct stage {
    fixture f;
    tonn_stream *far;
    tonn_stream *_Atomic stream;
    tonn_event *_Atomic event;
    atomic_bool is_over;
} stage;

typedef struct user {
    stage *shared;
    unsigned next_kind;
    tonn_buffer near, other, far;
    unsigned char host[BYTES];
    char failure[512];
    pthread_t thread;
} user;

static void do_nothing(void *unused)
{
    (void)unused;
}

static int launch_nothing(const tonn_launch *launch)
{
    (void)launch;
    return 0;
}

static tonn_status submit(const user *self, tonn_stream *stream)
{
    return tonn_submit(stream, &(tonn_work){.struct_size = sizeof(tonn_work),
                                            .kernels = &(tonn_kernel){self->shared->f.info.backend,
                                                                      launch_nothing},
                                            .kernel_count = 1,
                                            .uses = &(tonn_use){self->near, TONN_WRITES, 0, 0},
                                            .use_count = 1});
}

/* If the free on `stream` is refused, the buffer is freed on `home`. */
static tonn_status allocate_and_free(tonn_stream *home, tonn_stream *from, tonn_stream *stream,
                                     uint32_t dedicated)
{
    tonn_alloc_options options = {
        .struct_size = sizeof options, .timeout_ms = 1000, .dedicated = dedicated};
    tonn_buffer buffer;
    tonn_status status = tonn_alloc_with(from, BYTES, &options, &buffer);
    if (status == TONN_OK && (status = tonn_free(stream, buffer)) == TONN_STALE_HANDLE)
        status = tonn_free(home, buffer);
    return status;
}

static tonn_status free_pinned(tonn_device *device, tonn_stream *stream)
{
    void *pinned;
    tonn_status status = tonn_host_alloc(device, BYTES, &pinned);
    if (status == TONN_OK && (status = tonn_host_free_async(stream, pinned)) == TONN_STALE_HANDLE)
        status = tonn_host_free(device, pinned);
    return status;
}

static tonn_status export_and_end(const user *self, tonn_stream *stream)
{
    tonn_tensor tensor = {.struct_size = sizeof tensor};
    struct DLManagedTensorVersioned *exported = NULL;
    tonn_status status = tonn_tensor_view(self->shared->f.context, self->near, 0, TONN_UINT8,
                                          &(int64_t){BYTES}, 1, &tensor);
    if (status == TONN_OK)
        status = tonn_dlpack_export(stream, &tensor, 0, &exported);
    if (exported)
        exported->deleter(exported);
    return status;
}

static tonn_status record_and_time(tonn_stream *stream, tonn_event *start)
{
    tonn_event *end;
    double milliseconds;
    tonn_status status = tonn_event_record(stream, &end);
    if (status == TONN_OK)
        status = tonn_event_elapsed_ms(start, end, &milliseconds);
    (void)tonn_event_destroy(end);
    return status;
}

static tonn_status make_call(user *self, tonn_stream *stream, tonn_event *event)
{
    const stage *shared = self->shared;
    tonn_stream *home = shared->f.stream;
    void *native;
    bool done;
    switch (self->next_kind++ % CALL_KINDS) {
    case 0:
        return tonn_fill(stream, self->near, 0, "x", 1, BYTES);
    case 1:
        return tonn_write(stream, self->near, 0, self->host, BYTES);
    case 2:
        return tonn_read(stream, self->host, self->near, 0, BYTES);
    case 3:
        return tonn_copy(stream, self->other, 0, self->near, 0, BYTES);
    case 4:
        return tonn_copy(stream, self->far, 0, self->near, 0, BYTES);
    case 5:
        return submit(self, stream);
    case 6:
        return tonn_stream_call(stream, do_nothing, NULL);
    case 7:
        return tonn_stream_wait(stream, shared->far);
    case 8:
        return tonn_stream_wait(shared->far, stream);
    case 9:
        return tonn_stream_wait_event(stream, event);
    case 10:
        return allocate_and_free(home, stream, stream, self->next_kind % 5 == 0);
    case 11:
        return allocate_and_free(home, shared->far, stream, 0);
    case 12:
        return free_pinned(tonn_stream_device(self->next_kind % 5 ? home : shared->far), stream);
    case 13:
        return export_and_end(self, stream);
    case 14:
        return record_and_time(stream, event);
    case 15:
        return tonn_event_query(event, &done);
    case 16:
        return tonn_stream_native(stream, &native);
    default:
        return tonn_event_sync(event);
    }
}

/* Fresh buffers, which any stream may use. They are freed under whatever work the call has left. */
static tonn_status renew_buffers(user *self)
{
    tonn_stream *streams[] = {self->shared->f.stream, self->shared->f.stream, self->shared->far};
    tonn_buffer *buffers[] = {&self->near, &self->other, &self->far};
    tonn_status status = TONN_OK;
    for (size_t i = 0; status == TONN_OK && i < COUNT(buffers); i++)
        if ((status = tonn_free(streams[i], *buffers[i])) == TONN_OK &&
            (status = tonn_alloc(streams[i], BYTES, buffers[i])) == TONN_OK)
            status = tonn_stream_sync(streams[i]);
    return status;
}

static void *use(void *argument)
{
    user *self = argument;
    stage *shared = self->shared;
    while (!shared->is_over) {
        tonn_status status = renew_buffers(self);
        tonn_stream *stream = shared->stream;
        tonn_event *event = shared->event;
        if (status == TONN_OK)
            status = make_call(self, stream, event);
        if (status != TONN_OK && status != TONN_STALE_HANDLE)
            snprintf(self->failure, sizeof self->failure, "%s", tonn_last_error());
    }
    return NULL;
}

static void stop_users(void *argument)
{
    user *users = argument;
    users->shared->is_over = true;
    for (size_t i = 0; i < USERS; i++)
        CHECK_EQ(pthread_join(users[i].thread, NULL), 0);
    for (size_t i = 0; i < USERS; i++)
        CHECK_TEXT(users[i].failure, "");
}

static stage *start_users(void)
{
    stage *shared = case_memory(sizeof *shared);
    shared->f = open_target("");
    shared->far = default_stream(second_device(&shared->f));
    shared->stream = shared->f.stream;
    shared->event = new_event(shared->f.stream);
    user *users = case_memory(USERS * sizeof *users);
    for (unsigned i = 0; i < USERS; i++) {
        users[i] = (user){.shared = shared, .next_kind = 7 * i};
        CHECK_EQ(pthread_create(&users[i].thread, NULL, use, &users[i]), 0);
    }
    case_defer(stop_users, users);
    return shared;
}

/* After a short sleep, destroys the stream and an event of it, whatever the other threads are
 * doing. */
static void offer_and_destroy(stage *shared, tonn_stream *stream)
{
    tonn_event *event = new_event(stream);
    shared->event = event;
    shared->stream = stream;
    nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
    CHECK_OK(tonn_stream_destroy(stream));
    CHECK_OK(tonn_event_destroy(event));
}

CASE(destroy_racing, call_on_an_own_stream_succeeds_or_is_stale)
{
    stage *shared = start_users();
    for (int round = 0; round < ROUNDS; round++)
        offer_and_destroy(shared, new_stream(shared->f.device));
}

CASE(destroy_racing, lender_may_destroy_its_stream_as_soon_as_the_loan_has_ended)
{
    stage *shared = start_users();
    for (uint32_t round = 0; round < ROUNDS; round++) {
        tonn_stream *owner = new_stream(shared->f.device), *lent;
        void *native;
        CHECK_OK(tonn_stream_native(owner, &native));
        CHECK_OK(tonn_stream_lend(shared->f.device, native, round % 2 * TONN_LEND_STEADY, &lent));
        offer_and_destroy(shared, lent);
        CHECK_OK(tonn_stream_sync(owner));
        CHECK_OK(tonn_stream_destroy(owner));
    }
}
