/* Asking the other processes in a shared budget for room. A request that the budget has refused
 * waits its turn in the ledger's queue. It then asks in rounds, until it has room or the answers
 * prove that there is none. If trims are not enough and offered arenas would be, it asks for their
 * pauses one at a time, with a round after each.
 *
 * While the request seems to fit beside what the others use, they may not grow into the room that
 * it waits for. Otherwise they may, so that a request which cannot fit does not slow them. */
#include "trim/ask.h"

#include "sharing/offers.h"
#include "sharing/queue.h"
#include "sharing/trim_rounds.h"
#include "util/numbers.h"

enum {
    FIRST_POLL_US = 100,
    POLL_US = 10000,
    /* A longer gap between polls means that this process was stopped. The others may have been too,
     * so the rest of the gap does not count against them. */
    LONGEST_COUNTED_US = 50000,
    /* After this long, a request acts on what slow processes report that they use, without waiting
     * for them to trim. */
    SLOW_US = 100000,
    /* Busy processes report at different instants, so the sum may be more than they ever used
     * together. It then takes this many rounds without room to refuse. */
    ROUNDS_TO_REFUSE = 32,
    /* An upper bound that only makes sure that the loop ends. */
    MOST_ROUNDS = 4096,
    LONGEST_SURVEY_US = TONN_SILENCE_US + 500000
};

/* One request to trim, and the ledger's figures from just before it. */
typedef struct trim_round {
    uint64_t number; /* 0 if there is none */
    uint64_t started_us;
    uint64_t turn;
    uint64_t activity;
    uint64_t held_bytes; /* by all */
} trim_round;

typedef struct waiter {
    tonn_device *device;
    tonn_shared_quota *quota;
    tonn_trim_request *request;
    tonn_queue_entry entry;
    uint64_t missing_bytes;
    uint64_t own_offer; /* of an arena that must go first, since this process's own limits refuse */
    bool lacks_own_room; /* so that arena is chosen again at each poll */
    tonn_offers offers;  /* as last read */
    tonn_offer awaited;  /* whose pause it has asked for */
    uint64_t last_asked;
    bool has_stepped_aside;
    uint64_t kept_cache_bytes; /* own cache that the refused request may need, and so keeps */
    trim_round round;
    unsigned round_count;
    unsigned rounds_without_room;
    uint64_t first_asked_us;
    bool has_let_pass;
    bool was_hopeless; /* in the last round, it did not fit even if the others trimmed everything */
} waiter;

void tonn_ask_watch_holders(tonn_shared_quota *quota, uint64_t round)
{
    uint64_t now_us = tonn_os_clock_us(), elapsed_us = now_us - quota->watched_at_us;
    if (elapsed_us < POLL_US)
        return;
    quota->watched_at_us = now_us;
    elapsed_us = tonn_min(elapsed_us, LONGEST_COUNTED_US);
    tonn_quota_reap(quota);
    tonn_queue_pass_over_stale(quota, (unsigned)elapsed_us);
    tonn_trim_round_watch(quota, round, (unsigned)elapsed_us);
}

void tonn_ask_sleep(tonn_device *device, unsigned seen_wake, uint64_t length_us)
{
    atomic_uint *wake = &device->limits.quota->slot->wake;
    tonn_device_unlock(device);
    tonn_os_wait_shared(wake, seen_wake, (unsigned)length_us);
    tonn_device_lock(device);
}

static void start_round(waiter *self, uint64_t now_us)
{
    tonn_shared_quota *quota = self->quota;
    self->entry.lets_pass = false;
    self->request->offer_count = quota->account->offer_count;
    tonn_queue_renew(quota);
    self->round = (trim_round){
        .started_us = now_us, .turn = quota->account->turn, .activity = quota->account->activity};
    self->round.held_bytes = quota->held_bytes + tonn_trim_round_read_answers(quota, 0).held_bytes;
    self->round.number = tonn_trim_round_start(quota, self->kept_cache_bytes);
    self->first_asked_us = self->round_count++ ? self->first_asked_us : now_us;
}

