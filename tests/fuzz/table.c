/* Tables of layers. */
#include "fuzz.h"
#include "read_model.h"

static uint64_t read_table(const char *path)
{
    return check_model(path, TIE_YES);
}

void fuzz(tonn_span input)
{
    /* With such a start it may be read as a weight file. Those have their own fuzzers. */
    if (input.length == 0 || (input.at[0] != 'G' && input.at[0] != '{'))
        fuzz_text(input, read_table);
}
