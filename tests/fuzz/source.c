/* Kernels' source, in both dialects. */
#include <stdlib.h>

#include "fuzz.h"
#include "source/translate.h"

void fuzz(tonn_span input)
{
    char *source = fuzz_string(input);
    for (tonn_dialect dialect = TONN_DIALECT_OPENCL; dialect <= TONN_DIALECT_CXX; dialect++) {
        char *text = tonn_source_translate("", source, dialect);
        REQUIRE(text && strlen(text) <= 100 * (input.length + 1));
        /* Only kernels and qualifiers are rewritten, and only directives are added to. */
        if (!strstr(source, "kernel") && !strstr(source, "reqd") && !strchr(source, '#') &&
            dialect == TONN_DIALECT_OPENCL)
            REQUIRE(strncmp(text, source, strlen(source)) == 0);
        free(text);
    }
    free(source);
}
