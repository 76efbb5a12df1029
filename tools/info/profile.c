/* Writes a machine profile. It is ASCII in short lines, so that it survives being mailed. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/replace.h"
#include "info.h"

enum {
    FORMAT_VERSION = 1,
    MAX_DEVICES = 1024 /* the most that emulation can have */
};

/* A pool may use slabs only because of the options, which are not part of the machine. So this
 * lists the devices again, with no budget and with pool.remap set to `remap`. */
static exit_code find_page_sizes(const char *overrides, const char *remap, profile_device *devices,
                                 size_t count)
{
    tonn_context *context = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!(devices[i].info.capabilities & TONN_CAN_REMAP) || devices[i].info.page_bytes)
            continue;
        if (!context && context_open(&context, NULL, RECORD_OFF "%sbudget=100%%;pool.remap=%s",
                                     overrides, remap) != TONN_OK)
            return complain("cannot list the devices again, for their page size: %s",
                            tonn_last_error());
        devices[i].info.page_bytes = describe_device(tonn_device_at(context, i)).page_bytes;
        devices[i].prefers_slabs = !devices[i].info.page_bytes || strcmp(remap, "on") == 0;
    }
    tonn_close(context);
    return EXIT_OK;
}

exit_code profile_read_devices(tonn_context *context, const char *overrides, profile_device **out)
{
    size_t count = tonn_device_count(context);
    profile_device *devices = *out = or_exit(calloc(count + 1, sizeof *devices));
    if (count == 0)
        return complain("there is no device to save; tonnage info says why");
    if (count > MAX_DEVICES)
        return complain("a profile holds up to %d devices, not %zu; choose some with -o "
                        "devices=0,1,2",
                        MAX_DEVICES, count);
    for (size_t i = 0; i < count; i++) {
        devices[i].info = describe_device(tonn_device_at(context, i));
        devices[i].prefers_slabs = !devices[i].info.page_bytes;
    }
    exit_code code = find_page_sizes(overrides, "auto", devices, count);
    return code == EXIT_OK ? find_page_sizes(overrides, "on", devices, count) : code;
}

void profile_note_refused_pages(tonn_context *context, profile_device *devices)
{
    for (size_t i = 0; i < tonn_device_count(context); i++) {
        if (!(describe_device(tonn_device_at(context, i)).capabilities & TONN_CAN_REMAP)) {
            devices[i].info.page_bytes = 0;
            devices[i].prefers_slabs = true;
        }
    }
}

static void put_quoted(FILE *stream, const char *key, const char *text)
{
    if (!text)
        return;
    fprintf(stream, "%s = \"", key);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
            fprintf(stream, "\\x%02X", *at);
        else
            fputc(*at, stream);
    }
    fputs("\"\n", stream);
}

/* A size is written with a unit only if that is exact. */
static void put_size(FILE *stream, const char *key, uint64_t bytes)
{
    tonn_size_text rounded = tonn_format_size(bytes);
    uint64_t parsed = 0;
    if (bytes < 1024)
        fprintf(stream, "%s = %" PRIu64 " B\n", key, bytes);
    else if (tonn_size_parse(rounded.text, &parsed) == TONN_OK && parsed == bytes)
        fprintf(stream, "%s = %s\n", key, rounded.text);
    else
        fprintf(stream, "%s = %" PRIu64 "  # %s\n", key, bytes, rounded.text);
}

static void put_device(FILE *stream, const profile_device *device)
{
    const tonn_device_info *info = &device->info;
    fprintf(stream, "\n[device %" PRIu32 "]  # %s:%" PRIu32 "\n", info->index, info->backend,
            info->native_ordinal);
    put_quoted(stream, "name", info->name);
    put_quoted(stream, "vendor", info->vendor);
    put_quoted(stream, "architecture", info->architecture);
    if (info->compute_major)
        fprintf(stream, "compute_capability = %" PRIu32 ".%" PRIu32 "\n", info->compute_major,
                info->compute_minor);
    put_quoted(stream, "pci_address", info->pci_address);
    put_size(stream, "total_bytes", info->total_bytes);
    if (!info->free_known)
        fputs("# The driver did not say what other programs use.\n", stream);
    else if (info->free_bytes < info->total_bytes)
        put_size(stream, "used_bytes", info->total_bytes - info->free_bytes);
    if (info->largest_allocation_bytes != info->total_bytes)
        put_size(stream, "largest_allocation_bytes", info->largest_allocation_bytes);
    put_size(stream, "alignment_bytes", info->alignment_bytes);
    fprintf(stream, "pool = %s\n", device->prefers_slabs ? "slabs" : "remap");
    if (info->page_bytes)
        put_size(stream, "page_bytes", info->page_bytes);
    fprintf(stream, "unified_memory = %s\n", info->unified_memory ? "yes" : "no");
}

/* Lists the peers over `link`. With TONN_LINK_NONE, lists the peers that it can access. */
static void put_peers(FILE *stream, const matrix *peers, size_t from, tonn_link link)
{
    bool members[MAX_DEVICES], has_any = false;
    for (size_t to = 0; to < peers->device_count; to++) {
        const tonn_peer_info *pair = &peers->kinds[matrix_kind(peers, from, to)];
        members[to] = to != from && (link ? pair->link == link : pair->can_access);
        has_any |= members[to];
    }
    if (!has_any)
        return;
    fprintf(stream, "%s_to = ", link ? link_name(link) : "access");
    put_indexes(stream, members, peers->device_count);
    fputc('\n', stream);
}

/* Someone who reproduces an out-of-memory error needs the budget and the pool's options too. */
static void put_options(FILE *stream, tonn_context *context)
{
    table changed = {.columns = option_columns};
    list_options(context, true, &changed);
    for (size_t row = 0; row < changed.row_count; row++) {
        const char *key = table_get(&changed, row, "key");
        if (strcmp(key, "budget") != 0 && strncmp(key, "pool.", 5) != 0)
            continue;
        fputs("# In force, but not part of the machine: ", stream);
        put_quoted(stream, key, table_get(&changed, row, "value"));
    }
    table_free(&changed);
}

exit_code profile_save(const char *path, tonn_context *context, const profile_device *devices,
                       const matrix *peers)
{
    static const tonn_link lists[] = {TONN_LINK_PCIE, TONN_LINK_NVLINK, TONN_LINK_XGMI,
                                      TONN_LINK_NONE};
    string_stream profile;
    FILE *stream = string_open(&profile);
    fprintf(stream,
            "# A machine, as tonnage %s saw it. To emulate it:\n"
            "#   tonnage info -o backend=emu -o emu.profile=THIS_FILE\n",
            tonn_version());
    put_options(stream, context);
    fprintf(stream, "\n[tonnage-machine]\nversion = %d\n", FORMAT_VERSION);
    for (size_t i = 0; i < peers->device_count; i++) {
        put_device(stream, &devices[i]);
        for (size_t list = 0; list < sizeof lists / sizeof lists[0]; list++)
            put_peers(stream, peers, i, lists[list]);
    }
    fputs("\n[end]\n", stream);
    return replace_file(path, &profile);
}
