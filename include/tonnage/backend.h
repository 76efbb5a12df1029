/* The plugin contract. A plugin is a shared library named tonnage-NAME.so that exports
 * tonn_backend_entry and does not link the core. It holds mechanism, never policy.
 *
 * - The core has checked every argument: sizes are nonzero and ranges lie inside their memory.
 * - Any thread may make any call, also several at once on one stream.
 * - A call that fails returns host->fail(...) and leaves nothing behind.
 * - Once the driver has unloaded at exit, calls that need it fail with TONN_CLOSED.
 * - Calls marked "brief" may be made under a device lock: they must not wait for queued work. */
#ifndef TONNAGE_BACKEND_H
#define TONNAGE_BACKEND_H

#include <tonnage/buffer.h>
#include <tonnage/device.h>
#include <tonnage/peer.h>
#include <tonnage/program.h>
#include <tonnage/stream.h>
#include <tonnage/submit.h>

TONN_BEGIN_DECLS

/* Changes only if an existing member changes; adding members at the end does not. */
#define TONN_BACKEND_ABI_VERSION 2

/* Each plugin defines these for itself. */
typedef struct tonn_driver tonn_driver; /* one for each context that uses the backend */
typedef struct tonn_driver_device tonn_driver_device;
typedef struct tonn_driver_stream tonn_driver_stream;
typedef struct tonn_driver_event tonn_driver_event;
typedef struct tonn_driver_gate tonn_driver_gate;
typedef struct tonn_driver_program tonn_driver_program;

/* What the core offers a plugin. Valid until `close`. */
typedef struct tonn_backend_host tonn_backend_host;
struct tonn_backend_host {
    size_t struct_size;
    /* Sets this thread's error message, printf style, and returns `status`. */
    tonn_status (*fail)(tonn_status status, const char *format, ...);
    /* The value of an option; NULL if there is no such key. */
    const char *(*option)(const tonn_backend_host *host, const char *key);
    /* Where an option's value came from, to follow "from" in a message; NULL if there is no such
     * key. `*rank` is 0 for a default, and higher for a source that wins over another. */
    const char *(*option_origin)(const tonn_backend_host *host, const char *key, uint32_t *rank);
    /* As tonn_size_parse. If it fails, it has called `fail`. */
    tonn_status (*parse_size)(const char *text, uint64_t *bytes);
};

/* An option of the backend's own. Users set it like any other, and `open` reads it with
 * host->option. The strings must last as long as the process. */
typedef struct tonn_backend_option {
    const char *key;           /* the backend's name, a point and a name: "emu.devices" */
    const char *default_value; /* NULL or "" if it is unset by default; never checked */
    const char *syntax;        /* the values that it takes, for help and errors: "a size, or off" */
    const char *help;          /* a sentence */
    /* Optional: words that are valid in any case, as in "auto|on|off". host->option spells them as
     * here. true and yes stand for on, and false and no for off; so do 1 and 0, if on is a word. */
    const char *words;
    /* Optional: checks any other value, trimmed and without its quotes. To refuse it, return
     * host->fail(TONN_BAD_CONFIG, ...) with the reason alone, such as "it is odd"; the core adds
     * the key, the value, its origin and the syntax. It runs before `open`, even if the backend is
     * not used, so compare one option with another in `open`. Without a check, only the words are
     * valid; with neither, any text is. */
    tonn_status (*check)(const tonn_backend_host *host, const char *value);
} tonn_backend_option;

