/* Stand-ins for the CUDA and HIP runtimes: a simulated machine behind the real names, and what a
 * test may ask of it. What a real runtime refuses, they refuse with the same code. What it leaves
 * undefined, such as a dead handle or a free under queued work, they print and abort on.
 *
 * The first call reads the machine from these variables. STANDIN_CUDA_X or STANDIN_HIP_X wins over
 * STANDIN_X. A list of pairs is "0-1,1-0", "all" or "none"; "0-1" is access from 0 to 1.
 *
 *   STANDIN_DEVICES        their sizes, or "none"; by default 1GiB,512MiB. Committed when touched.
 *   STANDIN_PCI_BUSES      a hexadecimal bus number for each device; by default all differ
 *   STANDIN_UUIDS          a hexadecimal byte for each device, repeated; by default all differ.
 *                          HIP gives 8 of them as text, and for 0 the "XX" of a card with no id.
 *   STANDIN_PEERS          the pairs that can have access; by default all
 *   STANDIN_FAST_LINKS     the pairs that NVLink or XGMI joins; by default none
 *   STANDIN_CORRUPT_LINKS  the pairs that deliver wrong bytes; by default none
 *   STANDIN_PAGE           the granularity of virtual memory, or 0 for none; 2MiB, on HIP 4KiB
 *   STANDIN_CONTEXT        the device memory that a context takes; 4MiB
 *   STANDIN_HOST           the limit on pinned and managed memory together; 8GiB
 *   STANDIN_MANAGED        0: the devices have no managed memory
 *   STANDIN_INTEGRATED     1: the devices say that they share the host's memory
 *   STANDIN_VERSION        what the runtime gives as its version; by default that of the headers
 *   STANDIN_COMPUTE        on CUDA, the compute capability; 86
 *   STANDIN_BLOCK_THREADS  the most threads in a block, as a kernel's registers may limit them;
 * 1024 STANDIN_BLOCKING       1: wherever a driver may block, this one does. Frees and unmaps wait
 * for the whole device, a copy from pageable memory waits for its stream, and the host functions of
 * all streams run one at a time. STANDIN_BLOCKING_ACCESS  1: setting the access of mappings waits
 * for the whole device too STANDIN_DIRTY_MEMORY   1: new device memory is not zero. It is then
 * committed at once. STANDIN_RDMA           on CUDA, the result of asking for RDMA-capable pages:
 * "yes", the default; "no", neither offered nor granted; "create-fails"; or "access-fails", as
 * under WSL 2 with drivers before 615
 *
 * These mimic ROCm:
 *
 *   STANDIN_TIED_EVENTS    1: as in ROCm 6, using an event looks at the stream that recorded it. If
 *                          that is capturing now, a wait fails and a query breaks the capture; if
 *                          it is gone, a query is undefined.
 *   STANDIN_KEEPS_PAGES    whether a released page's memory stays in use: "no", the default;
 *                          "while-host-mapped", as in 7.2, until the range is freed or the host
 *                          maps something else where the page was; "for-good", as in 6.4.0
 *   STANDIN_FAULT_ABORTS   1: as before ROCm 7, a kernel's memory fault aborts the process
 *   STANDIN_STALE_STREAMS  1: a destroyed stream's handle gives error 709
 *   STANDIN_PAGE_STUBS     1: as in ROCm 5, reserving addresses succeeds and gives NULL
 *
 * On HIP, a sync of an event always holds up other calls on that event, and a 2D copy must stay in
 * one mapping. So must a memset before version 6.4, and any copy before 6.2. Before 6.2 too, a
 * clone or an executable holds none of its graph's user objects. An unmap must cover one mapping.
 * From 7.0 until 7.14, setting access fails unless the size is that of the range's first mappings.
 *
 * A graph's launch runs the captured work on the captured addresses. It aborts if that memory has
 * been freed or unmapped, or if parallel branches race for it.
 *
 * Beside each runtime lies a stand-in for NVRTC or hiprtc, which compiles for the CPU with clang.
 * Its kernels really run. A real compiler's image loads, but a launch of it gives error 801. HIP
 * captures a module's launch only from version 5.4 on.
 *
 * A handle that was created for export lives in a file, which a second process can import and
 * share. On HIP, the import takes the descriptor's address before version 7.1, and its value from
 * then on.
 *
 * The host cannot touch device memory: its addresses fault. */
#ifndef STANDINS_STANDIN_H
#define STANDINS_STANDIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Counts of the objects that have been created and not released. An object that was only destroyed
 * along with its context still counts. */
typedef struct standin_usage {
    uint64_t allocations; /* device, managed and pinned */
    uint64_t ranges;
    uint64_t pages;      /* physical handles */
    uint64_t rdma_pages; /* those of them that are RDMA-capable */
    uint64_t mappings;
    uint64_t streams;
    uint64_t events;
    uint64_t graphs; /* executable ones too */
    uint64_t user_objects;
    uint64_t context_references; /* not counting the runtime's own */
    uint64_t peer_links;
    uint64_t modules;
} standin_usage;

typedef struct standin_device {
    uint8_t uuid[16];
    uint64_t total_bytes;
    uint64_t free_bytes;
    uint64_t contexts_made; /* so far; on HIP, 1 once it has had memory, a stream or an event */
    uint64_t context_count; /* now */
    uint64_t peer_bytes;    /* of other devices' memory, that its work reached over a link */
    uint32_t fast_links;    /* a bit for each device */
} standin_device;

/* Only `launch_copy` acts as a runtime call. The others create no context and set no last error. */
typedef struct standin {
    /* False if there is no such device. */
    bool (*describe)(int device, standin_device *out);
    standin_usage (*usage)(void);
    /* How often a function such as "cudaMalloc" or "cuMemMap" was called. NULL counts every
     * call. */
    uint64_t (*call_count)(const char *name);

    /* After `skip` more calls of that function, one fails with `code`. `name` must stay valid. */
    void (*fail_call)(const char *name, unsigned skip, int code);
    void (*cancel_failures)(void); /* those that have not happened yet */
    /* Gives the device's contexts a sticky error, such as 700. */
    void (*fail_device)(int device, int code);
    void (*corrupt_link)(int from, int to, bool corrupt);
    /* Sets how much of the device's memory other programs hold. */
    void (*set_foreign_bytes)(int device, uint64_t bytes);

    /* Stands for the application's kernel. The stream must be of the current context. If that
     * cannot address both ranges when the kernel runs, it gets the sticky error 700. */
    int (*launch_copy)(void *stream, void *dst, const void *src, size_t bytes);

    /* What the runtime's own exit handler does: every later call gives error 4. That handler is
     * registered by the first call, so the application's earlier ones run after it. */
    void (*unload)(void);
    /* Waits for queued work and forgets everything, so that the next call is a first one. No other
     * thread may be using the runtime. */
    void (*restart)(void);
} standin;

/* Each library has its own. */
__attribute__((visibility("default"))) const standin *standin_cuda(void);
__attribute__((visibility("default"))) const standin *standin_hip(void);

#endif
