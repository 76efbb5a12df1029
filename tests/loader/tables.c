/* Plugins' tables: other versions, other lengths, and operations that are missing. */
#include <string.h>

#include "support/fixture.h"
#include "support/hold.h"
#include "support/pattern.h"
#include "support/plugin_folder.h"

typedef struct operation {
    const char *name;
    size_t offset;
} operation;

#define OPERATION(name)                                                                            \
    {                                                                                              \
#name, offsetof(tonn_backend, name)                                                        \
    }

static const char *options;

static shim *install(void)
{
    const char *folder = new_folder();
    options = case_format("backend=card;backend.path=%s", folder);
    return install_shim(folder, "card");
}

static void remove_operation(shim *plugin, operation missing)
{
    case_note("without %s", missing.name);
    memset((char *)&plugin->table + missing.offset, 0, sizeof plugin->table.open);
}

static void check_unavailable(const char *reason)
{
    check_open_fails(options, TONN_UNAVAILABLE);
    CHECK_SAYS("card");
    CHECK_SAYS(reason);
}

/* A table of exactly `bytes`, so that a sanitizer sees any read past its end. */
static void resize_table(shim *plugin, size_t bytes)
{
    plugin->table.struct_size = (uint32_t)bytes;
    plugin->entry = memcpy(memset(case_memory(bytes), 0xa5, bytes), &plugin->table,
                           bytes < sizeof plugin->table ? bytes : sizeof plugin->table);
}

CASE(tables, other_abi_version_is_unavailable_and_named)
{
    shim *plugin = install();
    plugin->table.abi_version = 4321;
    check_unavailable("ABI");
    CHECK_SAYS("4321");
    plugin->table.abi_version = TONN_BACKEND_ABI_VERSION - 1;
    check_unavailable("ABI");
    plugin->table.abi_version = TONN_BACKEND_ABI_VERSION;
    check_usable(open_fixture(options).stream);
}

CASE(tables, entry_that_gives_no_table_is_unavailable)
{
    install()->entry = NULL;
    check_unavailable("table");
}

CASE(tables, each_required_operation_is_named_when_it_is_missing)
{
    static const operation required[] = {
        OPERATION(open),        OPERATION(close),         OPERATION(device_describe),
        OPERATION(device_open), OPERATION(device_close),  OPERATION(memory_alloc),
        OPERATION(memory_free), OPERATION(stream_create), OPERATION(stream_destroy),
        OPERATION(stream_sync), OPERATION(write),         OPERATION(read),
        OPERATION(copy),        OPERATION(event_record),  OPERATION(event_query),
        OPERATION(event_sync),  OPERATION(event_release), OPERATION(stream_wait_event),
    };
    shim *plugin = install();
    const tonn_backend whole = plugin->table;
    for (size_t i = 0; i < COUNT(required); i++) {
        plugin->table = whole;
        remove_operation(plugin, required[i]);
        check_unavailable(required[i].name);
    }
}

CASE(tables, table_that_ends_before_a_required_operation_is_unavailable)
{
    shim *plugin = install();
    resize_table(plugin, offsetof(tonn_backend, stream_wait_event));
    check_unavailable("stream_wait_event");
    resize_table(plugin, offsetof(tonn_backend, flags));
    check_open_fails(options, TONN_UNAVAILABLE);
}

CASE(tables, longer_table_of_a_newer_plugin_loads)
{
    resize_table(install(), sizeof(tonn_backend) + 64);
    fixture f = open_fixture(options);
    CHECK(f.info.page_bytes != 0);
    check_usable(f.stream);
}

CASE(tables, table_that_ends_before_the_optional_operations_loads_without_their_capabilities)
{
    shim *plugin = install();
    plugin->device_count = 2;
    plugin->devices[0].hidden_capabilities = TONN_CAN_SHARE_EVENTS;
    plugin->devices[1].hidden_capabilities = TONN_CAN_SHARE_EVENTS;
    resize_table(plugin, offsetof(tonn_backend, gate_create));
    fixture f = open_fixture(options);
    CHECK_EQ(f.info.capabilities & (TONN_CAN_GATE | TONN_CAN_REMAP), 0);
    CHECK_EQ(f.info.page_bytes, 0);
    check_usable(f.stream);

    tonn_stream *other = default_stream(second_device(&f));
    hold *held = hold_stream(other);
    hold_release_soon(held);
    CHECK_OK(tonn_stream_wait(f.stream, other));
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK(hold_has_ended(held));
}

CASE(tables, capability_goes_with_any_one_of_its_operations)
{
    static const struct {
        operation missing;
        uint32_t capability;
    } rows[] = {
        {OPERATION(gate_create), TONN_CAN_GATE},    {OPERATION(gate_open), TONN_CAN_GATE},
        {OPERATION(range_reserve), TONN_CAN_REMAP}, {OPERATION(range_release), TONN_CAN_REMAP},
        {OPERATION(pages_create), TONN_CAN_REMAP},  {OPERATION(pages_destroy), TONN_CAN_REMAP},
        {OPERATION(pages_map), TONN_CAN_REMAP},     {OPERATION(pages_unmap), TONN_CAN_REMAP},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        remove_operation(install(), rows[i].missing);
        fixture f = open_fixture(options);
        CHECK_EQ(~f.info.capabilities & (TONN_CAN_GATE | TONN_CAN_REMAP), rows[i].capability);
        check_usable(f.stream);
    }
}

CASE(tables, free_memory_and_checks_of_wrapped_memory_are_optional)
{
    shim *plugin = install();
    plugin->table.device_free_bytes = NULL;
    plugin->table.memory_check = NULL;
    fixture f = open_fixture(options);
    CHECK(!f.info.free_known && f.info.free_bytes == 0);
    tonn_buffer owner = new_dedicated_buffer(f.stream, KIB), wrapped;
    paint(f.stream, owner, KIB, 1);
    CHECK_OK(tonn_buffer_wrap(f.device, buffer_info(f.context, owner).memory, 0, KIB, &wrapped));
    check_painted(f.stream, wrapped, KIB, 1);
}

CASE(tables, table_is_copied_at_load)
{
    shim *plugin = install();
    fixture f = open_fixture(options);
    plugin->table = (tonn_backend){0};
    check_usable(f.stream);
}

CASE(tables, remapping_is_left_to_the_option_where_the_plugin_asks_for_that)
{
    install()->devices[0].remap_on_request = 1;
    CHECK_EQ(open_fixture(options).info.page_bytes, 0);
    install()->devices[0].remap_on_request = 1;
    CHECK(open_fixture(case_format("%s;pool.remap=on", options)).info.page_bytes != 0);
}
