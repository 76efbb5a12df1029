/* Pasted topologies. */
#include "fuzz.h"
#include "read_machine.h"

static uint64_t read_topology(const char *path)
{
    return check_machine("emu.topology", path);
}

void fuzz(tonn_span input)
{
    fuzz_text(input, read_topology);
}
