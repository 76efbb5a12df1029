/* Machine profiles. */
#include "fuzz.h"
#include "read_machine.h"

static uint64_t read_profile(const char *path)
{
    return check_machine("emu.profile", path);
}

void fuzz(tonn_span input)
{
    fuzz_text(input, read_profile);
}
