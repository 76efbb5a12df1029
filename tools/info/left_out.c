/* What naming a last-resort backend would add. backend=auto does not load one that it has no need
 * of, so its devices are read from a second context. */
#include "info.h"

#include <string.h>

const column left_out_columns[] = {{"backend", "backend", CELL_TEXT},
                                   {"selector", "device", CELL_TEXT},
                                   {"type", "type", CELL_TEXT},
                                   {"total_bytes", "memory", CELL_SIZE},
                                   {"same_card_as", "same card as", CELL_TEXT},
                                   {"name", "name", CELL_TEXT},
                                   {0}};

static bool is_same_text(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static void add_unless_listed(tonn_context *context, tonn_device *device, table *out)
{
    tonn_device_info info = describe_device(device);
    short_text selector = device_selector(device), twin = {""};
    for (size_t i = 0; i < tonn_device_count(context); i++) {
        tonn_device *listed = tonn_device_at(context, i);
        tonn_device_info other = describe_device(listed);
        if (is_same_text(other.backend, info.backend) &&
            other.native_ordinal == info.native_ordinal)
            return;
        if (is_same_text(other.uuid, info.uuid) ||
            is_same_text(other.pci_address, info.pci_address))
            twin = device_selector(listed);
    }
    TABLE_ADD(out, info.backend, selector.text, type_name(info.type), NUMBER_CELL(info.total_bytes),
              twin.text, info.name);
}

/* The user's options are written for the other devices, so this takes only the plugin's folder. One
 * that no option can name is beside the library, and is searched anyway. */
static tonn_status open_alone(const tonn_backend_info *backend, tonn_context **out)
{
    const char *file = backend->path ? strrchr(backend->path, '/') : NULL;
    int length = file && !strpbrk(backend->path, ":,;\n") ? (int)(file - backend->path) : 0;
    return context_open(out, NULL, "environment=off;backend=%s;backend.path=%.*s", backend->name,
                        length, length ? backend->path : "");
}

void left_out_list(tonn_context *context, table *out)
{
    tonn_option_info option;
    if (!find_option(context, "backend", &option) || strcmp(option.value, "auto") != 0)
        return;
    for (size_t i = 0; i < tonn_backend_count(context); i++) {
        tonn_backend_info backend = {.struct_size = sizeof backend};
        tonn_context *named;
        if (tonn_backend_describe(context, i, &backend) != TONN_OK || !backend.is_last_resort ||
            open_alone(&backend, &named) != TONN_OK)
            continue;
        for (size_t k = 0; k < tonn_device_count(named); k++)
            add_unless_listed(context, tonn_device_at(named, k), out);
        tonn_close(named);
    }
}

void left_out_print(const table *left_out, const table *backends)
{
    if (!left_out->row_count)
        return;
    puts("\nLeft out by backend=auto");
    table_print(left_out, "selector type total_bytes same_card_as name");
    const char *wanted = table_get(left_out, 0, "backend");
    fputs("  To add them, set backend=", stdout);
    for (size_t i = 0; i < backends->row_count; i++) {
        const char *name = table_get(backends, i, "name");
        if (strcmp(table_get(backends, i, "available"), "yes") == 0 && strcmp(name, wanted) != 0)
            printf("%s,", name);
    }
    puts(wanted);
}
