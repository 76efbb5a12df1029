/* Asking the other processes in a shared budget to trim. A request that the budget has refused
 * waits its turn in the ledger's queue. It then asks in rounds, until it has room or the answers
 * prove that there is none.
 *
 * While the request seems to fit beside what the others use, they may not grow into the room that
 * it waits for. Otherwise they may, so that a request which cannot fit does not slow them. */
#include "sharing/queue.h"
#include "sharing/trim_rounds.h"
#include "trim/trim.h"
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
    /* Upper bounds that only make sure that the loops end. */
    MOST_ROUNDS = 4096,
    MOST_WAITS = 64,
    FIRST_BACKOFF_US = 4000,
    LONGEST_BACKOFF_US = 500000,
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
    tonn_queue_entry entry;
    uint64_t missing_bytes;
    uint64_t kept_cache_bytes; /* own cache that the refused request may need, and so keeps */
    trim_round round;
    unsigned round_count;
    unsigned rounds_without_room;
    uint64_t first_asked_us;
    bool has_let_pass;
    bool was_hopeless; /* in the last round, it did not fit even if the others trimmed everything */
} waiter;

/* Reclaims the quotas of dead processes, and stops waiting for those that are stopped or stuck. */
static void watch_holders(tonn_shared_quota *quota, uint64_t round)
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

static void sleep_unlocked(tonn_device *device, unsigned seen_wake, uint64_t length_us)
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
    tonn_queue_renew(quota);
    self->round = (trim_round){
        .started_us = now_us, .turn = quota->account->turn, .activity = quota->account->activity};
    self->round.held_bytes = quota->held_bytes + tonn_trim_round_read_answers(quota, 0).held_bytes;
    self->round.number = tonn_trim_round_start(quota, self->kept_cache_bytes);
    self->first_asked_us = self->round_count++ ? self->first_asked_us : now_us;
}

static bool fits_beside(const waiter *self, uint64_t others_bytes)
{
    uint64_t own_bytes =
        tonn_min(tonn_limits_used_bytes(&self->device->limits), self->quota->held_bytes);
    return own_bytes + self->missing_bytes + others_bytes <= self->quota->limit_bytes;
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
    if (is_hopeless || !has_moved) {
        bool were_idle = account->activity == self->round.activity;
        if (were_idle || ++self->rounds_without_room == ROUNDS_TO_REFUSE)
            return REFUSE;
    }
    return self->round_count < MOST_ROUNDS ? ASK_AGAIN : REFUSE;
}

/* Sets the request's `granted_bytes` or `has_found_no_room`, unless time runs out first. */
static void wait_in_queue(waiter *self, tonn_trim_request *request, uint64_t most_bytes)
{
    tonn_shared_quota *quota = self->quota;
    uint64_t until_us = request->until_us ? request->until_us : UINT64_MAX;
    for (uint64_t now_us; (now_us = tonn_os_clock_us()) < until_us && !self->device->is_closing &&
                          !tonn_quota_damage(quota);) {
        unsigned seen_wake = quota->slot->wake;
        tonn_queue_renew(quota);
        watch_holders(quota, self->round.number);
        bool is_first = tonn_queue_is_first(quota, &self->entry);
        if (!is_first)
            self->round.number = self->entry.wanted_bytes = 0;
        tonn_answers answers = tonn_trim_round_read_answers(quota, self->round.number);
        request->granted_bytes = tonn_quota_grant(quota, self->missing_bytes, most_bytes, is_first);
        if (request->granted_bytes)
            return;
        next_step step = !is_first             ? KEEP_WAITING
                         : !self->round.number ? ASK_AGAIN
                                               : judge(self, &answers, now_us);
        if (step == KEEP_WAITING) {
            sleep_unlocked(self->device, seen_wake, tonn_min(POLL_US, until_us - now_us));
        } else if (step == ASK_AGAIN) {
            start_round(self, now_us);
        } else {
            /* If a process has exited since it answered, its memory is free now, so ask again. */
            tonn_quota_reap(quota);
            if (tonn_trim_round_read_answers(quota, 0).holder_count < answers.holder_count &&
                self->round_count < MOST_ROUNDS) {
                start_round(self, now_us);
                continue;
            }
            uint64_t others = self->was_hopeless ? answers.least_used_bytes : answers.held_bytes;
            request->room_bytes = quota->limit_bytes - tonn_min(quota->limit_bytes, others);
            request->has_found_no_room = true;
            return;
        }
    }
}

