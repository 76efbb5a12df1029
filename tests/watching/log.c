/* Leaks and refused allocations, on any backend, and where the log goes. */
#include <string.h>

#include "watching/listener.h"

static const tonn_log_entry *entry_of(const listener *log, uint64_t bytes)
{
    for (size_t i = 0; i < log->count && i < KEPT_ENTRIES; i++)
        if (log->entries[i].bytes == bytes)
            return &log->entries[i];
    FAIL("nothing of %zu bytes was logged", (size_t)bytes);
}

CASE(any_backend, close_reports_each_live_buffer_with_its_label_size_and_site)
{
    fixture f = open_to_close("emu.check=off");
    new_buffer(f.stream, 1);
    listener *log = listen_to(f.context);
    tonn_buffer buffer;
    tonn_alloc_options options = {.struct_size = sizeof options, .label = "kv\ncache"};
    void *pinned;
    CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 200)));
    CHECK_OK(tonn_alloc(f.stream, 200, &buffer));
    CHECK_OK(tonn_alloc_with(default_stream(second_device(&f)), 3 * MIB, &options, &buffer));
    CHECK_OK(tonn_host_alloc(f.device, 400, &pinned));
    CHECK_OK(tonn_alloc_placed(f.context, 500, NULL, NULL, NULL, &buffer));
    const char *sites[] = {SITE_ABOVE(4), SITE_ABOVE(3), SITE_ABOVE(2), SITE_ABOVE(1)};
    CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 600)));
    CHECK_EQ(log->count, 0);
    CHECK_OK(tonn_close(f.context));

    CHECK_EQ(log->count, 5);
    const uint64_t sizes[] = {200, 3 * MIB, 400, 500};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        CHECK_EQ(entry_of(log, sizes[i])->kind, TONN_LOG_LEAK);
        CHECK_CONTAINS(entry_of(log, sizes[i])->site, sites[i]);
        CHECK_CONTAINS(entry_of(log, sizes[i])->text, sites[i]);
    }
    CHECK_TEXT(entry_of(log, 3 * MIB)->label, "kv\ncache");
    CHECK_EQ(entry_of(log, 3 * MIB)->device_index, 1);
    CHECK_CONTAINS(entry_of(log, 3 * MIB)->text, "buffer \"kv\\x0Acache\" of 3 MiB on device 1");
    CHECK_CONTAINS(entry_of(log, 400)->text, "pinned host memory of 400 bytes");
    CHECK(!entry_of(log, 1)->site && !entry_of(log, 1)->label);
}

CASE(log, wrapped_memory_is_no_leak_and_a_removed_callback_hears_nothing)
{
    fixture f = open_to_close("");
    listener *log = listen_to(f.context);
    tonn_buffer wrapped;
    CHECK_OK(tonn_buffer_wrap(f.device, case_memory(8), 0, 8, &wrapped));
    CHECK_OK(tonn_close(f.context));
    f = open_to_close("");
    listener *removed = listen_to(f.context);
    new_buffer(f.stream, 1);
    CHECK_OK(tonn_context_set_log(f.context, NULL, NULL));
    CHECK_OK(tonn_close(f.context));
    CHECK_EQ(log->count + removed->count, 0);
    CHECK_FAILS(tonn_context_set_log(NULL, NULL, NULL), TONN_INVALID_ARGUMENT);
}

CASE(log, the_option_appends_a_line_for_each_entry)
{
    const char *path = scratch_path("log");
    for (size_t bytes = 2; bytes < 4; bytes++) {
        fixture f = open_to_close(case_format("log=%s", path));
        new_buffer(f.stream, bytes);
        CHECK_OK(tonn_close(f.context));
    }
    CHECK(strstr(text_of(path), "tonnage: leak: a buffer of 2 bytes on device 0"));
    CHECK_CONTAINS(text_of(path), "was never freed\ntonnage: leak: a buffer of 3 bytes");
    check_open_fails("backend=emu;log=no/such/folder", TONN_BAD_CONFIG);
    CHECK_SAYS("No such file");
}

CASE(any_backend, the_nth_allocation_alone_is_refused)
{
    fixture f = open_target("fault.allocation=3");
    listener *log = listen_to(f.context);
    tonn_buffer buffer;
    new_buffer(f.stream, 0);
    CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, KIB)));
    new_buffer(default_stream(second_device(&f)), KIB);
    CHECK_FAILS(tonn_alloc(f.stream, KIB, &buffer), TONN_OUT_OF_MEMORY);
    CHECK_SAYS(case_format("%s: fault.allocation=3", SITE_ABOVE(1)));
    CHECK_EQ(buffer.id + stats_of(f.device).live_bytes, 0);
    CHECK_EQ(entry_of(log, KIB)->kind, TONN_LOG_FAULT);
    new_buffer(f.stream, KIB);
}

CASE(log, a_counter_counts_across_contexts)
{
    const char *path = scratch_path("counter");
    const char *options = case_format("fault.allocation=3;fault.counter=%s", path);
    fixture first = open_target(options), second = open_target(options);
    tonn_buffer buffer;
    new_buffer(first.stream, KIB);
    new_buffer(second.stream, KIB);
    CHECK_FAILS(tonn_alloc(second.stream, KIB, &buffer), TONN_OUT_OF_MEMORY);
    new_buffer(first.stream, KIB);
    CHECK_EQ(strlen(text_of(path)), 4);
}

static __attribute__((noinline)) void
leak_in_a_copy(tonn_stream *stream) __asm__("leak.constprop.0");

static void leak_in_a_copy(tonn_stream *stream)
{
    CHECK_OK(tonn_alloc(stream, 1, &(tonn_buffer){0}));
}

CASE(log, a_site_has_its_functions_own_name)
{
    fixture f = open_to_close("");
    listener *log = listen_to(f.context);
    leak_in_a_copy(f.stream);
    CHECK_OK(tonn_close(f.context));
    CHECK_CONTAINS(log->entries[0].text, "at leak (log.c:");
}
