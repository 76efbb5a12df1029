/* The fragment uploads an image, and takes its row 7. */
#include "../frame.h"

void frame(void)
{
    static float pixels[480][640];
#include "block.c"
    assert(row.offset == 7 * sizeof pixels[0] && row.bytes == sizeof pixels[0]);
}
