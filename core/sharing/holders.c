#include "sharing/holders.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sharing/rows.h"
#include "text/text.h"
#include "util/numbers.h"

enum {
    MOST_READINGS = 1000,
    MOST_NAMED = 3
};

static int largest_first(const void *left, const void *right)
{
    const tonn_holder *a = left;
    const tonn_holder *b = right;
    if (a->held_bytes != b->held_bytes)
        return a->held_bytes < b->held_bytes ? 1 : -1;
    return (a->slot > b->slot) - (a->slot < b->slot);
}

/* Bytes that passed from one holder to another during a reading would count twice. */
static void read_bytes(tonn_ledger *ledger, const tonn_ledger_account *account,
                       tonn_holder *holders, size_t count)
{
    bool is_listed[TONN_LEDGER_SLOTS] = {false};
    for (size_t i = 0; i < count; i++)
        is_listed[holders[i].slot - account->slots] = true;
    for (int reading = 0; reading < MOST_READINGS; reading++) {
        uint64_t turn = account->turn;
        tonn_row_sums sent;
        tonn_rows_sum(ledger, account, is_listed, &sent);
        for (size_t i = 0; i < count; i++)
            holders[i].held_bytes =
                holders[i].slot->held_bytes + sent.slot_bytes[holders[i].slot - account->slots];
        if (turn == account->turn)
            return;
    }
}

size_t tonn_holders_list(tonn_ledger *ledger, const tonn_ledger_account *account,
                         tonn_holder holders[TONN_LEDGER_SLOTS])
{
    size_t index = (size_t)(account - ledger->layout->accounts);
    uint64_t our_space = tonn_os_this_process().id_space;
    size_t count = 0;
    for (size_t i = 0; i < TONN_LEDGER_SLOTS; i++) {
        const tonn_ledger_slot *slot = &account->slots[i];
        if (!slot->is_taken ||
            !(ledger->is_ours[index][i] ||
              tonn_os_file_is_locked(ledger->file, tonn_ledger_lock_of(index, i), 1)))
            continue;
        tonn_os_process process = slot->process;
        process.name[sizeof process.name - 1] = '\0';
        if (process.id_space != our_space)
            process.id = 0;
        holders[count++] = (tonn_holder){slot, process, 0};
    }
    read_bytes(ledger, account, holders, count);
    qsort(holders, count, sizeof *holders, largest_first);
    return count;
}

static void append(tonn_holders_text *to, const char *who, uint64_t bytes)
{
    size_t used = strlen(to->text);
    snprintf(to->text + used, sizeof to->text - used, used ? ", %.120s %s" : "%.120s holds %s", who,
             TONN_SIZE(bytes));
}

tonn_holders_text tonn_holders_describe(tonn_ledger *ledger, const tonn_ledger_account *account,
                                        const tonn_ledger_slot *own)
{
    tonn_holder holders[TONN_LEDGER_SLOTS];
    size_t count = tonn_holders_list(ledger, account, holders);
    tonn_holders_text text = {""};
    char who[256];
    size_t others = 0;
    uint64_t unnamed_bytes = 0, own_bytes = 0;
    for (const tonn_holder *holder = holders; holder < holders + count; holder++) {
        if (holder->slot == own) {
            own_bytes = holder->held_bytes;
            continue;
        }
        if (++others > MOST_NAMED) {
            unnamed_bytes += holder->held_bytes;
            continue;
        }
        tonn_quoted_text name = tonn_quote(tonn_span_of(holder->process.name));
        if (holder->process.id)
            snprintf(who, sizeof who, "process %llu (%s)", (unsigned long long)holder->process.id,
                     name.text);
        else
            snprintf(who, sizeof who, "%s in another PID namespace", name.text);
        append(&text, who, holder->held_bytes);
    }
    if (others > MOST_NAMED) {
        snprintf(who, sizeof who, "%zu more", others - MOST_NAMED);
        append(&text, who, unnamed_bytes);
    }
    if (own)
        append(&text, "this context", own_bytes);
    return text.text[0] ? text : (tonn_holders_text){"its last holder is leaving"};
}
