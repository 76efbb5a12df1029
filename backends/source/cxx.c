#include "source/cxx.h"

#include "source/idioms.h"
#include "source/translate.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

extern const char tonn_cxx_prelude[];

char *tonn_source_to_cxx(const char *backend_prelude, const char *source)
{
    /* The first newline may be spliced to a backslash at the end of the source. */
    static const char end_of_namespace[] = "\n\n}\n";
    /* NVRTC's char has the sign of the host's, which is none on Arm. */
    char *plain = tonn_source_rewrite_idioms(source, CHAR_MIN == 0);
    char *middle = plain ? tonn_source_translate(tonn_cxx_prelude, plain, TONN_DIALECT_CXX) : NULL;
    free(plain);
    if (!middle)
        return NULL;
    char *text = malloc(strlen(backend_prelude) + strlen(middle) + sizeof end_of_namespace);
    if (text)
        stpcpy(stpcpy(stpcpy(text, backend_prelude), middle), end_of_namespace);
    free(middle);
    return text;
}
