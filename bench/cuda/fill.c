/* Counts the calls that reach the stand-in runtime while a cold pool fills the card. */
#include <inttypes.h>
#include <stdio.h>

#include "allocators.h"
#include "card.h"
#include "pool.h"
#include "random.h"
#include "support.h"

void measure_fill(const allocator *driven, uint64_t least_bytes, uint64_t most_bytes)
{
    const standin *runtime = card_standin();
    if (driven->close != pool_close)
        die("only tonnage fills the card, not %s", driven->name);
    pool_state *pool = driven->open(0);
    uint64_t seed = 1, live_bytes = 0;
    tonn_status status;
    do {
        uint64_t bytes = log_uniform(&seed, least_bytes, most_bytes);
        tonn_buffer buffer;
        status = tonn_alloc(pool->stream, bytes, &buffer);
        live_bytes += status == TONN_OK ? bytes : 0;
    } while (status == TONN_OK);
    if (status != TONN_OUT_OF_MEMORY)
        must(status);
    standin_device card;
    runtime->describe(0, &card);
    printf("%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", driven->name, runtime->call_count(NULL),
           live_bytes, card.total_bytes);
    driven->close(pool);
}