/* Whether the request would fit if every offered arena were paused. */
static bool fits_beside(const waiter *self, uint64_t others_bytes)
{
    uint64_t own_bytes =
        tonn_min(tonn_limits_unsent_used_bytes(&self->device->limits), self->quota->held_bytes);
    return own_bytes + self->missing_bytes + others_bytes <=
           self->quota->limit_bytes + self->offers.yieldable_bytes;
}

/* If a process's trimming thread is held up, this has its heartbeat thread report instead. It also
 * lets later requests overtake this one, but in one round only, or a slow process could starve
 * it. */
static void cope_with_slow_holders(waiter *self, const tonn_answers *answers, uint64_t now_us)
{
    bool is_slow = now_us - self->round.started_us >= SLOW_US;
    if (answers->lack_reports &&
        (is_slow || (self->was_hopeless && now_us - self->first_asked_us >= SLOW_US)))
        tonn_ledger_notify(self->quota->ledger, &self->quota->ledger->layout->ping);
    if (is_slow && self->entry.wanted_bytes && !self->has_let_pass) {
        self->has_let_pass = self->entry.lets_pass = true;
        tonn_queue_renew(self->quota);
    }
}

typedef enum next_step {
    KEEP_WAITING,
    ASK_AGAIN,
    ASK_FOR_PAUSE,
    REFUSE
} next_step;

/* Decides what the first request in the queue does next. It has found no room since it read these
 * answers. */
static next_step judge(waiter *self, const tonn_answers *answers, uint64_t now_us)
{
    const tonn_ledger_account *account = self->quota->account;
    if (!self->entry.wanted_bytes && fits_beside(self, answers->most_used_bytes)) {
        self->entry.wanted_bytes = self->missing_bytes;
        self->was_hopeless = false;
        return ASK_AGAIN;
    }
    bool is_hopeless = !fits_beside(self, answers->least_used_bytes);
    if (!answers->are_complete && !(is_hopeless && now_us - self->first_asked_us >= SLOW_US)) {
        cope_with_slow_holders(self, answers, now_us);
        return KEEP_WAITING;
    }
    self->was_hopeless = is_hopeless;
    /* A process may have freed more while it was trimming, or grown after its answer. */
    bool has_moved = account->turn != self->round.turn ||
                     self->quota->held_bytes + answers->held_bytes != self->round.held_bytes;
    if (!is_hopeless && !has_moved && (self->own_offer || self->offers.first.slot) &&
        self->missing_bytes <= self->offers.free_bytes + self->offers.yieldable_bytes)
        return ASK_FOR_PAUSE;
    if (is_hopeless || !has_moved) {
        bool were_idle = account->activity == self->round.activity;
        if (were_idle || ++self->rounds_without_room == ROUNDS_TO_REFUSE)
            return REFUSE;
    }
    return self->round_count < MOST_ROUNDS ? ASK_AGAIN : REFUSE;
}

static next_step choose_step(waiter *self, const tonn_answers *answers, uint64_t now_us)
{
    const tonn_ledger_arenas *own = &self->quota->slot->arenas;
    /* No round is needed to see that this process's own pauses would be enough. */
    if (self->own_offer && self->missing_bytes <= self->offers.free_bytes + own->yieldable_bytes)
        return ASK_FOR_PAUSE;
    return self->round.number ? judge(self, answers, now_us) : ASK_AGAIN;
}

