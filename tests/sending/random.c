/* Processes in one budget that pass buffers around at random, and are killed in mid-call. A model
 * knows who holds which memory, what it holds, and so what the budget must count. */
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "pressure/pressure.h"
#include "sharing/team.h"
#include "support/partner.h"

#define PAGE (2 * MIB)

enum {
    MEMBERS = 3,
    PLACES = 3,
    LIMIT_PAGES = 5,
    MOST_IN_FLIGHT = 4,
#ifdef __SANITIZE_THREAD__ /* under which a process is slow to start */
    STEPS = 100
#else
    STEPS = 400
#endif
};

typedef struct memory {
    uint64_t page_count;
    unsigned seed;
} memory;

/* A process's hold on memory, or a message's. */
typedef struct grip {
    memory *of; /* NULL for none */
    bool is_read_only;
} grip;

typedef struct world {
    team t;
    socket_pair bus;
    uint64_t random;
    partner *members[MEMBERS];
    grip grips[MEMBERS * PLACES];
    grip in_flight[MOST_IN_FLIGHT]; /* the oldest first */
    size_t in_flight_count;
    size_t kill_count, refusal_count, claim_count, join_count;
} world;

static uint64_t below(world *w, uint64_t end)
{
    return next_random(&w->random) % end;
}

static bool is_held_before(const world *w, const memory *wanted, size_t end)
{
    for (size_t i = 0; i < end; i++)
        if (w->grips[i].of == wanted)
            return true;
    return false;
}

static uint64_t counted_pages(const world *w)
{
    uint64_t count = 0;
    for (size_t i = 0; i < COUNT(w->grips); i++)
        if (w->grips[i].of && !is_held_before(w, w->grips[i].of, i))
            count += w->grips[i].of->page_count;
    return count;
}

static partner *new_member(const world *w)
{
    return start_partner(w->t.options, *w->bus.far, *w->bus.near);
}

static grip take_in_flight(world *w)
{
    grip first = w->in_flight[0];
    w->in_flight_count--;
    for (size_t i = 0; i < w->in_flight_count; i++)
        w->in_flight[i] = w->in_flight[i + 1];
    return first;
}

/* It is killed during a call, so the messages are thrown away: nobody knows how many are left. */
static void kill_in_mid_call(world *w, size_t member, size_t place)
{
    partner_verb verb = w->grips[member * PLACES + place].of
                            ? (below(w, 2) ? PARTNER_SEND : PARTNER_FREE)
                            : PARTNER_RECEIVE;
    partner_begin(w->members[member], verb, place, 0);
    usleep((unsigned)below(w, 200));
    kill_partner(w->members[member]);
    while (verb != PARTNER_FREE && recv(*w->bus.far, &(char){0}, 1, MSG_DONTWAIT) > 0)
        continue;
    w->in_flight_count = verb == PARTNER_FREE ? w->in_flight_count : 0;
    for (size_t i = 0; i < PLACES; i++)
        w->grips[member * PLACES + i].of = NULL;
    w->members[member] = new_member(w);
    w->kill_count++;
}

static void acquire(world *w, partner *member, size_t place, grip *own)
{
    bool receives = w->in_flight_count > 0;
    grip next = receives ? take_in_flight(w) : (grip){case_memory(sizeof(memory)), false};
    if (!receives)
        *next.of = (memory){1 + below(w, 2), (unsigned)below(w, 1000)};
    bool is_counted = is_held_before(w, next.of, COUNT(w->grips));
    bool fits = is_counted || counted_pages(w) + next.of->page_count <= LIMIT_PAGES;
    tonn_status status = receives ? partner_try(member, PARTNER_RECEIVE, place, LONG_WAIT_MS)
                                  : partner_try(member, PARTNER_ALLOC, place,
                                                (next.of->page_count - 1) * PAGE + KIB);
    CHECK_EQ(status, fits ? TONN_OK : TONN_OVER_BUDGET);
    w->refusal_count += !fits;
    if (!fits)
        return;
    w->join_count += is_counted;
    w->claim_count += receives && !is_counted;
    partner_do(member, receives ? PARTNER_CHECK : PARTNER_PAINT, place, next.of->seed);
    *own = next;
}

static void step(world *w)
{
    size_t index = below(w, MEMBERS), place = below(w, PLACES);
    partner *member = w->members[index];
    grip *own = &w->grips[index * PLACES + place];
    uint64_t choice = below(w, 20);
    if (choice == 0) {
        kill_in_mid_call(w, index, place);
    } else if (!own->of) {
        acquire(w, member, place, own);
    } else if (choice < 9 && w->in_flight_count < MOST_IN_FLIGHT) {
        bool is_read_only = below(w, 4) == 0;
        partner_do(member, PARTNER_SEND, place, is_read_only ? TONN_SEND_READ_ONLY : 0);
        w->in_flight[w->in_flight_count++] = (grip){own->of, is_read_only || own->is_read_only};
    } else if (choice < 12 && own->is_read_only) {
        CHECK_EQ(partner_try(member, PARTNER_CLEAR, place, 0), TONN_INVALID_ARGUMENT);
    } else if (choice < 12) {
        partner_do(member, PARTNER_PAINT, place, ++own->of->seed);
    } else {
        partner_do(member, PARTNER_CHECK, place, own->of->seed);
        partner_do(member, PARTNER_FREE, place, 0);
        own->of = NULL;
    }
}

CASE(random, budget_counts_exactly_what_living_processes_hold)
{
    const char *given = getenv("TONNAGE_TEST_SEED");
    const uint64_t seed = given ? strtoull(given, NULL, 10) : 1;
    world w = {.t = new_team("10MiB"), .bus = new_sockets(SOCK_DGRAM), .random = seed};
    for (size_t i = 0; i < MEMBERS; i++)
        w.members[i] = new_member(&w);
    for (unsigned i = 0; i < STEPS; i++) {
        case_note("TONNAGE_TEST_SEED=%llu, step %u", (unsigned long long)seed, i);
        step(&w);
        CHECK_EQ(held_by_all(&w.t), counted_pages(&w) * PAGE);
    }
    CHECK(w.kill_count && w.refusal_count && w.claim_count && w.join_count);
}
