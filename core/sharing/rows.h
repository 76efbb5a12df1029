/* The ledger's table of sent memory; sent.h says what it is for. The caller has checked the ledger
 * for damage. */
#ifndef TONN_SHARING_ROWS_H
#define TONN_SHARING_ROWS_H

#include "sharing/ledger.h"

/* Gives a slot a row that claims count, and that is not yet confirmed. NULL if none is vacant. */
tonn_ledger_row *tonn_row_take(tonn_ledger *ledger, const tonn_ledger_account *account,
                               const tonn_ledger_slot *slot, uint64_t id, uint64_t bytes);
void tonn_row_set_confirmed(tonn_ledger_row *row, bool is_confirmed);
void tonn_row_vacate(tonn_ledger_row *row);
/* Call with the slot's lock held. */
void tonn_rows_vacate(tonn_ledger *ledger, const tonn_ledger_account *account,
                      const tonn_ledger_slot *slot);

/* Whether the account has a confirmed row for that memory. */
bool tonn_rows_have(const tonn_ledger *ledger, const tonn_ledger_account *account, uint64_t id,
                    uint64_t bytes);

/* An account's sent memory, with each piece counted once. */
typedef struct tonn_row_sums {
    uint64_t bytes;
    uint64_t slot_bytes[TONN_LEDGER_SLOTS]; /* each piece is under just one of its holders */
    bool has_row[TONN_LEDGER_SLOTS];
} tonn_row_sums;

/* With a NULL `is_listed`, this sums what a claim must count. Otherwise it sums the confirmed rows
 * of those slots. */
void tonn_rows_sum(tonn_ledger *ledger, const tonn_ledger_account *account, const bool *is_listed,
                   tonn_row_sums *out);

#endif
