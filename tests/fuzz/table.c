/* Tables of layers. */
#include "fuzz.h"
#include "read_model.h"

static uint64_t read_table(const char *path)
{
    return check_model(path, TIE_YES);
}

void fuzz(tonn_span input)
{
    /* Such a start may make it weights, which have their own fuzzers. */
    if (input.length == 0 || (input.at[0] != 'G' && input.at[0] != '{'))
        fuzz_text(input, read_table);
}
