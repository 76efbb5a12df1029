/* A cap on the host memory that is committed for the emulator's own ends. Addresses are counted in
 * chunks, each once however often it is touched. */
#ifndef TONN_EMU_ALLOWANCE_H
#define TONN_EMU_ALLOWANCE_H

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
} tonn_emu_allowance;

/* Whether the chunk around `address` may be touched. */
bool tonn_emu_allowance_take(tonn_emu_allowance *allowance, uint64_t address);

/* Stops counting the chunks that start in a range. */
void tonn_emu_allowance_return(tonn_emu_allowance *allowance, uint64_t start, uint64_t end);

#endif
