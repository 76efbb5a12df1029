#include "spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NO_MEMORY "the host has no memory left for the trace"

static int create_in(const char *folder)
{
    char path[PATH_MAX];
    if (!folder || !*folder ||
        snprintf(path, sizeof path, "%s/tonnage-XXXXXX", folder) >= (int)sizeof path)
        return -1;
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}

/* /var/tmp comes before /tmp, which is often in memory. A read-only container has neither. */
static bool create_file(spool *records)
{
    const char *folders[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        if ((records->file = create_in(folders[i])) >= 0) {
            records->folder = folders[i];
            return true;
        }
    }
    records->file = memfd_create("spool", MFD_CLOEXEC);
    records->folder = records->file >= 0 ? "memory" : NULL;
    return records->folder != NULL;
}

static bool write_chunk(int file, const spool_chunk *chunk)
{
    for (size_t done = 0; done < sizeof *chunk;) {
        ssize_t step = write(file, (const char *)chunk + done, sizeof *chunk - done);
        if (step < 0)
            return false;
        done += (size_t)step;
    }
    return true;
}

static bool store_last(spool *records)
{
    if (!(records->folder || create_file(records)) || !write_chunk(records->file, records->last)) {
        snprintf(records->error, sizeof records->error,
                 "cannot write the trace's temporary file in %.128s: %s; set TMPDIR to a folder "
                 "with room",
                 records->folder ? records->folder : "any folder", strerror(errno));
        return false;
    }
    records->stored_count++;
    records->last->word_count = 0;
    return true;
}

uint64_t *spool_append(spool *records, size_t word_count)
{
    if (!records->last && !(records->last = calloc(1, sizeof *records->last))) {
        snprintf(records->error, sizeof records->error, NO_MEMORY);
        return NULL;
    }
    spool_chunk *last = records->last;
    if (last->word_count + word_count > SPOOL_CHUNK_WORDS && !store_last(records))
        return NULL;
    last->word_count += word_count;
    return &last->words[last->word_count - word_count];
}

void spool_free(spool *records)
{
    if (records->folder)
        close(records->file);
    free(records->last);
    *records = (spool){0};
}

static const spool_chunk *read_chunk(spool_cursor *cursor, uint64_t number)
{
    const size_t bytes = sizeof(spool_chunk);
    if (!cursor->loaded && !(cursor->loaded = malloc(bytes)))
        cursor->error = NO_MEMORY;
    else if (pread(cursor->records->file, cursor->loaded, bytes, (off_t)(number * bytes)) !=
             (ssize_t)bytes)
        cursor->error = "cannot read the trace back from its temporary file";
    return cursor->error ? NULL : cursor->loaded;
}

bool spool_load_chunk(spool_cursor *cursor)
{
    const spool *records = cursor->records;
    uint64_t number = cursor->next_chunk++;
    const spool_chunk *chunk = number < records->stored_count    ? read_chunk(cursor, number)
                               : number == records->stored_count ? records->last
                                                                 : NULL;
    if (!chunk || cursor->error)
        return false;
    cursor->at = chunk->words;
    cursor->end = chunk->words + chunk->word_count;
    return chunk->word_count > 0;
}

void spool_cursor_close(spool_cursor *cursor)
{
    free(cursor->loaded);
    cursor->loaded = NULL;
}
