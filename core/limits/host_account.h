/* Keeps the pools from driving the host into swap. No driver does: it takes pinned or unified
 * memory for as long as the kernel can find any. So a pool claims such memory here before it asks
 * the driver, and a refusal looks to it like the driver's own.
 *
 * The calls read the operating system's figures, so make them with no device's lock held. */
#ifndef TONN_LIMITS_HOST_ACCOUNT_H
#define TONN_LIMITS_HOST_ACCOUNT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <tonnage/status.h>

/* What one pool holds of one kind of memory. Zero is an account of memory that is not the host's.
 * Only the atomic members change once the pool is in use. */
typedef struct tonn_host_account {
    bool is_on_host;
    bool is_guarded;          /* claims can be refused */
    bool ignores_host;        /* it takes the host to have any amount to spare */
    bool commits_on_touch;    /* as malloc's memory does */
    uint64_t carve_out_bytes; /* the driver uses these up before it takes the host's */
    uint64_t headroom_bytes;  /* to leave the host */
    _Atomic uint64_t held_bytes;
    atomic_bool was_refused; /* its last claim */
} tonn_host_account;

/* Before the driver is asked, with `credit_bytes` added to the host's figure. TONN_OUT_OF_MEMORY
 * leaves its words with the driver's. */
tonn_status tonn_host_account_claim(tonn_host_account *account, uint64_t bytes,
                                    uint64_t credit_bytes);
/* After a refusal: the credit that the claim lacked, if drivers could be caching that much; else 0.
 */
uint64_t tonn_host_account_doubt(const tonn_host_account *account, uint64_t bytes);
/* After the driver has answered. If it failed, the claim is undone. Passes `status` on. */
tonn_status tonn_host_account_settle(tonn_host_account *account, uint64_t bytes,
                                     tonn_status status);
/* After the driver has taken memory back. */
void tonn_host_account_release(tonn_host_account *account, uint64_t bytes);

/* Of `bytes` more, those that its carve-out would not cover. */
uint64_t tonn_host_account_part(const tonn_host_account *account, uint64_t bytes);

/* What the host can spare now, beyond the account's headroom. False if that is not known. */
bool tonn_host_account_room(const tonn_host_account *account, uint64_t *out);
/* Whether the account holds some of the host's memory, and the host has none to spare. */
bool tonn_host_account_is_short(const tonn_host_account *account);

#endif