/* Zeroed by the core, which sets struct_size. Leave what is not known at zero. */
typedef struct tonn_driver_device_info {
    size_t struct_size;
    char name[256];
    char vendor[128];
    char architecture[64];
    char pci_address[16]; /* "0000:3b:00.0" */
    uint8_t uuid[16];
    uint64_t total_bytes;
    uint64_t largest_allocation_bytes;
    uint64_t alignment_bytes; /* that offsets need; a power of two */
    uint64_t page_bytes;      /* with TONN_CAN_REMAP; a power of two */
    uint32_t type;            /* a tonn_device_type */
    uint32_t capabilities;    /* TONN_CAN_* */
    uint32_t compute_major;
    uint32_t compute_minor;
    uint32_t unified_memory;
    uint32_t remap_on_request; /* 1 if `pool.remap=auto` should choose slabs all the same */
    uint64_t dlpack_type;      /* the DLDeviceType of its memory */
    uint64_t wants_marks;      /* 1 if `memory_mark` should be called */
    uint64_t is_exact;         /* 1 if `memory_alloc` never rounds a size up to a page */
    char driver[128];          /* its name and version: "rusticl 22.3.6" */

    /* The next four members are for a TONN_BACKEND_PORTABLE backend. Its driver may know less than
     * the vendor's own API, and may list cards that the vendor's API hides. */
    /* If the domain in `pci_address` is a guess, the number of devices that share the rest of that
     * address. */
    uint64_t count_without_domain;
    /* An environment variable that is set and selects among the vendor's cards, but that this
     * driver ignores. */
    char visibility_variable[32];
    char vendor_backend[16]; /* the backend whose driver does obey it */
    uint64_t is_hidden;      /* 1 if the variable leaves this device out */

    /* With unified_memory, 1 if `device_free_bytes` is a hard limit, whatever the host has
     * available. Otherwise the core assumes that the figure counts the page cache as used. */
    uint64_t free_is_limit;

    /* With TONN_CAN_REMAP, both or neither: the largest range of addresses, and the most that all
     * ranges may have together. Set them if addresses are scarce. An arena then reserves a range
     * for each of its slabs, in place of one for all that it could ever hold. */
    uint64_t largest_range_bytes;
    uint64_t total_range_bytes;

    /* 1 if `memory_free` waits for no queued work. A pool of slabs then stays close to its peak of
     * live bytes, at the cost of more driver calls. */
    uint64_t frees_promptly;
} tonn_driver_device_info;

/* Bits of a request's `flags`. A plugin refuses one that it does not know: TONN_UNSUPPORTED. */
enum {
    TONN_REQUEST_MANAGED = 1 << 0, /* with TONN_CAN_MANAGE: memory that the host may touch too */
    TONN_REQUEST_PINNED = 1 << 1,  /* pinned host memory, in place of the device's */
    /* With TONN_CAN_SEND, and only for pages: one group, which may be exported. It is mapped once,
     * alone in its range, and new pages then hold zeros. */
    TONN_REQUEST_SHAREABLE = 1 << 2,
    TONN_REQUEST_READ_ONLY = 1 << 3 /* only for pages_import: no device may write to the pages */
};

/* A request for an allocation, a range of addresses or physical pages. */
typedef struct tonn_driver_memory_request {
    size_t struct_size;
    uint64_t flags;
    uint64_t bytes;
    /* For pages only: the size of a group, which is one or more pages and divides `bytes`. The core
     * maps, unmaps and destroys only whole groups, with their pages in order, so one physical
     * allocation can back each. */
    uint64_t group_bytes;
} tonn_driver_memory_request;

/* An allocation, or a range of addresses. */
typedef struct tonn_driver_memory {
    /* The driver's name for the memory, such as a cl_mem, or else its address. Never NULL. The
     * application sees it as a buffer's `memory`. */
    void *handle;
    /* The address of its first byte. NULL for device memory, unless the device has
     * TONN_CAN_POINT. */
    void *address;
} tonn_driver_memory;

/* Where a transfer or a fill starts. */
typedef struct tonn_driver_location {
    size_t struct_size;
    /* The handle of the memory that it lies in. NULL for host memory that this device did not
     * pin. */
    void *handle;
    uint64_t offset; /* from the first byte that the plugin gave as that memory */
    void *address;   /* with the offset added; NULL for device memory that has no address */
    uint64_t pitch;  /* from one row to the next, for copy_rows */
    uint64_t on_host;
} tonn_driver_location;

/* The application's launch callback, ready to run. */
typedef struct tonn_driver_launch {
    size_t struct_size;
    /* What the callback will get. The plugin may replace its `native_stream`, for example with a
     * command buffer. */
    tonn_launch *launch;
    const uint64_t *accesses; /* TONN_READS and TONN_WRITES, for each of its views */
    tonn_host_function run;   /* call run(user_data) once */
    void *user_data;
} tonn_driver_launch;

