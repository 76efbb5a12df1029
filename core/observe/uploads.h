/* Host memory that an asynchronous write still has to read. The library cannot see a free() or a
 * store, so it hashes some of the bytes, and hashes them again at the first sync that covers the
 * write. So the result does not depend on when the write really ran. Everything here needs the
 * order's lock. */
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
} tonn_upload;

typedef struct tonn_uploads {
    size_t count;
    tonn_upload items[TONN_MOST_UPLOADS];
} tonn_uploads;

/* Does nothing if TONN_MOST_UPLOADS are tracked already. */
void tonn_uploads_add(tonn_uploads *uploads, const tonn_actor *actor, tonn_access_record *record,
                      const void *source, uint64_t bytes);

/* Stops tracking those that overlap a range, since queued work may rightly change it. */
void tonn_uploads_forget(tonn_uploads *uploads, uint64_t start, uint64_t end);

/* Checks and forgets those that the host has seen finish, or all. Fills in a finding if one has
 * changed. */
void tonn_uploads_settle(tonn_uploads *uploads, bool all, tonn_finding *out);

#endif
