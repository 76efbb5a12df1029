/* A driver that offers virtual memory, and then refuses one of the calls that a page takes. */
#include <string.h>

#include "defaults/defaults.h"
#include "support/hold.h"
#include "support/pattern.h"
#include "support/plugin_folder.h"

typedef enum refused_call {
    RESERVE,
    CREATE,
    MAP,
    CALL_COUNT
} refused_call;

static tonn_status refusal;

static tonn_status refuse_range(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, tonn_driver_memory *out)
{
    (void)device, (void)request, (void)out;
    return refusal;
}

/* The table fixes these types. NOLINTBEGIN(readability-non-const-parameter) */
static tonn_status refuse_pages(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, uint64_t *pages)
{
    (void)device, (void)request, (void)pages;
    return refusal;
}
/* NOLINTEND(readability-non-const-parameter) */

static tonn_status refuse_map(tonn_driver_device *device, tonn_driver_memory range, uint64_t offset,
                              size_t count, const uint64_t *pages)
{
    (void)device, (void)range, (void)offset, (void)count, (void)pages;
    pause_ms(2); /* so that other threads arrive meanwhile */
    return refusal;
}

static fixture open_refusing(refused_call call, tonn_status status, const char *options,
                             shim **card)
{
    case_note("call %d gives %s", call, tonn_status_name(status));
    const char *folder = new_folder();
    *card = install_shim(folder, "card");
    (*card)->total_bytes = 16 * GIB;
    tonn_backend *table = &(*card)->table;
    refusal = status;
    table->range_reserve = call == RESERVE ? refuse_range : table->range_reserve;
    table->pages_create = call == CREATE ? refuse_pages : table->pages_create;
    table->pages_map = call == MAP ? refuse_map : table->pages_map;
    return open_fixture(case_format("backend=card;backend.path=%s;%s", folder, options));
}

static void check_caches_slabs(const fixture *f, const shim *card)
{
    CHECK_EQ(device_info(f->device).page_bytes, 0);
    check_usable(f->stream);
    use_scratch(f->stream, 20 * MIB);
    uint64_t calls = driver_calls(f->device);
    use_scratch(f->stream, 20 * MIB);
    CHECK_EQ(driver_calls(f->device), calls);
    CHECK_EQ(card->held_bytes, reserved_bytes(f->device));
}

CASE(refused_pages, pool_turns_to_slabs_whichever_call_is_refused)
{
    static const tonn_status statuses[] = {TONN_UNSUPPORTED, TONN_DRIVER_ERROR, TONN_UNAVAILABLE};
    for (refused_call call = 0; call < CALL_COUNT; call++) {
        for (size_t i = 0; i < COUNT(statuses); i++) {
            shim *card;
            fixture f = open_refusing(call, statuses[i], DISTANT_DECAY, &card);
            tonn_buffer dedicated = new_dedicated_buffer(f.stream, MIB), buffer;
            hold *held = hold_stream(f.stream);
            CHECK_OK(tonn_free(f.stream, dedicated));
            CHECK_FAILS(tonn_alloc(NULL, 1, &buffer), TONN_INVALID_ARGUMENT);
            CHECK_OK(tonn_alloc(f.stream, (size_t)100 << 10 * i, &buffer));
            CHECK(strstr(tonn_last_error(), "NULL"));
            hold_release(held);
            CHECK_OK(tonn_stream_sync(f.stream));
            CHECK_OK(tonn_device_trim(f.device, 0));
            check_caches_slabs(&f, card);
        }
    }
}

CASE(refused_pages, so_it_does_where_there_are_no_addresses_at_all)
{
    shim *card;
    fixture f = open_refusing(RESERVE, TONN_OUT_OF_MEMORY, DISTANT_DECAY, &card);
    new_buffer(f.stream, 64 * MIB);
    check_caches_slabs(&f, card);
}

CASE(refused_pages, so_it_does_where_pages_are_out_of_memory_and_plain_allocations_are_not)
{
    for (refused_call call = CREATE; call < CALL_COUNT; call++) {
        for (size_t count = 1; count <= 100; count *= 100) {
            shim *card;
            fixture f = open_refusing(call, TONN_OUT_OF_MEMORY, DISTANT_DECAY, &card);
            for (size_t i = 0; i < count; i++)
                new_buffer(f.stream, 8 * MIB / count);
            check_caches_slabs(&f, card);
            CHECK(!(device_info(f.device).capabilities & TONN_CAN_REMAP));
        }
    }
}

CASE(refused_pages, so_it_does_for_memory_reserved_up_front)
{
    for (refused_call call = 0; call < CALL_COUNT; call++) {
        shim *card;
        fixture f = open_refusing(call, TONN_UNSUPPORTED, "budget=96MiB;pool.reserve=96MiB", &card);
        CHECK_EQ(reserved_bytes(f.device), 96 * MIB);
        check_caches_slabs(&f, card);
    }
}

typedef struct asker {
    tonn_stream *stream;
    size_t bytes;
    tonn_status status;
} asker;

static void *ask(void *argument)
{
    asker *self = argument;
    tonn_buffer buffer;
    self->status = tonn_alloc(self->stream, self->bytes, &buffer);
    return NULL;
}

CASE(refused_pages, threads_that_ask_at_once_are_all_served)
{
    shim *card;
    fixture f = open_refusing(MAP, TONN_UNSUPPORTED, DISTANT_DECAY, &card);
    asker askers[8];
    for (size_t i = 0; i < COUNT(askers); i++)
        askers[i] = (asker){new_stream(f.device), (size_t)KIB << 2 * i, TONN_OK};
    run_threads(ask, askers, sizeof *askers, COUNT(askers));
    for (size_t i = 0; i < COUNT(askers); i++)
        CHECK_OK(askers[i].status);
    check_caches_slabs(&f, card);
}

CASE(refused_pages, it_is_an_error_where_pages_were_asked_for)
{
    for (refused_call call = 0; call < CALL_COUNT; call++) {
        shim *card;
        fixture f = open_refusing(call, TONN_UNSUPPORTED, "pool.remap=on", &card);
        tonn_buffer buffer;
        CHECK_FAILS(tonn_alloc(f.stream, MIB, &buffer), TONN_UNSUPPORTED);
        CHECK_SAYS("pool.remap=auto would use slabs");
        CHECK_EQ(card->held_bytes, 0);
    }
}

CASE(refused_pages, full_or_lost_device_is_no_reason_to_give_up_pages)
{
    static const tonn_status statuses[] = {TONN_OUT_OF_MEMORY, TONN_DEVICE_LOST};
    for (size_t i = 0; i < COUNT(statuses); i++) {
        shim *card;
        fixture f = open_refusing(CREATE, statuses[i], "", &card);
        card->foreign_bytes = card->total_bytes;
        tonn_buffer buffer;
        CHECK_FAILS(tonn_alloc(f.stream, 8 * MIB, &buffer), statuses[i]);
        CHECK_EQ(device_info(f.device).page_bytes, 2 * MIB);
    }
}

CASE(refused_pages, nor_is_a_first_request_that_fits_only_without_rounding)
{
    for (size_t is_budget = 0; is_budget < 2; is_budget++) {
        shim *card;
        fixture f = open_refusing(CALL_COUNT, TONN_OK, is_budget ? "budget=101MiB" : "", &card);
        card->foreign_bytes = is_budget ? 0 : card->total_bytes - 101 * MIB;
        new_buffer(f.stream, 101 * MIB);
        CHECK_EQ(device_info(f.device).page_bytes, 2 * MIB);
    }
}
