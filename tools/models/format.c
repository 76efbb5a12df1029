/* Works out the format of a file, and calls its reader. */
#include <errno.h>
#include <string.h>

#include "parts.h"

typedef bool (*reader)(model *out, const char *path);

typedef struct file_start {
    char bytes[32];
} file_start;

static bool starts_with(const file_start *start, const char *text)
{
    return strncmp(start->bytes, text, strlen(text)) == 0;
}

/* Goes by the first bytes, and then by the name, so that a damaged file gets its own format's
 * message. */
static reader reader_of(const char *path, const file_start *start)
{
    if (starts_with(start, "GGUF"))
        return gguf_read;
    if (memcmp(start->bytes + 4, "\0\0\0\0{", 5) == 0 || has_ending(path, ".safetensors"))
        return safetensors_read;
    if (has_ending(path, ".gguf"))
        return gguf_read;
    return has_ending(path, ".json") || starts_with(start, "{") ? safetensors_read_index : NULL;
}

bool file_read(model *out, const char *path, bool is_regular)
{
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return MODEL_FAIL(out, path, "cannot open it: %s", strerror(errno));
    file_start start = {""};
    if (is_regular && fread(start.bytes, 1, sizeof start.bytes - 1, stream) > 0)
        fseek(stream, 0, SEEK_SET);
    reader read = reader_of(path, &start);
    bool ok;
    if (starts_with(&start, "version https://git-lfs"))
        ok = MODEL_FAIL(out, path, "this is a Git LFS pointer, not the weights; run git lfs pull");
    else if (!read && starts_with(&start, "PK\3\4"))
        ok = MODEL_FAIL(out, path,
                        "this is a zip archive, such as a PyTorch checkpoint or a workbook; give "
                        "safetensors, GGUF or CSV");
    else
        ok = read ? read(out, path) : table_read(out, path, stream);
    fclose(stream);
    return ok;
}
