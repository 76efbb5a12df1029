/* Checks, queues and runs the steps that move bytes. */
#include "standins/machine/transfers.h"

#include <string.h>

#include "standins/machine/memory.h"
#include "standins/machine/streams.h"

/* Of a cudaMemcpyKind, whose first four values are these two bits. */
enum {
    TO_DEVICE = 1,
    FROM_DEVICE = 2,
    INFERRED = 4
};

enum {
    CORRUPTION_STEP = 4096
};

bool step_is_transfer(const step *s)
{
    return s->kind == STEP_COPY || s->kind == STEP_KERNEL || s->kind == STEP_FILL ||
           s->kind == STEP_FAULT;
}

static bool has_dst(const step *s)
{
    return s->dst && !s->dst_is_pageable;
}

static bool has_src(const step *s)
{
    return s->src && !s->src_is_pageable;
}

void transfer_hold(const step *s, int change)
{
    if (has_dst(s))
        memory_use(s->dst, s->bytes, change);
    if (has_src(s))
        memory_use(s->src, s->bytes, change);
}

bool transfer_can_reach(const step *s)
{
    route worst = s->kind == STEP_COPY && !s->needs_access ? ROUTE_STAGED : ROUTE_LINK;
    return (!has_dst(s) || memory_route(s->context, s->dst, s->bytes, true) <= worst) &&
           (!has_src(s) || memory_route(s->context, s->src, s->bytes, false) <= worst);
}

/* Returns where the bytes at an address are stored, and limits `*bytes` to the contiguous part. */
static unsigned char *locate(const void *start, size_t offset, bool pageable, size_t *bytes)
{
    uintptr_t address = (uintptr_t)start + offset;
    if (pageable)
        return (unsigned char *)address;
    const block *b = memory_at((void *)address);
    size_t inside = address - b->span.start;
    if (*bytes > b->span.bytes - inside)
        *bytes = b->span.bytes - inside;
    return b->bytes + inside;
}

/* Counts the bytes that cross a link, and returns whether that link corrupts them. */
static bool crosses_bad_link(const step *s, const void *address, bool writing)
{
    if (memory_route(s->context, address, s->bytes, writing) != ROUTE_LINK)
        return false;
    devices[s->context->device].peer_bytes += s->bytes;
    return has_pair(settings.corrupt_links, s->context->device, memory_at(address)->device);
}

/* The pattern is placed by address, since a fill starts at a multiple of its width. */
static void fill(unsigned char *dst, size_t bytes, uint32_t pattern)
{
    const unsigned char *source = (const unsigned char *)&pattern;
    size_t done = 0;
    for (; done < bytes && done < sizeof pattern; done++)
        dst[done] = source[(uintptr_t)(dst + done) % sizeof pattern];
    for (; done < bytes; done *= 2)
        memcpy(dst + done, dst, done < bytes - done ? done : bytes - done);
}

void transfer_run(const step *s)
{
    if (s->kind == STEP_FAULT || !transfer_can_reach(s)) {
        if (s->kind != STEP_FAULT && s->kind != STEP_KERNEL)
            misuse("access to %zu bytes ended under a queued copy or fill", s->bytes);
        if (settings.fault_aborts)
            misuse("Memory access fault by GPU node-%d", s->context->device);
        s->context->fault = ILLEGAL_ADDRESS;
        return;
    }
    bool spoiled = has_dst(s) && crosses_bad_link(s, s->dst, true);
    spoiled |= has_src(s) && crosses_bad_link(s, s->src, false);
    for (size_t done = 0, bytes; done < s->bytes; done += bytes) {
        bytes = s->bytes - done;
        unsigned char *dst = locate(s->dst, done, s->dst_is_pageable, &bytes);
        const unsigned char *src = s->src ? locate(s->src, done, s->src_is_pageable, &bytes) : NULL;
        machine_unlock();
        if (src)
            memcpy(dst, src, bytes);
        else
            fill(dst, bytes, s->pattern);
        for (size_t i = bytes; spoiled && i > 0; i -= i < CORRUPTION_STEP ? i : CORRUPTION_STEP)
            dst[i - 1] ^= 0x40;
        machine_relock();
    }
}