/* A write by a CPU kernel outside its views. */
typedef struct tonn_driver_overrun {
    uint64_t view;  /* the index of the nearest view */
    int64_t offset; /* of the nearest changed byte, from the view's start */
} tonn_driver_overrun;

/* A parameter of a kernel from source. */
typedef struct tonn_driver_parameter {
    uint32_t access; /* 0 for a value; TONN_READS for a pointer to const; else both bits */
    uint32_t bytes;  /* the size of a value, or the alignment of what a pointer points to */
} tonn_driver_parameter;

/* A kernel of a compiled program. The core zeroes it and sets struct_size. What it points to lasts
 * as long as the program. */
typedef struct tonn_driver_kernel {
    size_t struct_size;
    const char *name;
    const tonn_driver_parameter *parameters;
    size_t parameter_count;
    size_t most_group_items;  /* in one work-group of this kernel */
    size_t required_local[3]; /* from reqd_work_group_size; otherwise zero */
} tonn_driver_kernel;

/* A launch of such a kernel. It is valid only during the call. */
typedef struct tonn_driver_run {
    size_t struct_size;
    tonn_driver_program *program;
    size_t kernel; /* its index */
    /* No global is 0. The plugin chooses each local that is 0; the others are within the limits. */
    tonn_grid grid;
    const tonn_view *views;    /* for each pointer parameter, in order */
    const void *const *values; /* for each other one, in order; they may be misaligned */
} tonn_driver_run;

/* Bits of `flags`. */
enum {
    TONN_BACKEND_EMULATED = 1 << 0, /* backend=auto never chooses it */
    TONN_BACKEND_PORTABLE = 1 << 1, /* `auto` prefers a vendor's own API for the same device */
    /* `auto` opens it only if there is no other device and no fallback, and then takes none of its
     * CPU devices. */
    TONN_BACKEND_LAST_RESORT = 1 << 2
};

