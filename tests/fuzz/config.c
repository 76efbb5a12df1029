/* Config files. */
#include "fuzz.h"
#include "loaded_options.h"

static uint64_t read_config(const char *path)
{
    return check_options(NULL, path);
}

void fuzz(tonn_span input)
{
    fuzz_text(input, read_config);
}
