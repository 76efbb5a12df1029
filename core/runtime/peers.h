/* The peer matrix. A row is made when first asked for, and an entry when first looked at. */
#ifndef TONN_RUNTIME_PEERS_H
#define TONN_RUNTIME_PEERS_H

#include "runtime/objects.h"

/* Whether work on `from` can reach `to` now, enabling that unless the application has disabled it.
 * If so, the link stays until tonn_peer_release. It never changes the last error. */
bool tonn_peer_acquire(tonn_device *from, tonn_device *to);
/* Keeps all the links of `from` as they are until tonn_peer_release, to ask after them. */
void tonn_peer_hold(tonn_device *from);
bool tonn_peer_is_enabled(const tonn_device *from, const tonn_device *to);
void tonn_peer_release(tonn_device *from);

void tonn_peers_destroy(tonn_device *device);

/* peer_proof.c. What a proof needs is got before the link is enabled, since it may be refused. */
typedef struct tonn_proof tonn_proof;
tonn_status tonn_proof_begin(tonn_device *from, tonn_device *to, tonn_proof **out);
/* Sends data both ways over the link, which the backend has enabled. */
tonn_status tonn_proof_run(tonn_proof *proof, bool *is_sound);
/* NULL is fine. */
void tonn_proof_end(tonn_proof *proof);

#endif
