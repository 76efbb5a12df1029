#include "emu/host/folder.h"

#include "util/compiler.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_PARENT_BYTES = sizeof(tonn_emu_path) - 64
};

bool tonn_emu_folder_create(tonn_emu_path *out)
{
    const char *const parents[] = {secure_getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < TONN_COUNT_OF(parents); i++) {
        if (!parents[i] || parents[i][0] != '/' || strlen(parents[i]) > LONGEST_PARENT_BYTES)
            continue;
        stpcpy(stpcpy(out->text, parents[i]), "/tonnage-XXXXXX");
        if (mkdtemp(out->text))
            return true;
    }
    return false;
}

void tonn_emu_folder_remove(const tonn_emu_path *folder)
{
    if (rmdir(folder->text) == 0)
        return;
    DIR *entries = opendir(folder->text);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        (void)unlinkat(dirfd(entries), entry->d_name, 0);
    (void)closedir(entries);
    (void)rmdir(folder->text);
}

tonn_emu_path tonn_emu_path_in(const tonn_emu_path *folder, const char *name)
{
    tonn_emu_path path;
    stpcpy(stpcpy(stpcpy(path.text, folder->text), "/"), name);
    return path;
}

bool tonn_emu_folder_write(const tonn_emu_path *folder, const char *name, const char *text)
{
    FILE *file = fopen(tonn_emu_path_in(folder, name).text, "we");
    if (!file)
        return false;
    bool is_written = fputs(text, file) >= 0;
    return fclose(file) == 0 && is_written;
}

char *tonn_emu_folder_read(const tonn_emu_path *folder, const char *name, size_t *bytes)
{
    FILE *file = fopen(tonn_emu_path_in(folder, name).text, "re");
    if (!file)
        return NULL;
    struct stat about;
    char *content = fstat(fileno(file), &about) == 0 ? malloc((size_t)about.st_size + 1) : NULL;
    int error = errno;
    if (content) {
        *bytes = fread(content, 1, (size_t)about.st_size, file);
        content[*bytes] = '\0';
    }
    (void)fclose(file);
    errno = error;
    return content;
}
