/* Kernels' source, in both dialects. */
#include <stdlib.h>

#include "fuzz.h"
#include "source/idioms.h"
#include "source/translate.h"

static size_t line_count(const char *text)
{
    size_t count = 1;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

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
    char *plain = tonn_source_rewrite_idioms(source, true);
    REQUIRE(plain && line_count(plain) == line_count(source));
    free(plain);
    free(source);
}
