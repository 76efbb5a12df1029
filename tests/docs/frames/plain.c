/* For a fragment that declares all else that it needs. */
#include "../frame.h"

void frame(void)
{
#include "block.c"
}
