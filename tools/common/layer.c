#include "layer.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <tonnage/tonnage.h>

#include "output.h"
#include "util/layer.h"

const char *variable(const char *name)
{
    const char *text = getenv(name);
    return text && text[strspn(text, " \t\r\n")] ? text : "";
}

void set_variable(const char *name, char *value)
{
    (void)or_exit(setenv(name, value, 1) == 0 ? value : NULL);
    free(value);
}

char *options_for_command(const char *overrides)
{
    const char *inherited = variable("TONNAGE_OPTIONS");
    const char *backend = variable("TONNAGE_BACKEND");
    char *options = formatted("%s%s%s%s%s%s", inherited, *inherited ? ";" : "",
                              *backend ? "backend=" : "", backend, *backend ? ";" : "", overrides);
    for (char *at = options; (at = strchr(at, '\n'));)
        *at = ';';
    unsetenv("TONNAGE_BACKEND");
    return options;
}

/* The layer lies among the plugins, beside the library that this command has loaded. */
static char *find_layer(char **reason)
{
    Dl_info library;
    const char *file = dladdr(tonn_version(), &library) ? library.dli_fname : "";
    const char *slash = strrchr(file, '/');
    char *expected = formatted("%.*s" TONN_LAYER_FILE, slash ? (int)(slash + 1 - file) : 0, file);
    char *path = slash ? realpath(expected, NULL) : NULL;
    if (!path)
        *reason = formatted("there is no %s; install tonnage-opencl, or build tonnage with "
                            "OpenCL 3.0's headers (ocl-icd-opencl-dev)",
                            expected);
    free(expected);
    if (!path || !strchr(path, ':'))
        return path;
    *reason = formatted("OPENCL_LAYERS cannot name %s, which has a colon; move tonnage", path);
    free(path);
    return NULL;
}

static bool is_our_layer(tonn_span path)
{
    size_t length = strlen(TONN_LAYER_FILE);
    return path.length >= length &&
           tonn_span_is(tonn_span_from(path, path.length - length), TONN_LAYER_FILE);
}

/* The first layer is next to the driver, and so also counts what the others allocate. One from an
 * enclosing run is dropped, since it would count everything again. */
char *layer_enable(char **reason)
{
    char *path = find_layer(reason);
    if (!path)
        return NULL;
    string_stream text;
    FILE *list = string_open(&text);
    fputs(path, list);
    tonn_span rest = tonn_span_of(variable("OPENCL_LAYERS"));
    for (tonn_span other; tonn_span_split(&rest, ":", &other);)
        if (other.length && !is_our_layer(other))
            fprintf(list, ":%.*s", (int)other.length, other.at);
    set_variable("OPENCL_LAYERS", string_close(&text));
    set_variable(TONN_LAYER_LIST_VARIABLE, formatted("%s", variable("OPENCL_LAYERS")));
    return path;
}
