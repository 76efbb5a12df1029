/* Loads JSON from a weight file, within limits. Jansson takes up to 80 times the size of the text
 * in memory, so the text is measured before it is parsed. */
#include <inttypes.h>

#include "parts.h"

enum {
    MAX_BYTES = 100000000, /* safetensors' own limit on a header */
    MAX_VALUES = 2000000,
    MAX_DEPTH = 64
};

typedef struct source {
    FILE *stream;
    uint64_t left_bytes;
} source;

static size_t feed(void *buffer, size_t bytes, void *state)
{
    source *text = state;
    size_t got =
        fread(buffer, 1, bytes < text->left_bytes ? bytes : text->left_bytes, text->stream);
    text->left_bytes -= got;
    return got;
}

/* The counts need only be right for valid text, since the parser stops at the first error. */
typedef struct json_size {
    size_t values; /* an empty array or object counts twice */
    size_t depth;
    bool is_in_string;
    bool is_escaped;
} json_size;

static void measure(json_size *seen, char c)
{
    if (seen->is_escaped) {
        seen->is_escaped = false;
    } else if (seen->is_in_string || c == '"') {
        seen->is_escaped = c == '\\';
        seen->is_in_string ^= c == '"';
    } else if (c == '[' || c == '{' || c == ',') {
        seen->values++;
        seen->depth += c != ',';
    } else if ((c == ']' || c == '}') && seen->depth > 0) {
        seen->depth--;
    }
}

/* Leaves the stream where it was. */
static bool check_limits(model *out, const weight_file *file, uint64_t bytes, const char *what)
{
    if (bytes > MAX_BYTES)
        return MODEL_FAIL(out, file->path, "the %s has %" PRIu64 " bytes, and the limit is %d",
                          what, bytes, MAX_BYTES);
    off_t start = ftello(file->stream);
    source text = {file->stream, bytes};
    json_size seen = {0};
    char piece[4096];
    for (size_t length; (length = feed(piece, sizeof piece, &text)) > 0;) {
        for (size_t i = 0; i < length; i++) {
            measure(&seen, piece[i]);
            if (seen.depth > MAX_DEPTH)
                return MODEL_FAIL(out, file->path, "the %s nests over %d deep, the limit", what,
                                  MAX_DEPTH);
        }
        if (seen.values > MAX_VALUES)
            return MODEL_FAIL(out, file->path, "the %s has over %d values, the limit", what,
                              MAX_VALUES);
    }
    return (!ferror(file->stream) && fseeko(file->stream, start, SEEK_SET) == 0) ||
           MODEL_FAIL(out, file->path, "cannot read it");
}

json_t *json_file_load(model *out, const weight_file *file, uint64_t bytes, const char *what)
{
    if (!check_limits(out, file, bytes, what))
        return NULL;
    json_error_t error;
    json_t *root =
        json_load_callback(feed, &(source){file->stream, bytes}, JSON_REJECT_DUPLICATES, &error);
    if (json_is_object(root))
        return root;
    /* Jansson gives no message for most allocations that fail. */
    if (!root && !error.text[0])
        (void)MODEL_FAIL_MEMORY(out, file->path);
    else
        model_set_error(out, file->path, "the %s is not a valid JSON object%s%s", what,
                        root ? "" : ": ", root ? "" : error.text);
    json_decref(root);
    return NULL;
}
