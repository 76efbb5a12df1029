/* Loads JSON from a weight file, within limits. Jansson takes up to 80 times the size of the text
 * in memory, so the text is measured before it is parsed. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "parts.h"

enum {
    MAX_BYTES = 100000000, /* safetensors' own limit on a header */
    MAX_SETTINGS_MIB = 16,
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

static json_t *load(model *out, const weight_file *file, uint64_t bytes, const char *what,
                    size_t flags)
{
    if (!check_limits(out, file, bytes, what))
        return NULL;
    json_error_t error;
    json_t *root = json_load_callback(feed, &(source){file->stream, bytes}, flags, &error);
    if (json_is_object(root))
        return root;
    /* Jansson gives no message for most allocations that fail. */
    if (!root && !error.text[0])
        (void)MODEL_FAIL_MEMORY(out, file->path);
    else if (root)
        model_set_error(out, file->path, "the %s is not a valid JSON object", what);
    else
        model_set_error(out, file->path, "the %s is not a valid JSON object: %s, in line %d", what,
                        error.text, error.line);
    json_decref(root);
    return NULL;
}

json_t *json_file_load(model *out, const weight_file *file, uint64_t bytes, const char *what)
{
    return load(out, file, bytes, what, JSON_REJECT_DUPLICATES);
}

/* Python writes Infinity and NaN, which JSON lacks, and an editor may add a byte order mark. */
static void make_strict(char *text)
{
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0)
        memset(text, ' ', 3);
    for (json_size seen = {0}; *text; measure(&seen, *text++)) {
        size_t length = strncmp(text, "Infinity", 8) == 0 ? 8
                        : strncmp(text, "NaN", 3) == 0    ? 3
                                                          : 0;
        if (length && !seen.is_in_string) {
            memset(text, ' ', length);
            *text = '0';
        }
    }
}

json_t *json_settings_load(model *out, const char *path)
{
    struct stat status;
    FILE *stream = stat(path, &status) == 0 ? fopen(path, "rb") : NULL;
    if (!stream) {
        model_set_error(out, path, "cannot open it: %s", strerror(errno));
        return NULL;
    }
    size_t bytes = (size_t)status.st_size;
    bool is_small = bytes <= (size_t)MAX_SETTINGS_MIB << 20;
    char *text = is_small ? calloc(bytes + 1, 1) : NULL;
    bool is_read = text && fread(text, 1, bytes, stream) == bytes;
    fclose(stream);
    if (is_read)
        make_strict(text);
    weight_file file = {is_read ? fmemopen(text, bytes + 1, "rb") : NULL, path, bytes};
    json_t *root = NULL;
    if (file.stream) {
        root = load(out, &file, bytes, "file", JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL);
        fclose(file.stream);
    } else if (is_small) {
        model_set_error(out, path, "cannot read it");
    } else {
        model_set_error(out, path, "the file is over %d MiB, the limit", MAX_SETTINGS_MIB);
    }
    free(text);
    return root;
}
