/* Keeps the pools from driving the host into swap. A driver takes pinned or unified memory for as
 * long as the kernel can find any. So a pool claims such memory here before it calls the driver,
 * and treats a refusal like the driver's own.
 *
 * These functions read the operating system's figures, so call them with no device's lock held. */
#ifndef TONN_LIMITS_HOST_ACCOUNT_H
#define TONN_LIMITS_HOST_ACCOUNT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <tonnage/status.h>

/* What a device's pools hold of one kind of memory. A zeroed account is for memory that is not the
 * host's. Only the atomic members change once it is in use. */
typedef struct tonn_host_account {
    bool is_on_host;
    bool is_guarded;          /* claims can be refused */
    bool ignores_host;        /* it assumes that the host has unlimited memory */
    bool commits_on_touch;    /* as malloc's memory does */
    bool is_called_often;     /* so a recent reading of the host's figures may serve again */
    uint64_t carve_out_bytes; /* the driver uses these up before it takes the host's */
    uint64_t headroom_bytes;  /* to leave the host */
    _Atomic uint64_t held_bytes;
    atomic_bool was_refused; /* whether its last claim was */
} tonn_host_account;

/* Call it before the driver. `credit_bytes` are added to the host's free memory. After
 * TONN_OUT_OF_MEMORY, the reason is in tonn_driver_message(). */
tonn_status tonn_host_account_claim(tonn_host_account *account, uint64_t bytes,
                                    uint64_t credit_bytes);
/* After a refusal, returns the claim's shortfall if drivers could have that much cached; else 0. */
uint64_t tonn_host_account_maybe_cached(const tonn_host_account *account, uint64_t bytes);
/* Call it with the driver's status, which it returns. After a failure it undoes the claim. */
tonn_status tonn_host_account_settle(tonn_host_account *account, uint64_t bytes,
                                     tonn_status status);
/* Call it after the driver has taken memory back. */
void tonn_host_account_release(tonn_host_account *account, uint64_t bytes);

/* Of `bytes` more, those that its carve-out would not cover. */
uint64_t tonn_host_account_part(const tonn_host_account *account, uint64_t bytes);

/* What the host can spare now, beyond the account's headroom. False if that is not known. */
bool tonn_host_account_room(const tonn_host_account *account, uint64_t *out);
/* Whether the account holds some of the host's memory, and the host has none to spare. */
bool tonn_host_account_is_short(const tonn_host_account *account);

#endif
