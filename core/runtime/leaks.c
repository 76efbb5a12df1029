/* The report, at close, of what was never freed. */
#include <stdio.h>

#include "runtime/watching.h"
#include "text/text.h"

static void report_one(tonn_device *device, const tonn_pool *pool, tonn_ref ref, tonn_site site)
{
    tonn_log *log = &device->context->log;
    uint64_t bytes = tonn_block_at(&pool->blocks, ref)->requested;
    const char *label = tonn_pool_label(pool, ref);
    tonn_site_text place = tonn_log_name_site(log, site);
    tonn_error_message message;
    snprintf(
        message.text, sizeof message.text, "%s%s of %s on %s, allocated at %s, was never freed",
        pool->settings.is_host ? "pinned host memory"
        : label                ? "buffer "
                               : "a buffer",
        label ? TONN_QUOTE(tonn_span_of(label)) : "", TONN_SIZE(bytes), device->name, place.text);
    tonn_log_put(log, (tonn_log_entry){.kind = TONN_LOG_LEAK,
                                       .text = message.text,
                                       .label = label,
                                       .site = site ? place.text : NULL,
                                       .bytes = bytes,
                                       .device_index = (uint32_t)device->index});
}

static void report_pool(tonn_device *device, const tonn_pool *pool, const tonn_slots *sites)
{
    for (uint64_t at = 0; at < pool->blocks.used_bytes; at += sizeof(tonn_block)) {
        tonn_ref ref = (tonn_ref)at;
        if (tonn_block_has_handle(tonn_block_at(&pool->blocks, ref)) &&
            tonn_pool_region(pool, ref)->kind != TONN_REGION_WRAPPED)
            report_one(device, pool, ref, tonn_slots_get(sites, ref));
    }
}

void tonn_leaks_report(tonn_device *device)
{
    if (!tonn_log_has_listener(&device->context->log))
        return;
    report_pool(device, &device->pool, &device->sites);
    report_pool(device, &device->host_pool, &device->host_sites);
}
