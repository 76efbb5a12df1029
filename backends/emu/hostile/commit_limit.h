/* Limits the host memory that poisoning commits. Memory is counted in chunks, each once however
 * often it is touched. */
#ifndef TONN_EMU_HOSTILE_COMMIT_LIMIT_H
#define TONN_EMU_HOSTILE_COMMIT_LIMIT_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    TONN_EMU_ALLOWED_CHUNKS = 2048
};

/* `lock` guards the count and the chunks. */
typedef struct {
    pthread_mutex_t lock;
    uint64_t chunk_bytes;
    size_t count;
    uint64_t chunks[TONN_EMU_ALLOWED_CHUNKS]; /* their addresses, in order */
} tonn_emu_commit_limit;

/* Counts the chunk that contains `address`. False if that would exceed the limit. */
bool tonn_emu_commit_limit_take(tonn_emu_commit_limit *limit, uint64_t address);

/* Stops counting the chunks that start in a range. */
void tonn_emu_commit_limit_return(tonn_emu_commit_limit *limit, uint64_t start, uint64_t end);

#endif