static void wait_for_room(tonn_device *device, tonn_trim_request *request, uint64_t missing_bytes,
                          uint64_t last_granted_bytes)
{
    tonn_shared_quota *quota = device->limits.quota;
    uint64_t used_bytes = tonn_limits_used_bytes(&device->limits) + quota->granted_bytes;
    waiter self = {.device = device,
                   .quota = quota,
                   .missing_bytes = missing_bytes,
                   .kept_cache_bytes = quota->held_bytes - tonn_min(quota->held_bytes, used_bytes),
                   .was_hopeless = true};
    /* Ask for more than is missing: the pool prefers whole pages, and the last try may have needed
     * its grant as well. */
    uint64_t most_bytes =
        missing_bytes + tonn_pool_settings_of(device->pool)->page_bytes + last_granted_bytes;
    tonn_queue_enter(quota, &self.entry);
    wait_in_queue(&self, request, most_bytes);
    tonn_queue_leave(quota, &self.entry);
}

static void back_off(tonn_trim_request *request)
{
    request->backoff_us = tonn_min(2 * request->backoff_us + FIRST_BACKOFF_US, LONGEST_BACKOFF_US);
    request->backoff_until_us = tonn_os_clock_us() + request->backoff_us;
}

/* Whether to join the queue, for a request that needs this process to hold `wanted_bytes` in
 * all. */
static bool should_wait(tonn_device *device, tonn_trim_request *request, uint64_t wanted_bytes)
{
    /* This process's own frees may have lowered what it needs since the others answered. */
    if ((request->has_found_no_room && wanted_bytes > request->room_bytes) ||
        request->wait_count == MOST_WAITS) {
        request->refused_bytes = wanted_bytes;
        back_off(request);
        return false;
    }
    if (device->is_closing || tonn_quota_damage(device->limits.quota))
        return false;
    if (!request->until_us)
        return true;
    uint64_t now_us = tonn_os_clock_us();
    bool is_backing_off = now_us < request->backoff_until_us;
    if (now_us < request->until_us)
        return !is_backing_off || !request->refused_bytes || wanted_bytes < request->refused_bytes;
    if (!is_backing_off) {
        watch_holders(device->limits.quota,
                      tonn_trim_round_start(device->limits.quota, UINT64_MAX));
        back_off(request);
    }
    return false;
}

bool tonn_trim_request_make(tonn_device *device, tonn_trim_request *request, tonn_status status)
{
    tonn_shared_quota *quota = device->limits.quota;
    uint64_t missing_bytes = status == TONN_OVER_BUDGET ? quota->missing_bytes : 0;
    uint64_t last_granted_bytes = request->granted_bytes;
    quota->missing_bytes = request->granted_bytes = 0;
    if (last_granted_bytes)
        tonn_quota_end_grant(quota);
    bool waits = missing_bytes && should_wait(device, request, quota->held_bytes + missing_bytes);
    request->has_found_no_room = false;
    request->wait_count = waits ? request->wait_count + 1 : 0;
    if (!waits)
        return false;
    tonn_error_restore(&quota->earlier_error);
    /* Try again even if no room was found: that sees this process's own frees, and its error names
     * the other processes. */
    wait_for_room(device, request, missing_bytes, last_granted_bytes);
    return true;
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
        watch_holders(quota, round);
        tonn_answers answers = tonn_trim_round_read_answers(quota, round);
        if (answers.are_complete ||
            answers.held_bytes + device->limits.limit_bytes <= quota->limit_bytes)
            return;
        sleep_unlocked(device, quota->slot->wake, poll_us);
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
