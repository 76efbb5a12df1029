/* Finds the files of a repository in the Hugging Face Hub's cache. Its folder holds a snapshot of
 * each revision that was fetched, and refs/main names the usual one. */
#include <dirent.h>
#include <string.h>

#include "parts.h"

static bool read_main(const char *repository, char *revision, int bytes)
{
    path_text path = path_in(repository, "refs/main");
    FILE *stream = is_regular_file(path.text) ? fopen(path.text, "r") : NULL;
    if (!stream)
        return false;
    bool is_read = fgets(revision, bytes, stream) != NULL;
    fclose(stream);
    if (is_read)
        revision[strcspn(revision, " \r\n/.")] = '\0';
    return is_read && *revision;
}

bool hub_cache_resolve(model *out, path_text *folder)
{
    path_text snapshots = path_in(folder->text, "snapshots");
    DIR *names = opendir(snapshots.text);
    if (!names)
        return true;
    char revision[NAME_MAX + 1] = "", only[NAME_MAX + 1] = "";
    size_t count = 0;
    for (const struct dirent *each; (each = readdir(names));) {
        if (each->d_name[0] == '.')
            continue;
        snprintf(only, sizeof only, "%s", each->d_name);
        count++;
    }
    closedir(names);
    bool has_main = read_main(folder->text, revision, sizeof revision);
    if (!has_main && !strstr(folder->text, "models--"))
        return true;
    if (!has_main && count != 1)
        return MODEL_FAIL(out, snapshots.text,
                          "it holds %zu revisions, and refs/main names none; name one", count);
    *folder = path_in(snapshots.text, count == 1 ? only : revision);
    return true;
}
