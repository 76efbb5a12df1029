/* The machine as the environment describes it; standin.h lists the variables. */
#ifndef MACHINE_SETTINGS_H
#define MACHINE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    MOST_DEVICES = 16,
    LONGEST_PITCH = 1 << 20 /* far below a real one's, so that tests meet it */
};

#define AMD_ARCHITECTURE "gfx90a:sramecc+:xnack-"

/* Where the two vendors differ. The API layer defines it. */
typedef struct vendor_traits {
    const char *name; /* as in STANDIN_CUDA_DEVICES */
    int version;
    uint8_t first_pci_bus;
    uint64_t page_bytes;
    bool has_contexts; /* a thread's device is that of its context, which most calls then make */
    bool detects_fork;
    bool sync_locks_event;
    bool rows_stay_in_mapping;
    bool unmaps_one_mapping;
    int copies_span_mappings_since;   /* a version */
    int fills_span_mappings_since;    /* likewise */
    int access_ignores_address_since; /* likewise */
    int access_ignores_address_until; /* likewise */
    int captures_launches_since;      /* likewise */
    int copies_inherit_since; /* likewise; clones and executables then hold user objects too */
} vendor_traits;

typedef enum rdma_support {
    RDMA_YES,
    RDMA_NO,
    RDMA_CREATE_FAILS,
    RDMA_ACCESS_FAILS
} rdma_support;

typedef enum page_keeping {
    KEEPS_NO_PAGES,
    KEEPS_WHILE_HOST_MAPPED,
    KEEPS_FOR_GOOD
} page_keeping;

extern const vendor_traits vendor;

/* A set of pairs has, for each device, a bit for each device that it reaches. */
typedef struct machine_settings {
    int device_count;
    uint64_t total_bytes[MOST_DEVICES];
    uint8_t pci_buses[MOST_DEVICES];
    uint8_t uuids[MOST_DEVICES][16];
    uint32_t peers[MOST_DEVICES];
    uint32_t fast_links[MOST_DEVICES];
    uint32_t corrupt_links[MOST_DEVICES];
    uint64_t page_bytes;
    uint64_t context_bytes;
    uint64_t host_bytes;
    int version;
    int compute;
    unsigned block_threads;
    rdma_support rdma;
    page_keeping keeps_pages;
    bool managed;
    bool integrated;
    bool blocking;
    bool blocking_access;
    bool tied_events;
    bool fault_aborts;
    bool stale_streams;
    bool page_stubs;
    bool dirty_memory;
} machine_settings;

extern machine_settings settings;

void settings_read(void);

static inline bool is_device(int device)
{
    return device >= 0 && device < settings.device_count;
}

static inline bool has_pair(const uint32_t *pairs, int from, int to)
{
    return pairs[from] >> to & 1;
}

#endif