static bool agrees_with_kind(const void *address, bool said_device)
{
    const block *b = memory_at(address);
    if (!b)
        return !said_device;
    return said_device || b->kind == BLOCK_PINNED || b->kind == BLOCK_MANAGED;
}

static bool is_host_memory(const void *address)
{
    const block *b = memory_at(address);
    return !b || b->kind == BLOCK_PINNED;
}

static int plan_copy(const context *c, int kind, step *s)
{
    if (kind < 0 || kind > INFERRED)
        return INVALID_DIRECTION;
    route to = memory_route(c, s->dst, s->bytes, true);
    route from = memory_route(c, s->src, s->bytes, false);
    if (to == ROUTE_NONE || from == ROUTE_NONE)
        return INVALID_VALUE;
    if (settings.version < vendor.copies_span_mappings_since &&
        (memory_leaves_mapping(s->dst, s->bytes) || memory_leaves_mapping(s->src, s->bytes)))
        return INVALID_VALUE;
    if (kind != INFERRED && !(agrees_with_kind(s->dst, kind & TO_DEVICE) &&
                              agrees_with_kind(s->src, kind & FROM_DEVICE)))
        return INVALID_VALUE;
    uintptr_t dst = (uintptr_t)s->dst, src = (uintptr_t)s->src;
    if ((dst > src ? dst - src : src - dst) < s->bytes)
        misuse("the ranges overlap");
    s->dst_is_pageable = to == ROUTE_PAGEABLE;
    s->src_is_pageable = from == ROUTE_PAGEABLE;
    s->needs_access =
        (to == ROUTE_LINK || from == ROUTE_LINK) && to != ROUTE_STAGED && from != ROUTE_STAGED;
    return OK;
}

int transfer_copy(void *stream_handle, void *dst, const void *src, size_t bytes, int kind,
                  bool synchronous)
{
    stream *s;
    step work = {.kind = STEP_COPY, .dst = dst, .src = src, .bytes = bytes};
    int code = stream_use(stream_handle, &s);
    if (code || !bytes)
        return code;
    code = plan_copy(s->context, kind, &work);
    if (code)
        return code;
    if (s->capture)
        return stream_submit(s, &work);
    /* cudaMemcpy does not wait for a copy from device to device. */
    bool waits = work.dst_is_pageable || (is_host_memory(dst) && is_host_memory(src)) ||
                 (synchronous && (is_host_memory(dst) || is_host_memory(src))) ||
                 (work.src_is_pageable && settings.blocking);
    if (work.src_is_pageable && !waits)
        work.src = work.staging = memcpy(resized(NULL, bytes), src, bytes);
    code = stream_submit(s, &work);
    return waits && !code ? stream_finish(s) : code;
}

int transfer_fill(void *stream_handle, void *dst, uint32_t value, size_t width, size_t count)
{
    stream *s;
    int code = stream_use(stream_handle, &s);
    if (code || !count)
        return code;
    if (count > SIZE_MAX / width || (uintptr_t)dst % width ||
        memory_route(s->context, dst, count * width, true) > ROUTE_LINK)
        return INVALID_VALUE;
    if (settings.version < vendor.fills_span_mappings_since &&
        memory_leaves_mapping(dst, count * width))
        return INVALID_VALUE;
    uint32_t pattern = width == 1   ? (value & 0xff) * 0x01010101
                       : width == 2 ? (value & 0xffff) * 0x00010001
                                    : value;
    return stream_submit(
        s, &(step){.kind = STEP_FILL, .dst = dst, .bytes = count * width, .pattern = pattern});
}

int transfer_kernel(void *stream_handle, void *dst, const void *src, size_t bytes)
{
    stream *s;
    int code = stream_use(stream_handle, &s);
    if (code)
        return code;
    if (s->context != context_current())
        return INVALID_HANDLE;
    step work = {
        .kind = STEP_KERNEL, .context = s->context, .dst = dst, .src = src, .bytes = bytes};
    if (!dst || !src || !transfer_can_reach(&work))
        work = (step){.kind = STEP_FAULT};
    return stream_submit(s, &work);
}
