/* Reads the peer matrix, and converts it to JSON. */
#include <stdlib.h>
#include <string.h>

#include "info.h"

static bool are_alike(const tonn_peer_info *a, const tonn_peer_info *b)
{
    if (a->link != b->link || a->can_access != b->can_access)
        return false;
    return a->reason && b->reason ? strcmp(a->reason, b->reason) == 0 : a->reason == b->reason;
}

static uint32_t kind_of(matrix *peers, const tonn_peer_info *pair)
{
    uint32_t kind = 0;
    while (kind < peers->kind_count && !are_alike(&peers->kinds[kind], pair))
        kind++;
    if (kind == peers->kind_count) {
        peers->kinds = or_exit(realloc(peers->kinds, ++peers->kind_count * sizeof *pair));
        peers->kinds[kind] = *pair;
    }
    return kind;
}

exit_code matrix_read(tonn_context *context, matrix *out)
{
    size_t count = tonn_device_count(context);
    out->device_count = count;
    out->cells = or_exit(calloc(count * count + 1, sizeof *out->cells));
    for (size_t from = 0; from < count; from++) {
        for (size_t to = 0; to < count; to++) {
            tonn_peer_info pair = {.struct_size = sizeof pair};
            if (tonn_peer_describe(tonn_device_at(context, from), tonn_device_at(context, to),
                                   &pair) != TONN_OK)
                return complain("%s", tonn_last_error());
            out->cells[from * count + to] = kind_of(out, &pair);
        }
    }
    return EXIT_OK;
}

static json_t *describe_pair(const tonn_peer_info *pair, uint64_t rate)
{
    return OBJECT({
        {"link", text_or_null(link_name(pair->link))},
        {"access", json_boolean(pair->can_access)},
        {"reason", text_or_null(pair->reason)},
        {"bytes_per_second", number_if(rate > 0, rate)},
    });
}

json_t *matrix_json(const matrix *peers)
{
    /* Pairs of one kind share an object. A million separate ones would take half a gigabyte. */
    json_t *shared = json_array(), *rows = json_array();
    for (size_t kind = 0; kind < peers->kind_count; kind++)
        add_item(shared, describe_pair(&peers->kinds[kind], 0));
    for (size_t from = 0, cell = 0; from < peers->device_count; from++) {
        json_t *row = json_array();
        for (size_t to = 0; to < peers->device_count; to++, cell++) {
            uint32_t kind = peers->cells[cell];
            add_item(row, peers->rates ? describe_pair(&peers->kinds[kind], peers->rates[cell])
                                       : json_incref(json_array_get(shared, kind)));
        }
        add_item(rows, row);
    }
    json_decref(shared);
    return rows;
}
