/* Opens weight files, alone and in numbered sets. */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "parts.h"

enum {
    MAX_SHARD_DIGITS = 9
};

path_text format_path(const char *format, ...)
{
    path_text path;
    va_list values;
    va_start(values, format);
    vsnprintf(path.text, sizeof path.text, format, values);
    va_end(values);
    return path;
}

bool has_ending(const char *text, const char *ending)
{
    size_t length = strlen(text);
    return length >= strlen(ending) && strcasecmp(text + length - strlen(ending), ending) == 0;
}

bool weight_file_open(model *out, const char *path, weight_file *file)
{
    if (out->file_count == MODEL_MAX_FILES)
        return MODEL_FAIL(out, path, "the model has over %d files, the limit", MODEL_MAX_FILES);
    struct stat status;
    if (stat(path, &status) != 0)
        return MODEL_FAIL(out, path, "cannot open this part of the model: %s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return MODEL_FAIL(out, path, "weights must be in a regular file");
    if (!out->files)
        out->files = calloc(MODEL_MAX_FILES, sizeof *out->files);
    char *copy = out->files ? strdup(path) : NULL;
    if (!copy)
        return MODEL_FAIL_MEMORY(out, path);
    out->files[out->file_count++] = copy;
    *file = (weight_file){fopen(path, "rb"), copy, (uint64_t)status.st_size};
    return file->stream || MODEL_FAIL(out, path, "cannot open it: %s", strerror(errno));
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

path_text folder_of(const char *path)
{
    int length = (int)(base_name(path) - path);
    return format_path("%.*s", length ? length : 1, length ? path : ".");
}

path_text path_in(const char *folder, const char *name)
{
    return format_path("%s%s%s", folder, has_ending(folder, "/") ? "" : "/", name);
}

bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

shard shard_of(const char *path)
{
    shard last = {.number = 1, .count = 1};
    for (const char *at = base_name(path); *at;) {
        size_t digits = strspn(at, "0123456789");
        const char *link = at + digits;
        bool is_linked = strncmp(link, "-of-", 4) == 0 || strncmp(link, "_of_", 4) == 0;
        size_t count_digits = is_linked ? strspn(link + 4, "0123456789") : 0;
        if (digits && digits <= MAX_SHARD_DIGITS && count_digits &&
            count_digits <= MAX_SHARD_DIGITS)
            last = (shard){(unsigned)strtoul(at, NULL, 10), (unsigned)strtoul(link + 4, NULL, 10),
                           (size_t)(at - path), digits};
        at += digits ? digits : 1;
    }
    return last;
}

/* The path of another shard of the same set. */
static path_text sibling(const char *path, shard own, unsigned number, int width)
{
    return format_path("%.*s%0*u%s", (int)own.number_at, path, width, number,
                       path + own.number_at + own.digits);
}

static bool has_sibling(const char *path, shard own, unsigned number, int width)
{
    return lstat(sibling(path, own, number, width).text, &(struct stat){0}) == 0;
}

static bool read_one(model *out, const char *path, shard which, shard_reader read, void *state)
{
    weight_file file;
    if (!weight_file_open(out, path, &file))
        return false;
    bool ok = read(out, &file, which, state);
    fclose(file.stream);
    return ok;
}

bool shards_read(model *out, const char *path, shard_reader read, void *state)
{
    shard own = shard_of(path);
    if (!own.digits)
        return read_one(out, path, own, read, state);
    if (own.number > own.count)
        return MODEL_FAIL(
            out, path,
            "its name makes it part %u, which is past the count of %u; give the model's index",
            own.number, own.count);
    /* From "10" alone, one cannot tell whether the first is "01" or "1". */
    int width = path[own.number_at] == '0' || has_sibling(path, own, 1, (int)own.digits)
                    ? (int)own.digits
                    : 1;
    /* A set that starts at 0 may end at its count, or one before. Only an index could tell the
     * second from a set that lacks its last file, so that file is needed. */
    unsigned first = has_sibling(path, own, 0, width) ? 0 : 1;
    for (unsigned number = first; number <= own.count; number++) {
        path_text name = sibling(path, own, number, width);
        shard which = {.number = number - first + 1, .count = own.count - first + 1};
        if (!first && number == own.count && !has_sibling(path, own, number, width))
            return MODEL_FAIL(out, name.text,
                              "the parts are numbered from 0, so this one may be missing; fetch "
                              "it, give the model's index, or number them from 1");
        if (!read_one(out, name.text, which, read, state))
            return false;
    }
    return true;
}
