/* Host memory that an asynchronous write still has to read. The library cannot see a free() or a
 * store, so it hashes some of the bytes, and hashes them again at the first sync that covers the
 * write. So the result does not depend on when the write really ran. If the source may rightly
 * change before that sync, it is hashed for the last time just before, and a change that this finds
 * is kept for the sync to report. Everything here needs the order's lock. */
#ifndef TONN_OBSERVE_UPLOADS_H
#define TONN_OBSERVE_UPLOADS_H

#include "observe/finding.h"

enum {
    TONN_MOST_UPLOADS = 256
};

typedef struct tonn_upload {
    const tonn_actor *actor;
    tonn_access_record *record;
    const char *source;
    uint64_t bytes;
    uint64_t digest;
    bool has_changed; /* as its last hash showed; the source is not read again */
} tonn_upload;

typedef struct tonn_uploads {
    size_t count;
    bool has_overflowed;
    tonn_upload items[TONN_MOST_UPLOADS];
} tonn_uploads;

/* If TONN_MOST_UPLOADS are tracked already, it only sets `has_overflowed`. */
void tonn_uploads_add(tonn_uploads *uploads, const tonn_actor *actor, tonn_access_record *record,
                      const void *source, uint64_t bytes);

/* These take the last hash: of those that overlap a range, and of those that happen before the
 * actor's next operation. A NULL `actor` is the host. */
void tonn_uploads_end_range(tonn_uploads *uploads, uint64_t start, uint64_t bytes);
void tonn_uploads_end_before(tonn_uploads *uploads, const tonn_actor *actor);

/* Stops tracking those that overlap a range which may no longer be read. Changes that were found
 * stay. */
void tonn_uploads_forget(tonn_uploads *uploads, uint64_t start, uint64_t bytes);
void tonn_uploads_clear(tonn_uploads *uploads);

/* Checks and forgets those that the host has seen finish, or all. Fills in a finding if one has
 * changed. */
void tonn_uploads_settle(tonn_uploads *uploads, bool all, tonn_finding *out);

#endif
