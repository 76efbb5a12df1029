/* Listing, describing and choosing devices. */
#include <string.h>

#include "support/fixture.h"
#include "support/pattern.h"

static bool is_power_of_two(uint64_t value)
{
    return value != 0 && (value & (value - 1)) == 0;
}

static tonn_device *found(tonn_context *context, const char *selector)
{
    tonn_device *device;
    CHECK_OK(tonn_device_find(context, selector, &device));
    return device;
}

FIXTURE_CASE(devices, list_ends_with_null)
{
    size_t count = tonn_device_count(f.context);
    CHECK(tonn_device_at(f.context, count - 1) != NULL);
    CHECK(tonn_device_at(f.context, count) == NULL);
    CHECK(tonn_device_at(f.context, SIZE_MAX) == NULL);
}

FIXTURE_CASE(devices, properties_agree_with_each_other)
{
    for (size_t i = 0; i < tonn_device_count(f.context); i++) {
        case_note("device %zu", i);
        tonn_device_info info = device_info(tonn_device_at(f.context, i));
        CHECK_EQ(info.index, i);
        CHECK(info.name && *info.name && info.backend && *info.backend);
        CHECK(!info.vendor || *info.vendor);
        CHECK(!info.architecture || *info.architecture);
        CHECK(!info.pci_address || strlen(info.pci_address) == strlen("0000:3b:00.0"));
        CHECK(!info.uuid ||
              (strlen(info.uuid) == 36 && strspn(info.uuid, "0123456789abcdef-") == 36));
        CHECK(!info.uuid || strspn(info.uuid, "0-") < 36);
        CHECK(info.type >= TONN_DEVICE_GPU && info.type <= TONN_DEVICE_EMULATED);
        CHECK(info.largest_allocation_bytes > 0);
        CHECK_AT_MOST(info.largest_allocation_bytes, info.total_bytes);
        CHECK_AT_MOST(info.free_known, 1);
        CHECK_AT_MOST(info.free_bytes, info.free_known ? info.total_bytes : 0);
        CHECK_AT_MOST(info.unified_memory, 1);
        CHECK(is_power_of_two(info.alignment_bytes) && info.alignment_bytes >= 256);
        CHECK(info.page_bytes == 0 ||
              (is_power_of_two(info.page_bytes) && (info.capabilities & TONN_CAN_REMAP)));
    }
}

FIXTURE_CASE(devices, each_one_holds_data)
{
    for (size_t i = 0; i < tonn_device_count(f.context); i++) {
        case_note("device %zu", i);
        check_usable(default_stream(tonn_device_at(f.context, i)));
    }
}

FIXTURE_CASE(devices, free_memory_falls_by_what_the_pool_reserves)
{
    if (!f.info.free_known || !is_private(f.device) ||
        (f.info.unified_memory && f.info.type != TONN_DEVICE_EMULATED))
        case_skip("the free memory of %s is unknown, or moves with other programs", f.info.name);
    CHECK_AT_MOST(f.info.free_bytes, f.info.total_bytes);
    new_buffer(f.stream, 10 * MIB);
    CHECK_EQ(device_info(f.device).free_bytes,
             f.info.free_bytes - stats_of(f.device).reserved_bytes);
}

FIXTURE_CASE(devices, each_of_its_names_finds_a_device)
{
    for (size_t i = 0; i < tonn_device_count(f.context); i++) {
        case_note("device %zu", i);
        tonn_device *device = tonn_device_at(f.context, i);
        tonn_device_info info = device_info(device);
        CHECK(found(f.context, case_format("%zu", i)) == device);
        CHECK(found(f.context, case_format("%s:%u", info.backend, info.native_ordinal)) == device);
        /* Partitions of one card share these, so the match may be a sibling. */
        if (info.uuid)
            CHECK_TEXT(device_info(found(f.context, info.uuid)).uuid, info.uuid);
        if (info.pci_address)
            CHECK_TEXT(device_info(found(f.context, info.pci_address)).pci_address,
                       info.pci_address);
    }
}

FIXTURE_CASE(devices, name_of_an_absent_device_is_unavailable)
{
    const char *absent[] = {"9999", case_format("%s:9999", f.info.backend), "ffff:ff:1f.7",
                            "ffffffff-ffff-ffff-ffff-ffffffffffff"};
    for (size_t i = 0; i < COUNT(absent); i++) {
        tonn_device *device = f.device;
        CHECK_FAILS(tonn_device_find(f.context, absent[i], &device), TONN_UNAVAILABLE);
        CHECK_SAYS(absent[i]);
        CHECK(device == NULL);
    }
}

typedef struct chooser {
    tonn_context *context;
    tonn_device *choice, *before, *after;
} chooser;

static void *look_then_choose(void *argument)
{
    chooser *self = argument;
    self->before = tonn_device_active(self->context);
    tonn_device_set_active(self->choice);
    self->after = tonn_device_active(self->context);
    return NULL;
}

PAIR_CASE(devices, active_device_belongs_to_one_thread)
{
    fixture f = open_target("");
    tonn_device *second = second_device(&f);
    chooser other = {.context = f.context, .choice = second};
    run_threads(look_then_choose, &other, sizeof other, 1);
    CHECK(other.before == f.device && other.after == second);
    CHECK(tonn_device_active(f.context) == f.device);

    CHECK_OK(tonn_device_set_active(second));
    other.choice = f.device;
    run_threads(look_then_choose, &other, sizeof other, 1);
    CHECK(other.before == f.device);
    CHECK(tonn_device_active(f.context) == second);
}

PAIR_CASE(devices, active_device_belongs_to_one_context)
{
    fixture a = open_target(""), b = open_target("");
    CHECK_OK(tonn_device_set_active(second_device(&a)));
    CHECK(tonn_device_active(b.context) == b.device);
    CHECK_OK(tonn_device_set_active(b.device));
    CHECK(tonn_device_active(a.context) == second_device(&a));
}

PAIR_CASE(devices, active_device_does_not_steer_allocation)
{
    fixture f = open_target("");
    CHECK_OK(tonn_device_set_active(second_device(&f)));
    CHECK(buffer_info(f.context, new_buffer(f.stream, KIB)).device == f.device);
}

FIXTURE_CASE(devices, native_handles_are_stable_and_either_may_be_left_out)
{
    void *device, *context, *alone;
    CHECK_OK(tonn_device_native(f.device, &device, &context));
    CHECK_OK(tonn_device_native(f.device, &alone, NULL));
    CHECK(alone == device);
    CHECK_OK(tonn_device_native(f.device, NULL, &alone));
    CHECK(alone == context);
}
