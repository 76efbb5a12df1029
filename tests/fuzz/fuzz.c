#include "fuzz.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[PATH_MAX];

void fuzz_fail(const char *file, int line, const char *promise)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, promise);
    abort();
}

char *fuzz_string(tonn_span text)
{
    char *copy = calloc(text.length + 1, 1);
    REQUIRE(copy);
    return memcpy(copy, text.at, text.length);
}

static void remove_folder(void)
{
    rmdir(folder);
}

const char *fuzz_folder(void)
{
    if (!folder[0]) {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/tonnage-fuzz-XXXXXX", parent ? parent : "/tmp");
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
    }
    return folder;
}

static void empty_folder(void)
{
    static DIR *listing;
    if (!listing)
        listing = opendir(folder);
    REQUIRE(listing);
    rewinddir(listing);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            REQUIRE(unlinkat(dirfd(listing), entry->d_name, 0) == 0);
}

const char *fuzz_append(const char *name, tonn_span bytes)
{
    static char path[PATH_MAX + NAME_MAX + 1];
    REQUIRE(!strchr(name, '/'));
    snprintf(path, sizeof path, "%s/%s", fuzz_folder(), name);
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    REQUIRE(file >= 0 && write(file, bytes.at, bytes.length) == (ssize_t)bytes.length);
    close(file);
    return path;
}

uint64_t fuzz_mix(uint64_t digest, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        digest = (digest ^ ((const unsigned char *)bytes)[i]) * 0x100000001B3U;
    return digest | UINT64_C(1) << 63;
}

void fuzz_text(tonn_span text, fuzz_reader read)
{
    uint64_t digest = read(fuzz_append("plain", text));
    bool may_have_mark = text.length > 0 && (unsigned char)text.at[0] >= 0xEF;
    if (!digest || may_have_mark || memchr(text.at, '\r', text.length))
        return;
    char *saved = malloc(2 * text.length + 4);
    REQUIRE(saved);
    char *end = stpcpy(saved, "\xEF\xBB\xBF");
    for (size_t i = 0; i < text.length; i++) {
        if (text.at[i] == '\n')
            *end++ = '\r';
        *end++ = text.at[i];
    }
    REQUIRE(read(fuzz_append("windows", (tonn_span){saved, (size_t)(end - saved)})) == digest);
    free(saved);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz((tonn_span){(const char *)data, size});
    if (folder[0])
        empty_folder();
    return 0;
}
