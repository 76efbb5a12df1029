/* For a fragment that ends with a refusal. */
#include "../frame.h"

void frame(void)
{
#include "block.c"
    expect_last_error();
}