static void ask_for_pause(waiter *self)
{
    tonn_shared_quota *quota = self->quota;
    self->round.number = 0;
    /* An earlier request may have come back to the queue for this very offer. This one steps aside
     * only once, or a stream of offers could starve it. */
    if (!self->request->has_asked_for_pause && !self->has_stepped_aside &&
        tonn_queue_read_earlier(quota, self->entry.ticket).count) {
        self->has_stepped_aside = true;
        self->entry.has_turn = false;
        self->entry.wanted_bytes = 0;
        tonn_queue_renew(quota);
        tonn_queue_wake_first(quota->account);
        return;
    }
    self->entry.wanted_bytes = self->missing_bytes;
    self->entry.lets_pass = false;
    tonn_queue_renew(quota);
    self->awaited =
        self->own_offer ? (tonn_offer){quota->slot, self->own_offer} : self->offers.first;
    self->last_asked = self->own_offer ? self->last_asked : self->awaited.number;
    self->own_offer = 0;
    self->round_count++;
    self->request->has_asked_for_pause = true;
    tonn_offer_ask(quota, self->awaited);
}

/* False if this process's own limits refuse the request, and its arenas cannot change that. */
static bool choose_own_offer(waiter *self)
{
    const tonn_trim_request *request = self->request;
    if (!self->lacks_own_room)
        return true;
    self->lacks_own_room = tonn_pool_obstacle(request->pool, request->asked).shortfall_bytes != 0;
    self->own_offer =
        self->lacks_own_room ? tonn_arenas_offer_for(request->pool, request->asked) : 0;
    return !self->lacks_own_room || (self->own_offer && self->round_count < MOST_ROUNDS);
}

/* A request that has asked for a pause keeps its claim on the room, even if it loses the turn. */
static bool take_turn(waiter *self)
{
    bool is_first = tonn_queue_is_first(self->quota, &self->entry);
    if (is_first) {
        self->entry.has_turn = true;
        return true;
    }
    self->round.number = 0;
    if (!self->request->has_asked_for_pause) {
        self->entry.has_turn = false;
        self->entry.wanted_bytes = 0;
    }
    return false;
}

/* Returns true, unless a process has exited since it answered, so that its memory is free now. */
static bool refuse(waiter *self, const tonn_answers *answers)
{
    tonn_shared_quota *quota = self->quota;
    tonn_quota_reap(quota);
    if (tonn_trim_round_read_answers(quota, 0).holder_count < answers->holder_count &&
        self->round_count < MOST_ROUNDS)
        return false;
    uint64_t others = self->was_hopeless ? answers->least_used_bytes : answers->held_bytes;
    self->request->room_bytes = quota->limit_bytes - tonn_min(quota->limit_bytes, others);
    return self->request->has_found_no_room = true;
}

/* Once a pause has been asked for, the request goes on to its end, or the pause would be wasted. */
static uint64_t deadline_of(const tonn_trim_request *request)
{
    return request->until_us && !request->has_asked_for_pause ? request->until_us : UINT64_MAX;
}

/* Sets the request's `granted_bytes` or `has_found_no_room`, unless time runs out first or the
 * request needs nothing more from the shared budget. */
static void wait_in_queue(waiter *self, uint64_t most_bytes)
{
    tonn_shared_quota *quota = self->quota;
    tonn_trim_request *request = self->request;
    for (uint64_t now_us; (now_us = tonn_os_clock_us()) < deadline_of(request) &&
                          !self->device->is_closing && !tonn_quota_damage(quota);) {
        unsigned seen_wake = quota->slot->wake;
        tonn_queue_renew(quota);
        tonn_ask_watch_holders(quota, self->round.number);
        if (self->awaited.slot && tonn_offer_is_awaited(quota, self->awaited)) {
            tonn_ask_sleep(self->device, seen_wake, POLL_US);
            continue;
        }
        self->awaited.slot = NULL;
        if (!choose_own_offer(self) || (!self->own_offer && !self->missing_bytes))
            return;
        bool is_first = take_turn(self);
        tonn_answers answers = tonn_trim_round_read_answers(quota, self->round.number);
        self->offers = tonn_offers_read(quota, self->last_asked);
        if (!self->own_offer && (request->granted_bytes = tonn_quota_grant(
                                     quota, self->missing_bytes, most_bytes, is_first)))
            return;
        next_step step = is_first ? choose_step(self, &answers, now_us) : KEEP_WAITING;
        if (step == KEEP_WAITING)
            tonn_ask_sleep(self->device, seen_wake,
                           tonn_min(POLL_US, deadline_of(request) - now_us));
        else if (step == ASK_FOR_PAUSE)
            ask_for_pause(self);
        else if (step == ASK_AGAIN || !refuse(self, &answers))
            start_round(self, now_us);
        else
            return;
    }
}

