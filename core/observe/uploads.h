/* Host memory that an asynchronous write still has to read. The library cannot see a free() or a
 * store, so it keeps a digest of some of the bytes, and compares it at the sync that first covers
 * the write. That does not depend on when the write really ran. Everything here needs the order's
 * lock. */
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

/* Does nothing while there are too many. */
void tonn_uploads_add(tonn_uploads *uploads, const tonn_actor *actor, tonn_access_record *record,
                      const void *source, uint64_t bytes);

/* Lets go of those that meet a range, since queued work may rightly change it. */
void tonn_uploads_excuse(tonn_uploads *uploads, uint64_t start, uint64_t end);

/* Ends those that the host has seen finish, or all. Fills in a finding if one has changed. */
void tonn_uploads_settle(tonn_uploads *uploads, bool all, tonn_finding *out);

#endif
