/* The options' way of writing sizes, for a program's own flags. */
#include <tonnage/context.h>

#include "base/error.h"
#include "text/sizes.h"

tonn_status tonn_size_parse(const char *text, uint64_t *out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = 0;
    if (!text)
        return TONN_FAIL_NULL("text");
    tonn_span span = tonn_span_trim(tonn_span_of(text));
    const char *reason = tonn_parse_size(span, out);
    return reason ? TONN_FAIL(TONN_BAD_CONFIG, "%s %s", TONN_QUOTE(span), reason) : TONN_OK;
}
