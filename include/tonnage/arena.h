/* Arenas. An arena is a pool of its own on one device, whose pages hold no other buffers. So it can
 * give all its device memory back, and get it again later with its buffers intact. It counts in the
 * device's budgets and statistics like the device's pool, and is as fast. */
#ifndef TONNAGE_ARENA_H
#define TONNAGE_ARENA_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

typedef struct tonn_arena_options {
    size_t struct_size;
    const char *label; /* for messages and traces; copied; at most 255 bytes */
} tonn_arena_options;

/* Creates an empty arena, which you must destroy. `options` may be NULL. */
TONN_API tonn_status tonn_arena_create(tonn_device *device, const tonn_arena_options *options,
                                       tonn_arena **out);

/* Destroys an arena without waiting for its work. `arena` may be NULL. Streams that used it
 * allocate from the device's pool again. Its buffers stay valid until you free them, and its memory
 * goes back as they do. If it is paused, its contents are dropped, and its buffers can only be
 * freed. */
TONN_API tonn_status tonn_arena_destroy(tonn_arena *arena);

/* Takes the stream's later allocations from an arena of its device, or from the device's pool if
 * `arena` is NULL. Managed memory cannot lie in an arena. Nor can a pointer with more than the
 * device's alignment, unless the arena keeps its addresses.
 *
 * Graphs that are captured in the same arena share their scratch memory. You promise that their
 * launches never overlap, and that one's outputs are read before another is launched. */
TONN_API tonn_status tonn_stream_set_arena(tonn_stream *stream, tonn_arena *arena);

typedef enum tonn_pause_mode {
    TONN_PAUSE_KEEP = 0,   /* the contents wait in host memory, within arena.host_limit */
    TONN_PAUSE_DISCARD = 1 /* the contents are zero after the resume */
} tonn_pause_mode;

/* Gives the arena's device memory back. Its bytes then count in no statistic or budget. Allocating
 * in it, or any work on one of its buffers, gives TONN_PAUSED; describing and freeing still work.
 * Pausing a paused arena does nothing, except that TONN_PAUSE_DISCARD drops the contents.
 *
 * It first waits for the work on every stream that has used the arena, for `timeout_ms` but at
 * least 50 ms; UINT64_MAX waits forever. A lent stream's native stream must still exist, unless you
 * have called tonn_stream_destroy. You must yourself sync any graph launches on other streams, and
 * the per-thread default streams of other threads.
 *
 * After a failure, nothing is lost and the arena is as it was. Errors: TONN_TIMEOUT;
 * TONN_OUT_OF_HOST_MEMORY; TONN_UNSUPPORTED if a buffer is exported or has been sent, if one of the
 * streams is capturing a graph, or if a graph uses a buffer whose address would change. */
TONN_API tonn_status tonn_arena_pause(tonn_arena *arena, tonn_pause_mode mode, uint64_t timeout_ms);

/* Says that the arena is idle until its next resume. It waits and fails as tonn_arena_pause does,
 * with no timeout, and work on the arena then gives TONN_PAUSED. But the arena keeps its memory
 * until a request of this process, or of any in the shared budget, needs the room. It is then
 * paused with its contents kept. The arenas that were offered first go first, and only as many as
 * the request needs. On unified memory none is paused, since that would free nothing. */
TONN_API tonn_status tonn_arena_offer(tonn_arena *arena);

/* Wakes a paused or offered arena. When it returns, any stream may use the buffers. With
 * `keeps_addresses` they are where they were, so pointers and captured graphs stay valid, though
 * RDMA and NCCL registrations do not. Otherwise only their handles are the same.
 *
 * In a shared budget, it first lets earlier requests have an offered arena's room.
 *
 * It gets all the memory or none, in the way that an allocation with this timeout does. After a
 * failure, the arena is still paused. Resuming an awake arena does nothing. Errors:
 * TONN_OVER_BUDGET, TONN_OUT_OF_MEMORY, TONN_TIMEOUT. */
TONN_API tonn_status tonn_arena_resume(tonn_arena *arena, uint64_t timeout_ms);

typedef enum tonn_arena_state {
    TONN_ARENA_AWAKE = 0,
    TONN_ARENA_OFFERED = 1, /* it still has its device memory */
    TONN_ARENA_PAUSED = 2
} tonn_arena_state;

typedef struct tonn_arena_info {
    size_t struct_size;
    tonn_device *device;
    const char *label;       /* NULL if it has none; valid until the arena is destroyed */
    uint64_t live_bytes;     /* of its buffers and graphs, even while it is paused */
    uint64_t reserved_bytes; /* held from the driver now */
    uint64_t host_bytes;     /* that hold its contents while it is paused */
    uint64_t pause_count;    /* by you, or for a request that needed the room */
    uint32_t state;          /* a tonn_arena_state */
    /* 1 if the device has TONN_CAN_KEEP_ADDRESSES, unless its driver then refuses to map pages. */
    uint32_t keeps_addresses;
} tonn_arena_info;

TONN_API tonn_status tonn_arena_describe(tonn_arena *arena, tonn_arena_info *out);

TONN_END_DECLS

#endif
