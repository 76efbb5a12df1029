/* Seeded random calls on budgets, compared with sums that are recomputed at each step. */
#include "pressure/pressure.h"

enum {
    NODES = 6, /* the first is the device */
    SLOTS = 24,
    STEPS = 20000
};

static const char *const names[NODES] = {NULL, "a", "a/b", "a/b/c", "a/d", "e"};
static const int parents[NODES] = {-1, 0, 1, 2, 1, 0};

typedef struct ledger {
    uint64_t own[NODES], limit[NODES], reservation[NODES];
} ledger;

static uint64_t sum_of(const ledger *b, int node, bool with_reservations)
{
    uint64_t sum = b->own[node];
    for (int child = node + 1; child < NODES; child++) {
        uint64_t inner = parents[child] == node ? sum_of(b, child, with_reservations) : 0;
        bool is_raised =
            with_reservations && parents[child] == node && b->reservation[child] > inner;
        sum += is_raised ? b->reservation[child] : inner;
    }
    return sum;
}

/* A change is allowed unless it adds to a load that then passes its limit. */
static bool allows(const ledger *before, const ledger *after)
{
    for (int node = 0; node < NODES; node++) {
        uint64_t load = sum_of(after, node, true);
        if (load > sum_of(before, node, true) && load > after->limit[node])
            return false;
    }
    return true;
}

CASE(budgets, random_walk_agrees_with_plain_sums)
{
    /* The ballast leaves 64 KiB of a budget so large that fragmentation refuses nothing. */
    fixture f = open_target("budget=64M;budget.named=a/b/c=1G,a/d=1G,e=1G");
    CHECK_OK(reserve(f.device, "ballast", 64 * MIB - 64 * KIB));
    ledger now = {.limit = {64 * KIB, TONN_NO_LIMIT, TONN_NO_LIMIT, GIB, GIB, GIB}};
    struct {
        tonn_buffer buffer;
        int node;
        uint64_t bytes;
    } slots[SLOTS] = {0};
    uint64_t state = 7, refusals = 0;
    for (int step = 0; step < STEPS; step++) {
        case_note("step %d", step);
        int node = (int)(next_random(&state) % NODES), inner = node ? node : 1;
        uint64_t bytes = 256 * (1 + next_random(&state) % 32), action = next_random(&state) % 16;
        size_t slot = next_random(&state) % SLOTS;
        ledger next = now;
        tonn_status status = TONN_OK;
        bool is_allowed = true;
        if (action == 0) {
            next.limit[inner] = 8 * bytes;
            status = tonn_budget_set(f.device, names[inner], 8 * bytes);
        } else if (action == 1) {
            uint64_t wanted = next.reservation[inner] = step % 2 ? 3 * bytes : 0;
            is_allowed = wanted <= now.reservation[inner] ||
                         (wanted <= now.limit[inner] && allows(&now, &next));
            status = reserve(f.device, names[inner], wanted);
        } else if (slots[slot].buffer.id) {
            next.own[slots[slot].node] -= slots[slot].bytes;
            status = tonn_free(f.stream, slots[slot].buffer);
            slots[slot].buffer.id = 0;
        } else {
            next.own[slots[slot].node = node] += slots[slot].bytes = bytes;
            is_allowed = allows(&now, &next);
            status = alloc_in(f.stream, names[node], bytes, 0, &slots[slot].buffer);
        }
        CHECK_EQ(status, is_allowed ? TONN_OK : TONN_OVER_BUDGET);
        refusals += !is_allowed;
        now = is_allowed ? next : now;
        CHECK_EQ(budget_info(f.device, names[inner]).live_bytes, sum_of(&now, inner, false));
        CHECK_EQ(stats_of(f.device).remaining_bytes, 64 * KIB - sum_of(&now, 0, true));
    }
    CHECK(refusals > STEPS / 50 && refusals < STEPS / 2);
}
