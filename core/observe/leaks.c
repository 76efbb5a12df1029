/* The report, at close, of what was never freed. */
#include <stdio.h>

#include "observe/internal.h"
#include "text/text.h"

static void report_one(tonn_device *device, const tonn_block_info *block)
{
    tonn_log *log = &device->context->observers->log;
    const char *label = block->label;
    tonn_site_text place = tonn_log_name_site(log, block->site);
    tonn_error_message message;
    snprintf(message.text, sizeof message.text, "%s%s of %s on %s, %s at %s, was never freed",
             block->start.on_host ? "pinned host memory"
             : label              ? "buffer "
                                  : "a buffer",
             label ? TONN_QUOTE(tonn_span_of(label)) : "", TONN_SIZE(block->bytes), device->name,
             block->is_received ? "received" : "allocated", place.text);
    tonn_log_put(log, (tonn_log_entry){.kind = TONN_LOG_LEAK,
                                       .text = message.text,
                                       .label = label,
                                       .site = block->site ? place.text : NULL,
                                       .bytes = block->bytes,
                                       .device_index = (uint32_t)device->index});
}

void tonn_leaks_report(tonn_device *device)
{
    if (!tonn_log_has_listener(&device->context->observers->log))
        return;
    for (tonn_pool *pool = NULL; (pool = tonn_device_next_pool(device, pool));) {
        for (tonn_ref ref = 0; (ref = tonn_pool_next_block(pool, ref));) {
            tonn_block_info block = tonn_pool_describe(pool, ref);
            if (!block.wrapped)
                report_one(device, &block);
        }
    }
}