void tonn_ask_for_room(tonn_device *device, tonn_trim_request *request, tonn_lack what)
{
    tonn_shared_quota *quota = device->limits.quota;
    uint64_t last_granted_bytes = request->granted_bytes;
    request->ticket = request->ticket ? request->ticket : tonn_queue_take_ticket(quota);
    request->offer_count = quota->account->offer_count;
    /* The room that a pause has made stays the request's own between its tries. */
    bool keeps_turn = request->has_asked_for_pause;
    waiter self = {.device = device,
                   .quota = quota,
                   .request = request,
                   .entry = {.ticket = request->ticket,
                             .missing_bytes = what.missing_bytes,
                             .wanted_bytes = keeps_turn ? what.missing_bytes : 0,
                             .has_turn = keeps_turn},
                   .missing_bytes = what.missing_bytes,
                   .own_offer = what.own_offer,
                   .lacks_own_room =
                       what.is_own &&
                       tonn_pool_obstacle(request->pool, request->asked).shortfall_bytes,
                   .was_hopeless = true};
    tonn_queue_enter(quota, &self.entry);
    tonn_ask_end_grant(quota, request);
    uint64_t used_bytes = tonn_limits_unsent_used_bytes(&device->limits) + quota->granted_bytes;
    self.kept_cache_bytes = what.is_own ? 0 : tonn_sub_or_zero(quota->held_bytes, used_bytes);
    /* Ask for more than is missing: the pool prefers whole pages, and the last try may have needed
     * its grant as well. */
    wait_in_queue(&self, what.missing_bytes + tonn_pool_settings_of(device->pool)->page_bytes +
                             last_granted_bytes);
    /* Before it leaves, so that no offer finds it in neither place. */
    if (request->until_us && request->has_found_no_room)
        tonn_queue_stand_by(quota, request->ticket, request->standby_bytes, request->offer_count);
    tonn_queue_leave(quota, &self.entry);
}

/* One round of trimming, so that a plan can measure the room. It takes none, so it stays out of the
 * queue. */
static void survey(tonn_device *device)
{
    tonn_shared_quota *quota = device->limits.quota;
    uint64_t until_us = tonn_os_clock_us() + LONGEST_SURVEY_US;
    uint64_t round = tonn_trim_round_start(quota, UINT64_MAX);
    for (uint64_t poll_us = FIRST_POLL_US;
         tonn_os_clock_us() < until_us && !device->is_closing && !tonn_quota_damage(quota);
         poll_us = tonn_min(2 * poll_us, POLL_US)) {
        tonn_ask_watch_holders(quota, round);
        tonn_answers answers = tonn_trim_round_read_answers(quota, round);
        if (answers.are_complete ||
            answers.held_bytes + device->limits.limit_bytes <= quota->limit_bytes)
            return;
        tonn_ask_sleep(device, quota->slot->wake, poll_us);
    }
}

uint64_t tonn_other_processes_room(tonn_device *device, bool ask)
{
    tonn_shared_quota *quota = device->limits.quota;
    if (!quota)
        return UINT64_MAX;
    if (ask && tonn_quota_left_by_others(quota) < device->limits.limit_bytes &&
        !tonn_quota_damage(quota))
        survey(device);
    return tonn_quota_left_by_others(quota);
}
