#include "runtime/tags.h"

#include <string.h>

#include "base/lock.h"
#include "ranges/blocks.h"

enum {
    TAG_COUNT = 1 << TONN_TAG_BITS
};

static tonn_lock lock;
static bool in_use[TAG_COUNT];
static uint32_t last_claimed;

uint32_t tonn_tags_claim(size_t count)
{
    uint32_t first = 0;
    size_t run = 0;
    tonn_lock_acquire(&lock);
    for (uint32_t step = 1; !first && step < 2 * TAG_COUNT; step++) {
        uint32_t tag = (last_claimed + step) % TAG_COUNT;
        run = tag == 0 || in_use[tag] ? 0 : run + 1;
        if (run == count) {
            first = tag + 1 - (uint32_t)count;
            last_claimed = tag;
            memset(&in_use[first], true, count);
        }
    }
    tonn_lock_release(&lock);
    return first;
}

void tonn_tags_release(uint32_t first, size_t count)
{
    tonn_lock_acquire(&lock);
    memset(&in_use[first], false, count);
    tonn_lock_release(&lock);
}
