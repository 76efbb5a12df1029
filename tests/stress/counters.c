/* Reads the spy's counters for the stress model. */
#include "counters.h"

#include "spy.h"

static uint64_t held_bytes(size_t ordinal)
{
    return RELAXED_GET(spy.devices[ordinal].held_bytes);
}

static uint64_t peak_held_bytes(size_t ordinal)
{
    return RELAXED_GET(spy.devices[ordinal].peak_held_bytes);
}

static uint64_t page_bytes(size_t ordinal)
{
    return RELAXED_GET(spy.devices[ordinal].page_bytes);
}

static uint64_t allocation_bytes(size_t ordinal, const void *memory)
{
    return spy_allocation_bytes(&spy.devices[ordinal], memory);
}

static stress_calls thread_calls(void)
{
    return (stress_calls){.unmaps = spy_thread_calls(SPY_pages_unmap),
                          .releases = spy_thread_calls(SPY_memory_free),
                          .waits = spy_thread_calls(SPY_stream_wait_event) +
                                   spy_thread_calls(SPY_event_sync) +
                                   spy_thread_calls(SPY_stream_sync)};
}

const driver_counters spy_counters = {"spy",      held_bytes,       peak_held_bytes,
                                      page_bytes, allocation_bytes, thread_calls};
