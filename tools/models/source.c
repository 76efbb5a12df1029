/* Works out whether a path is a file or a kind of folder, and reads the model there. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "parts.h"

static bool read_folder(model *out, path_text folder)
{
    if (!hub_cache_resolve(out, &folder))
        return false;
    return is_regular_file(path_in(folder.text, PIPELINE_INDEX).text)
               ? pipeline_read(out, folder.text)
               : folder_read(out, folder.text);
}

static bool refuse_absent(model *out, const char *path, int error)
{
    const char *slash = strchr(path, '/');
    bool may_be_on_hub = error == ENOENT && slash && slash > path && !strchr(slash + 1, '/') &&
                         lstat(folder_of(path).text, &(struct stat){0}) != 0;
    return MODEL_FAIL(out, path, "cannot open it: %s%s", strerror(error),
                      may_be_on_hub ? "; a name on the Hub needs the command that pip installs"
                                    : "");
}

static bool read_path(model *out, const char *path)
{
    if (strcmp(path, "-") == 0)
        return table_read(out, "standard input", stdin);
    struct stat status;
    if (stat(path, &status) != 0)
        return refuse_absent(out, path, errno);
    if (S_ISDIR(status.st_mode))
        return read_folder(out, format_path("%s", path));
    if (strcmp(base_name(path), PIPELINE_INDEX) == 0 || strcmp(base_name(path), "config.json") == 0)
        return read_folder(out, folder_of(path));
    return S_ISREG(status.st_mode) ? folder_read_member(out, path) : file_read(out, path, false);
}

bool model_read(const char *path, model_tie tie, model *out)
{
    memset(out, 0, sizeof *out);
    if (!read_path(out, path))
        return false;
    if (!out->layer_count)
        return config_read(out) && layers_form(out, path, tie);
    if (tie == TIE_YES && out->layer_count > 1 && !out->is_pipeline)
        out->tied_bytes = out->layers[0].bytes;
    return true;
}
