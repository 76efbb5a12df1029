/* Opening weight files, alone and in numbered sets. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "parts.h"

#define SHARD_SHAPE "-00000-of-00000."

enum {
    SHARD_DIGITS = 5
};

bool has_ending(const char *text, const char *ending)
{
    size_t length = strlen(text);
    return length >= strlen(ending) && strcasecmp(text + length - strlen(ending), ending) == 0;
}

bool weight_file_open(model *out, const char *path, weight_file *file)
{
    if (out->file_count == MODEL_MOST_FILES)
        return MODEL_FAIL(out, path, "the model has over %d files, the limit", MODEL_MOST_FILES);
    struct stat status;
    if (stat(path, &status) != 0)
        return MODEL_FAIL(out, path, "cannot open this part of the model: %s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return MODEL_FAIL(out, path, "weights must be in a regular file");
    if (!out->files)
        out->files = calloc(MODEL_MOST_FILES, sizeof *out->files);
    char *copy = out->files ? strdup(path) : NULL;
    if (!copy)
        return MODEL_FAIL_MEMORY(out, path);
    out->files[out->file_count++] = copy;
    *file = (weight_file){fopen(path, "rb"), copy, (uint64_t)status.st_size};
    return file->stream || MODEL_FAIL(out, path, "cannot open it: %s", strerror(errno));
}

shard shard_of(const char *path)
{
    const shard alone = {1, 1, 0};
    const char *dot = strrchr(path, '.');
    size_t before_dot = sizeof SHARD_SHAPE - 2;
    if (!dot || (size_t)(dot - path) < before_dot)
        return alone;
    const char *start = dot - before_dot;
    for (size_t i = 0; i < before_dot; i++)
        if (SHARD_SHAPE[i] == '0' ? start[i] < '0' || start[i] > '9' : start[i] != SHARD_SHAPE[i])
            return alone;
    shard named = {(unsigned)strtoul(start + 1, NULL, 10),
                   (unsigned)strtoul(dot - SHARD_DIGITS, NULL, 10), (size_t)(start + 1 - path)};
    return named.number >= 1 && named.number <= named.count ? named : alone;
}

bool shards_read(model *out, const char *path, shard_reader read, void *state)
{
    char *name = strdup(path);
    bool ok = name || MODEL_FAIL_MEMORY(out, path);
    shard which = shard_of(path);
    for (which.number = 1; ok && which.number <= which.count; which.number++) {
        unsigned digits = which.number;
        for (size_t i = SHARD_DIGITS; which.number_at && i-- > 0; digits /= 10)
            name[which.number_at + i] = (char)('0' + digits % 10);
        weight_file file;
        ok = weight_file_open(out, name, &file);
        if (ok) {
            ok = read(out, &file, which, state);
            fclose(file.stream);
        }
    }
    free(name);
    return ok;
}
