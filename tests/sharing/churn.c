/* Eight processes allocate at random under one limit, while they are killed and restarted. Their
 * driver counts what they hold, since the ledger is what is being tested. */
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sharing/team.h"
#include "support/plugin_folder.h"

enum {
    WORKERS = 8,
    KILLS = 200,
    UNIT_BYTES = 256 * KIB, /* every request is a multiple, so every slab is */
    LIMIT_UNITS = 120,
    UNITS_PER_PAGE = 8,
    DOOMED = 0x80
};

/* In memory that all share. */
typedef struct tally {
    /* A byte for each worker, so that one atomic step sees all: its units, or DOOMED from just
     * before its kill. */
    _Atomic uint64_t holdings;
    _Atomic uint64_t peak_units;
    _Atomic uint64_t allocations;
    _Atomic uint64_t refusals;
} tally;

static tally *seen;
static tonn_backend driver;
static unsigned place; /* of this worker */

static tonn_status count_gain(tonn_status status, uint64_t units)
{
    if (status != TONN_OK)
        return status;
    uint64_t sum = 0;
    uint64_t gain = units << 8 * place;
    for (uint64_t all = atomic_fetch_add(&seen->holdings, gain) + gain; all; all >>= 8)
        sum += all & DOOMED ? 0 : all & 0xFF;
    uint64_t peak = seen->peak_units;
    while (peak < sum && !atomic_compare_exchange_weak(&seen->peak_units, &peak, sum))
        continue;
    return status;
}

static tonn_status memory_alloc(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, tonn_driver_memory *out)
{
    return count_gain(driver.memory_alloc(device, request, out), request->bytes / UNIT_BYTES);
}

static void memory_free(tonn_driver_device *device, const tonn_driver_memory_request *request,
                        tonn_driver_memory memory)
{
    driver.memory_free(device, request, memory);
    seen->holdings -= request->bytes / UNIT_BYTES << 8 * place;
}

static tonn_status pages_create(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, uint64_t *pages)
{
    return count_gain(driver.pages_create(device, request, pages), request->bytes / UNIT_BYTES);
}

static void pages_destroy(tonn_driver_device *device, size_t count, const uint64_t *pages)
{
    driver.pages_destroy(device, count, pages);
    seen->holdings -= count * UNITS_PER_PAGE << 8 * place;
}

typedef struct shift {
    const char *options;
    unsigned place;
    unsigned seed;
} shift;

static bool allocate_at_random(tonn_stream *stream, unsigned *seed)
{
    tonn_buffer buffers[3] = {0};
    for (int round = 0; round < 200; round++) {
        tonn_buffer *buffer = &buffers[(size_t)rand_r(seed) % COUNT(buffers)];
        size_t bytes = (size_t)(1 + rand_r(seed) % 24) * UNIT_BYTES;
        if (tonn_free(stream, *buffer) != TONN_OK)
            return false;
        tonn_status status = alloc_within(stream, bytes, rand_r(seed) % 4 == 0, buffer);
        if (status != TONN_OK && status != TONN_OVER_BUDGET && status != TONN_TIMEOUT)
            return false;
        (*(status == TONN_OK ? &seen->allocations : &seen->refusals))++;
    }
    return true;
}

/* It joins and leaves again and again, so that kills land there too. It returns only on failure. */
static bool work(const void *argument)
{
    shift own = *(const shift *)argument;
    place = own.place;
    tonn_context *context;
    tonn_stream *stream;
    while (tonn_open(own.options, &context) == TONN_OK &&
           tonn_device_stream(tonn_device_at(context, 0), &stream) == TONN_OK &&
           allocate_at_random(stream, &own.seed) && tonn_close(context) == TONN_OK)
        continue;
    return false;
}

static void kill_worker(process *worker, unsigned at)
{
    siginfo_t end = {0};
    seen->holdings |= (uint64_t)DOOMED << 8 * at;
    CHECK(kill(worker->id, SIGKILL) == 0);
    CHECK(waitid(P_PID, (id_t)worker->id, &end, WEXITED | WNOWAIT) == 0);
    CHECK(end.si_code == CLD_KILLED && end.si_status == SIGKILL);
    kill_process(worker);
    seen->holdings &= ~((uint64_t)0xFF << 8 * at);
}

static void unmap_tally(void *memory)
{
    munmap(memory, sizeof(tally));
}

static void watch_driver(shim *script)
{
    seen = mmap(NULL, sizeof *seen, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(seen != MAP_FAILED);
    case_defer(unmap_tally, seen);
    driver = script->table;
    script->table.memory_alloc = memory_alloc;
    script->table.memory_free = memory_free;
    script->table.pages_create = pages_create;
    script->table.pages_destroy = pages_destroy;
}

static process *start_worker(const char *options, unsigned at, unsigned seed)
{
    const char *mode = seed % 2 ? "on" : "off";
    return start_process(work, &(shift){case_format("%s;pool.remap=%s", options, mode), at, seed});
}

CASE(churn, sum_never_passes_the_limit_and_all_of_it_is_there_at_the_end)
{
    const size_t limit_bytes = (size_t)LIMIT_UNITS * UNIT_BYTES;
    team t = new_team(case_format("%zu", limit_bytes));
    watch_driver(install_shim(t.folder, "shim"));
    const char *options = team_with(&t, case_format("backend=shim;backend.path=%s", t.folder));
    /* With one holder that stays, the ledger is never made afresh, which would hide a leak. */
    CHECK(process_is_ready(start_process(take_holding, &(holding){options, 0, 0})));
    process *workers[WORKERS];
    for (unsigned i = 0; i < WORKERS; i++)
        workers[i] = start_worker(options, i, i);

    unsigned seed = 1;
    for (unsigned kills = 0; kills < KILLS; kills++) {
        uint64_t enough = seen->allocations + 20;
        for (int polls = 0; seen->allocations < enough; polls++) {
            CHECK_AT_MOST(polls, PATIENT_MS);
            usleep(500 + (unsigned)rand_r(&seed) % 1000);
        }
        CHECK_AT_MOST(held_by_all(&t), limit_bytes);
        unsigned at = (unsigned)rand_r(&seed) % WORKERS;
        kill_worker(workers[at], at);
        workers[at] = start_worker(options, at, WORKERS + kills);
    }
    for (unsigned i = 0; i < WORKERS; i++)
        kill_worker(workers[i], i);
    printf("%llu allocations, %llu refusals, a peak of %llu of %d units: ",
           (unsigned long long)seen->allocations, (unsigned long long)seen->refusals,
           (unsigned long long)seen->peak_units, LIMIT_UNITS);
    CHECK_AT_MOST(seen->peak_units, LIMIT_UNITS);
    CHECK_AT_LEAST(seen->peak_units, LIMIT_UNITS * 3 / 4);
    CHECK_AT_LEAST(seen->refusals, 1);
    new_buffer(open_fixture(options).stream, limit_bytes);
}
