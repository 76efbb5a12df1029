#include "observe/uploads.h"

#include <string.h>

#include "base/os_watching.h"
#include "util/hash.h"

enum {
    SAMPLE_BYTES = 256,
    ALL_SAMPLES_BYTES = SAMPLE_BYTES * TONN_OS_MOST_READ_RANGES
};

/* Hashes evenly spread samples. They include the first and last bytes, which malloc overwrites when
 * the memory is freed. */
static bool take_digest(const char *source, uint64_t bytes, uint64_t *out)
{
    tonn_os_range samples[TONN_OS_MOST_READ_RANGES] = {{source, bytes}};
    size_t count = bytes > ALL_SAMPLES_BYTES ? TONN_OS_MOST_READ_RANGES : 1;
    for (size_t i = 0; count > 1 && i < count; i++)
        samples[i] =
            (tonn_os_range){source + (bytes - SAMPLE_BYTES) * i / (count - 1), SAMPLE_BYTES};
    uint64_t words[ALL_SAMPLES_BYTES / sizeof(uint64_t)] = {0};
    if (!tonn_os_try_read(samples, count, words))
        return false;
    *out = tonn_hash_bytes(0, words, samples[0].bytes * count);
    return true;
}

void tonn_uploads_add(tonn_uploads *uploads, const tonn_actor *actor, tonn_access_record *record,
                      const void *source, uint64_t bytes)
{
    uint64_t digest;
    uploads->has_overflowed |= uploads->count == TONN_MOST_UPLOADS;
    if (!record || uploads->count == TONN_MOST_UPLOADS || !take_digest(source, bytes, &digest))
        return;
    record->holds++;
    uploads->items[uploads->count++] = (tonn_upload){actor, record, source, bytes, digest, false};
}

static void remove_upload(tonn_uploads *uploads, tonn_upload *upload)
{
    tonn_access_record_release(upload->record);
    *upload = uploads->items[--uploads->count];
}

static bool has_changed(const tonn_upload *upload)
{
    uint64_t digest;
    return upload->has_changed || !take_digest(upload->source, upload->bytes, &digest) ||
           digest != upload->digest;
}

static void end_upload(tonn_uploads *uploads, tonn_upload *upload)
{
    upload->has_changed = has_changed(upload);
    if (!upload->has_changed)
        remove_upload(uploads, upload);
}

static bool overlaps(const tonn_upload *upload, uint64_t start, uint64_t bytes)
{
    uintptr_t source = (uintptr_t)upload->source;
    return source < start + bytes && start < source + upload->bytes;
}

void tonn_uploads_end_range(tonn_uploads *uploads, uint64_t start, uint64_t bytes)
{
    for (size_t i = uploads->count; i-- > 0;)
        if (overlaps(&uploads->items[i], start, bytes))
            end_upload(uploads, &uploads->items[i]);
}

void tonn_uploads_end_before(tonn_uploads *uploads, const tonn_actor *actor)
{
    for (size_t i = uploads->count; i-- > 0;)
        if (uploads->items[i].record->tick <= tonn_actor_knows(actor, uploads->items[i].actor))
            end_upload(uploads, &uploads->items[i]);
}

void tonn_uploads_forget(tonn_uploads *uploads, uint64_t start, uint64_t bytes)
{
    for (size_t i = uploads->count; i-- > 0;)
        if (!uploads->items[i].has_changed && overlaps(&uploads->items[i], start, bytes))
            remove_upload(uploads, &uploads->items[i]);
}

void tonn_uploads_clear(tonn_uploads *uploads)
{
    while (uploads->count)
        remove_upload(uploads, &uploads->items[0]);
}

void tonn_uploads_settle(tonn_uploads *uploads, bool all, tonn_finding *out)
{
    for (size_t i = uploads->count; i-- > 0;) {
        tonn_upload *upload = &uploads->items[i];
        if (!all && upload->record->tick > upload->actor->seen)
            continue;
        uint64_t start = (uintptr_t)upload->source;
        if (!out->kind && has_changed(upload)) {
            out->is_on_host = true;
            tonn_finding_take_conflict(out, TONN_FOUND_CHANGED_HOST,
                                       &(tonn_conflict){upload->actor, upload->record, start,
                                                        start + upload->bytes, false});
        }
        remove_upload(uploads, upload);
    }
}
