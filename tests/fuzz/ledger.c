/* A shared budget's ledger that is written over while it is held. It is too large to be an input,
 * so an input is a run of patches to its start: an offset of two bytes, a length, and the bytes. */
#include <stdio.h>
#include <string.h>
#include <tonnage/sharing.h>

#include "fuzz.h"
#include "sharing/offers.h"
#include "sharing/queue.h"
#include "sharing/trim_rounds.h"

#define LIMIT_BYTES (UINT64_C(1) << 30)

static const tonn_ledger_device card = {
    .pci_address = "0000:3b:00.0", .backend = "cuda", .label = "0000:3b:00.0", .name = "Card"};

typedef struct {
    tonn_ledger *ledger;
    tonn_shared_quota quota;
} holder;

static void check_refusal(const char *message)
{
    REQUIRE(strstr(message, "shared budget \"fuzz\""));
    tonn_error_set("%s", "");
    tonn_driver_fail(TONN_OK, "%s", "");
}

static bool join(holder *out)
{
    tonn_status status = tonn_ledger_enter(fuzz_folder(), "fuzz", &out->ledger);
    if (status == TONN_OK) {
        status = tonn_quota_join(&out->quota, out->ledger, &card, LIMIT_BYTES);
        tonn_ledger_release_join_lock(out->ledger);
    }
    if (status != TONN_OK)
        check_refusal(tonn_last_error());
    return status == TONN_OK;
}

static void patch(tonn_ledger_layout *layout, tonn_span input)
{
    while (input.length > 3) {
        const unsigned char *head = (const unsigned char *)input.at;
        input = tonn_span_from(input, 3);
        size_t length = head[2] < input.length ? head[2] : input.length;
        memcpy((char *)layout + (head[0] | head[1] << 8), input.at, length);
        input = tonn_span_from(input, length);
    }
}

static void check_holder(const tonn_holder_info *info, void *unused)
{
    (void)unused;
    REQUIRE(strcmp(info->budget, "fuzz") == 0 && info->held_bytes <= info->limit_bytes);
    REQUIRE(info->offered_bytes <= info->held_bytes);
    REQUIRE(strlen(info->device) < sizeof card.label);
    REQUIRE(strlen(info->device_name) < sizeof card.name);
    REQUIRE(strlen(info->program) < sizeof(tonn_os_process){0}.name);
}

static void visit(void)
{
    char text[TONN_OS_PATH_BYTES + 64];
    snprintf(text, sizeof text, "environment=off;budget.shared=fuzz;budget.shared_folder=%s",
             fuzz_folder());
    tonn_open_options options = {.struct_size = sizeof options, .options = text};
    if (tonn_holders_visit(&options, check_holder, NULL) != TONN_OK)
        check_refusal(tonn_last_error());
}

/* No holder here has a thread that pauses, so the wait for another must end by its silence. */
static void ask_for_pause(tonn_shared_quota *quota)
{
    tonn_offers offers = tonn_offers_read(quota, 0);
    REQUIRE(offers.free_bytes <= LIMIT_BYTES && (offers.first.slot || !offers.yieldable_bytes));
    REQUIRE(tonn_offers_expected_bytes(quota, 0) <= LIMIT_BYTES * TONN_LEDGER_SLOTS);
    if (!offers.first.slot)
        return;
    tonn_offer_ask(quota, offers.first);
    tonn_offer_answer(quota, offers.first.number);
    for (int look = 0; look < 2; look++)
        tonn_trim_round_watch(quota, 0, TONN_OVERDUE_US);
    REQUIRE(!tonn_offer_is_awaited(quota, offers.first));
}

/* The steps of a request that waits, and of its holder's answer, with all time running out. */
static void wait_in_queue(tonn_shared_quota *quota)
{
    tonn_queue_entry entry = {.ticket = tonn_queue_take_ticket(quota), .missing_bytes = 1};
    uint64_t kept_cache_bytes, held_bytes = quota->held_bytes;
    tonn_queue_enter(quota, &entry);
    uint64_t ask = tonn_trim_round_start(quota, 0);
    tonn_trim_round_report(quota, ask, held_bytes, 0);
    tonn_trim_round_answer(quota, tonn_trim_round_unanswered(quota, &kept_cache_bytes));
    REQUIRE(tonn_trim_round_unanswered(quota, &kept_cache_bytes) == 0);
    for (int look = 0; look < 2; look++) {
        tonn_queue_renew(quota);
        tonn_queue_pass_over_stale(quota, TONN_OVERDUE_US);
        tonn_trim_round_watch(quota, ask, TONN_OVERDUE_US);
    }
    tonn_answers answers = tonn_trim_round_read_answers(quota, ask);
    REQUIRE(answers.are_complete && answers.least_used_bytes <= answers.most_used_bytes &&
            answers.most_used_bytes <= answers.held_bytes);
    ask_for_pause(quota);
    tonn_quota_grant(quota, 1, LIMIT_BYTES, tonn_queue_is_first(quota, &entry));
    REQUIRE(quota->held_bytes <= LIMIT_BYTES);
    tonn_queue_stand_by(quota, entry.ticket, 1, quota->account->offer_count);
    tonn_queue_leave(quota, &entry);
    tonn_offers_announce(quota);
    tonn_earlier_requests earlier = tonn_queue_read_earlier(quota, UINT64_MAX);
    REQUIRE(earlier.own_count <= earlier.count && earlier.first_missing_bytes <= LIMIT_BYTES);
    tonn_queue_end_standby(quota, entry.ticket);
    tonn_quota_end_grant(quota);
    REQUIRE(quota->held_bytes == held_bytes && !quota->queue);
}

/* Whatever the file says, nobody is given more than the limit that they know. */
static void use(tonn_shared_quota *quota)
{
    REQUIRE(tonn_quota_reach(quota) <= LIMIT_BYTES && tonn_quota_describe(quota).text[0]);
    REQUIRE(tonn_quota_raise(quota, LIMIT_BYTES + 1) != TONN_OK);
    tonn_status status = tonn_quota_raise(quota, LIMIT_BYTES / 2);
    REQUIRE((status == TONN_OK) == (quota->held_bytes == LIMIT_BYTES / 2));
    if (status != TONN_OK && status != TONN_OVER_BUDGET)
        check_refusal(tonn_driver_message());
    if (!tonn_quota_damage(quota))
        wait_in_queue(quota);
    tonn_quota_lower(quota, 0);
}

void fuzz(tonn_span input)
{
    holder first, second;
    REQUIRE(join(&first) && tonn_quota_raise(&first.quota, LIMIT_BYTES / 4) == TONN_OK);
    patch(first.ledger->layout, input);
    visit();
    if (join(&second))
        use(&second.quota);
    use(&first.quota);
    tonn_ledger_close(second.ledger, true);
    tonn_ledger_close(first.ledger, true);
}