/* An operation is required unless it is marked optional, or belongs to a capability. */
typedef struct tonn_backend {
    uint32_t struct_size;
    uint32_t abi_version;
    uint64_t flags;

    /* Counts the devices, without creating a driver context. Fails with TONN_UNAVAILABLE and the
     * reason if there are none. */
    tonn_status (*open)(const tonn_backend_host *host, tonn_driver **out, size_t *device_count);
    void (*close)(tonn_driver *driver);

    /* These two work on a device that is not open. device_free_bytes is optional, and returns
     * TONN_UNSUPPORTED where the figure is not known. */
    tonn_status (*device_describe)(tonn_driver *driver, size_t ordinal,
                                   tonn_driver_device_info *out);
    tonn_status (*device_free_bytes)(tonn_driver *driver, size_t ordinal, uint64_t *out);
    tonn_status (*device_open)(tonn_driver *driver, size_t ordinal, tonn_driver_device **out);
    /* The core has already released everything that it made on the device. */
    void (*device_close)(tonn_driver_device *device);
    /* Optional: the handles of tonn_device_native. The first works on a device that is not open. */
    void *(*device_native)(tonn_driver *driver, size_t ordinal);
    void *(*device_context)(tonn_driver_device *device);

    /* Allocates memory that is aligned to at least 256 bytes. If the driver allocates lazily, the
     * plugin makes it commit the memory now. Fails with TONN_OUT_OF_MEMORY if the device, or for
     * pinned memory the host, has no room. */
    tonn_status (*memory_alloc)(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, tonn_driver_memory *out);
    /* `request` has the size and flags of the allocation. No queued work uses the memory. The
     * driver may still wait for the whole device, here and in pages_unmap, so the plugin must not
     * hold a lock that its other calls need. */
    void (*memory_free)(tonn_driver_device *device, const tonn_driver_memory_request *request,
                        tonn_driver_memory memory);
    /* Optional. Checks that the application's own memory is of this device, and has `bytes` from
     * `start` on. `start` has the application's value as its handle, and with TONN_CAN_POINT as its
     * address too. If your handles are not addresses, work out which was passed, and correct the
     * handle, the offset and the address. */
    tonn_status (*memory_check)(tonn_driver_device *device, tonn_driver_location *start,
                                uint64_t bytes);

    /* A stream runs its work in order, and starts it without a later call. */
    tonn_status (*stream_create)(tonn_driver_device *device, tonn_driver_stream **out);
    /* The stream's work has already run. Its events may outlive it. */
    void (*stream_destroy)(tonn_driver_stream *stream);
    tonn_status (*stream_sync)(tonn_driver_stream *stream);
    /* Optional: the handle of tonn_stream_native. */
    void *(*stream_native)(tonn_driver_stream *stream);

    /* These queue a transfer from the host, to the host, and within the device. Host memory stays
     * valid until the work has run. The location structs are valid only during the call. */
    tonn_status (*write)(tonn_driver_stream *stream, const tonn_driver_location *dst,
                         const tonn_driver_location *src, uint64_t bytes);
    tonn_status (*read)(tonn_driver_stream *stream, const tonn_driver_location *dst,
                        const tonn_driver_location *src, uint64_t bytes);
    tonn_status (*copy)(tonn_driver_stream *stream, const tonn_driver_location *dst,
                        const tonn_driver_location *src, uint64_t bytes);
    /* Optional. `pattern` is valid only during the call. Without it, the core fills by writing, and
     * the caller waits for the stream. */
    tonn_status (*fill)(tonn_driver_stream *stream, const tonn_driver_location *dst,
                        const void *pattern, size_t pattern_bytes, uint64_t bytes);
    /* Optional. Queues a host function. Without it, the caller waits for the stream and then runs
     * the function itself, so the devices must not claim TONN_CAN_DEFER. */
    tonn_status (*call)(tonn_driver_stream *stream, tonn_host_function function, void *user_data);

    /* Brief. Creates an event that is done when the work now in the stream has run. */
    tonn_status (*event_record)(tonn_driver_stream *stream, bool timed, tonn_driver_event **out);
    /* Brief, even while another thread is in event_sync of that event; so is stream_wait_event. */
    tonn_status (*event_query)(tonn_driver_event *event, bool *done);
    tonn_status (*event_sync)(tonn_driver_event *event);
    /* Optional. Both events are timed and done, and belong to one device. */
    tonn_status (*event_elapsed_ms)(tonn_driver_event *start, tonn_driver_event *end, double *out);
    /* Brief. The event may be pending, and waits queued on it still hold. */
    void (*event_release)(tonn_driver_event *event);
    /* Brief. The event is of this device, or with TONN_CAN_SHARE_EVENTS of this driver. */
    tonn_status (*stream_wait_event)(tonn_driver_stream *stream, tonn_driver_event *event);

    /* With TONN_CAN_GATE. Later work on the stream waits until the gate opens; neither call blocks.
     * gate_open is called once for each gate, and releases it. */
    tonn_status (*gate_create)(tonn_driver_stream *stream, tonn_driver_gate **out);
    void (*gate_open)(tonn_driver_gate *gate);

    /* With TONN_CAN_REMAP. Reserves address space, aligned to a page. After TONN_OUT_OF_MEMORY, the
     * core asks for a smaller range. Nothing is mapped in a range when it is released. */
    tonn_status (*range_reserve)(tonn_driver_device *device,
                                 const tonn_driver_memory_request *request,
                                 tonn_driver_memory *out);
    void (*range_release)(tonn_driver_device *device, tonn_driver_memory range, uint64_t bytes);
    /* Creates all the physical pages or none, and stores a number of the plugin's choice for each.
     * Pages are unmapped before they are destroyed. */
    tonn_status (*pages_create)(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, uint64_t *pages);
    void (*pages_destroy)(tonn_driver_device *device, size_t count, const uint64_t *pages);
    /* Maps pages side by side, all or none. Their contents are undefined afterwards. The driver
     * may wait for the whole device. */
    tonn_status (*pages_map)(tonn_driver_device *device, tonn_driver_memory range, uint64_t offset,
                             size_t count, const uint64_t *pages);
    /* Unmaps consecutive whole groups that no queued work uses, all or none. */
    tonn_status (*pages_unmap)(tonn_driver_device *device, tonn_driver_memory range,
                               uint64_t offset, size_t count);

    /* Optional. As device_open, in the application's context. */
    tonn_status (*device_borrow)(tonn_driver *driver, size_t ordinal, void *native_context,
                                 tonn_driver_device **out);
    /* Optional, both or neither. `flags` is TONN_LEND_STEADY or 0. The core returns a borrowed
     * stream and never destroys it. By then the work queued through it has run, and the native
     * stream may no longer exist. */
    tonn_status (*stream_borrow)(tonn_driver_device *device, void *native_stream, uint32_t flags,
                                 tonn_driver_stream **out);
    void (*stream_return)(tonn_driver_stream *stream);
    /* Optional, brief. Fails if this thread may not use the borrowed stream. `capture_id` is 0
     * unless the stream is capturing a graph, and streams in the same capture have the same id. It
     * is UINT64_MAX if a capture makes the stream unusable but the driver gives no id, as for an
     * invalidated capture. */
    tonn_status (*stream_check)(tonn_driver_stream *stream, uint64_t *capture_id);
    /* Optional, brief. On success, `gone` runs once when the graph that the stream is capturing,
     * its copies and their launches no longer exist. It may run on any thread, and after
     * `close`. */
    tonn_status (*graph_watch)(tonn_driver_stream *stream, tonn_host_function gone,
                               void *user_data);

    /* Optional, all or none. The two devices differ, and peer_describe needs neither to be open.
     * While `from` has access, either side of a `copy` on its streams may be memory of `to`,
     * whenever that was allocated or mapped. The core calls these only to change the access, and
     * one at a time for each `from`. It closes devices with their access still enabled. */
    tonn_status (*peer_describe)(tonn_driver *driver, size_t from, size_t to, tonn_link *link,
                                 bool *can_access);
    tonn_status (*peer_enable)(tonn_driver_device *from, tonn_driver_device *to);
    tonn_status (*peer_disable)(tonn_driver_device *from, tonn_driver_device *to);

    /* Optional. Like write, read or copy, for two or more rows. At most one side is on the host.
     * After TONN_UNSUPPORTED, the core queues the rows one by one. */
    tonn_status (*copy_rows)(tonn_driver_stream *stream, const tonn_driver_location *dst,
                             const tonn_driver_location *src, uint64_t row_bytes,
                             uint64_t row_count);
    /* Optional. Runs the callback now, with the device current, and starts the native work that it
     * queues. It fails only if the callback has not run. A C++ exception from the callback may
     * unwind through it, so build with -fexceptions, and undo any set-up in a clean-up handler.
     * A launch with no views may touch any memory, so it must not overlap other work. */
    tonn_status (*stream_launch)(tonn_driver_stream *stream, const tonn_driver_launch *launch);

    /* Optional, with TONN_BACKEND_EMULATED. Runs a CPU kernel now, from inside a `call` on one of
     * the device's streams. False if it was seen to write outside its views. */
    bool (*kernel_run)(tonn_driver_device *device, tonn_host_function kernel, void *user_data,
                       const tonn_view *views, size_t view_count, tonn_driver_overrun *out);
    /* Optional, brief. Tells the plugin, in stream order, that a range has become a buffer or has
     * been freed. A free is not reported if the stream is not ordered after the buffer's uses. */
    tonn_status (*memory_mark)(tonn_driver_stream *stream, const tonn_driver_location *start,
                               uint64_t bytes, bool is_live);

    /* Optional: the backend's own options. option_size is sizeof(tonn_backend_option), which lets
     * that struct grow. The array is not copied. */
    const tonn_backend_option *options;
    size_t option_size;
    size_t option_count;

    /* With TONN_CAN_SEND, which needs TONN_CAN_REMAP. Gives a new file descriptor, closed on exec,
     * for the shareable group that starts with `page`. The group is mapped, and may have been
     * imported. Its memory lasts until every process has destroyed its pages and closed its
     * descriptors. With `is_read_only`, the importer must not write to it. */
    tonn_status (*pages_export)(tonn_driver_device *device, uint64_t page, bool is_read_only,
                                int *descriptor);
    /* As pages_create, for a group that was exported from this device. The core closes the
     * descriptor afterwards. It and the size come from another process: if either is wrong, this
     * call or pages_map must fail. Mapping keeps the contents. */
    tonn_status (*pages_import)(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, int descriptor,
                                uint64_t *pages);

    /* Optional, brief, with TONN_CAN_REMAP. Says that no work may touch some mapped bytes, or that
     * it may again. They were shrunk away from a buffer or, with `wants_marks`, lie in an offered
     * arena. The plugin may make them fault, but must keep their contents. */
    void (*pages_protect)(tonn_driver_device *device, const tonn_driver_location *start,
                          uint64_t bytes, bool is_accessible);

    /* Optional, for tonn_run. Compiles source, which starts with its defines and a #line. Fails
     * with TONN_INVALID_ARGUMENT and the compiler's messages if the source is wrong. Any stream may
     * be capturing a graph meanwhile. If it can succeed, the next three are required. */
    tonn_status (*program_build)(tonn_driver_device *device, const char *source,
                                 tonn_driver_program **out, size_t *kernel_count);
    void (*program_describe)(tonn_driver_program *program, size_t kernel, tonn_driver_kernel *out);
    /* No queued work or graph uses it. The driver may still wait for the whole device. */
    void (*program_destroy)(tonn_driver_program *program);
    /* Queues a kernel. With TONN_BACKEND_EMULATED it is called from inside a `call` on the stream
     * instead, runs the kernel now, and fails if the kernel went wrong. */
    tonn_status (*program_run)(tonn_driver_stream *stream, const tonn_driver_run *run);

    /* Optional, both or neither, and brief. For memory that has no address: a handle that a kernel
     * can take for `bytes` from `start` on, such as a sub-buffer. Fails with TONN_INVALID_ARGUMENT
     * if none can start there. It is released before its memory, but queued work may still use it
     * then. */
    tonn_status (*alias_create)(tonn_driver_device *device, const tonn_driver_location *start,
                                uint64_t bytes, void **out);
    void (*alias_release)(tonn_driver_device *device, void *alias);

    /* Optional, for a driver whose borrowed handles do not always name the same stream. Fails as
     * stream_borrow would. Even so it sets `*id`: to 0 if the handle may have passed to a new
     * stream, and else to a number that tells apart the streams that it names, such as each
     * thread's. */
    tonn_status (*stream_identify)(tonn_driver_device *device, void *native_stream, uint64_t *id);

    /* Optional, brief, with TONN_BACKEND_EMULATED. The first says that another library may use a
     * range of a buffer from the host, until the buffer is freed. The second is called when the
     * host has waited for work. It fails once for each misuse of memory that the plugin has seen.
     */
    void (*memory_expose)(tonn_driver_device *device, void *address, uint64_t bytes);
    tonn_status (*device_report)(tonn_driver_device *device);
} tonn_backend;

/* The one symbol that a plugin exports. The core copies the table at load. */
TONN_EXPORT const tonn_backend *tonn_backend_entry(void);

/* Adds a backend that is linked into the program, for every context opened afterwards and in place
 * of any plugin of that name. It lasts as long as the process, and so must the backend's code; the
 * name and the table are copied. The same call again is fine. Errors: TONN_INVALID_ARGUMENT if the
 * name is bad or taken, or the table is of another ABI version or lacks a required operation. */
TONN_API tonn_status tonn_backend_register(const char *name, const tonn_backend *table);

/* The tables to register. Each is in a static library of its own, libtonnage-NAME.a. */
const tonn_backend *tonn_backend_cuda(void);
const tonn_backend *tonn_backend_hip(void);
const tonn_backend *tonn_backend_opencl(void);
const tonn_backend *tonn_backend_vulkan(void);
const tonn_backend *tonn_backend_emu(void);

TONN_END_DECLS

#endif
