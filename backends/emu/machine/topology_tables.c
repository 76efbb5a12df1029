#include "emu/machine/topology_tables.h"

#include "emu/host/fail.h"
#include "emu/machine/paste.h"
#include "text/sizes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *word;
    tonn_emu_entry meaning;
} known_word;

static tonn_emu_entry look_up(tonn_span word, const known_word *known, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (tonn_span_is(word, known[i].word))
            return known[i].meaning;
    uint64_t number;
    return (tonn_emu_entry){tonn_parse_count(word, &number) ? TONN_EMU_FIGURES : TONN_EMU_NO_ENTRY,
                            0};
}

tonn_emu_entry tonn_emu_entry_of(tonn_span word)
{
    static const known_word known[] = {
        {"X", {TONN_EMU_DIAGONAL, 0}},
        {"PIX", {TONN_EMU_LINKS, TONN_LINK_PCIE}},
        {"PXB", {TONN_EMU_LINKS, TONN_LINK_PCIE}},
        {"PHB", {TONN_EMU_LINKS, TONN_LINK_PCIE}},
        {"NODE", {TONN_EMU_LINKS, TONN_LINK_PCIE}},
        {"SYS", {TONN_EMU_LINKS, TONN_LINK_PCIE}},
        {"SOC", {TONN_EMU_LINKS, TONN_LINK_PCIE}},
        {"PCIE", {TONN_EMU_LINKS, TONN_LINK_PCIE}},
        {"XGMI", {TONN_EMU_LINKS, TONN_LINK_XGMI}},
        {"XXXX", {TONN_EMU_LINKS, TONN_LINK_NONE}},
        {"OK", {TONN_EMU_ACCESS, true}},
        {"True", {TONN_EMU_ACCESS, true}},
        {"False", {TONN_EMU_ACCESS, false}},
        {"CNS", {TONN_EMU_ACCESS, false}},
        {"GNS", {TONN_EMU_ACCESS, false}},
        {"TNS", {TONN_EMU_ACCESS, false}},
        {"NS", {TONN_EMU_ACCESS, false}},
        {"DR", {TONN_EMU_ACCESS, false}},
        {"U", {TONN_EMU_ACCESS, false}},
        {"N/A", {TONN_EMU_FIGURES, 0}},
    };
    uint64_t number;
    if (tonn_emu_paste_is_numbered(word, "NV", &number))
        return (tonn_emu_entry){TONN_EMU_LINKS, TONN_LINK_NVLINK};
    return look_up(word, known, TONN_COUNT_OF(known));
}

tonn_emu_entry tonn_emu_amd_smi_entry_of(tonn_span word, tonn_emu_entry_kind table_kind)
{
    static const known_word known[] = {
        {"SELF", {TONN_EMU_DIAGONAL, 0}},           {"PCIE", {TONN_EMU_LINKS, TONN_LINK_PCIE}},
        {"XGMI", {TONN_EMU_LINKS, TONN_LINK_XGMI}}, {"UNKNOWN", {TONN_EMU_LINKS, TONN_LINK_NONE}},
        {"ENABLED", {TONN_EMU_ACCESS, true}},       {"DISABLED", {TONN_EMU_ACCESS, false}},
    };
    if (tonn_span_is(word, "N/A"))
        return (tonn_emu_entry){table_kind, table_kind == TONN_EMU_LINKS ? TONN_LINK_NONE : false};
    return look_up(word, known, TONN_COUNT_OF(known));
}

tonn_emu_label_text tonn_emu_format_label(uint64_t label)
{
    tonn_emu_label_text out;
    if (label & TONN_EMU_BY_ADDRESS)
        snprintf(out.text, sizeof out.text, "%04" PRIx32 ":%02x:%02x.%x", (uint32_t)(label >> 20),
                 (uint8_t)(label >> 12), (uint8_t)(label >> 4), (unsigned)(label & 0xF));
    else
        snprintf(out.text, sizeof out.text, "GPU%" PRIu64, label);
    return out;
}

/* Numbers cannot be compared with addresses, so tables of two tools need only be of one size. */
static bool have_same_gpus(const tonn_emu_heading *a, const tonn_emu_heading *b)
{
    return a->count == b->count &&
           ((a->labels[0] ^ b->labels[0]) & TONN_EMU_BY_ADDRESS ||
            memcmp(a->labels, b->labels, a->count * sizeof a->labels[0]) == 0);
}

tonn_status tonn_emu_tables_keep(tonn_emu_tables *tables, const tonn_emu_heading *columns,
                                 tonn_emu_entry_kind kind, const uint8_t *values)
{
    size_t bytes = columns->count * columns->count;
    if (kind >= TONN_EMU_KINDS_KEPT) {
        tables->skipped_line = columns->line_number;
        return TONN_OK;
    }
    if (tables->first.count == 0)
        tables->first = *columns;
    if (!have_same_gpus(columns, &tables->first))
        return TONN_EMU_REFUSE(tables->text, columns->line_number,
                               "this table has other GPUs than the one at line %zu; keep the "
                               "tables of one machine",
                               tables->first.line_number);
    if (!tables->values[kind]) {
        if (!(tables->values[kind] = malloc(bytes)))
            return tonn_emu_no_host_memory(tables->text->host, "the topology");
        memcpy(tables->values[kind], values, bytes);
        tables->line_numbers[kind] = columns->line_number;
    } else if (memcmp(tables->values[kind], values, bytes) != 0) {
        return TONN_EMU_REFUSE(tables->text, columns->line_number,
                               "this table of %s differs from the one at line %zu; keep one",
                               kind == TONN_EMU_LINKS ? "links" : "access",
                               tables->line_numbers[kind]);
    }
    return TONN_OK;
}

tonn_status tonn_emu_tables_make_routes(const tonn_emu_tables *tables, tonn_emu_machine *out)
{
    size_t count = tables->first.count;
    if (count == 0 && tables->skipped_line)
        return TONN_EMU_REFUSE(tables->text, tables->skipped_line,
                               "this table gives neither links nor access; paste the \"Link Type\" "
                               "table of amd-smi or rocm-smi, or nvidia-smi topo -m or -p2p r");
    if (count == 0)
        return TONN_EMU_REFUSE(tables->text, 0,
                               "it has no table of GPUs; paste the output of nvidia-smi topo -m, "
                               "amd-smi topology or rocm-smi --showtopo, without --csv");
    out->routes = malloc(count * count * sizeof *out->routes);
    if (!out->routes)
        return tonn_emu_no_host_memory(tables->text->host, "the topology");
    out->device_count = count;
    const uint8_t *links = tables->values[TONN_EMU_LINKS];
    const uint8_t *access = tables->values[TONN_EMU_ACCESS];
    for (size_t i = 0; i < count * count; i++) {
        out->routes[i].link = links ? links[i] : TONN_LINK_PCIE;
        out->routes[i].can_access = access ? access[i] : out->routes[i].link != TONN_LINK_NONE;
    }
    return TONN_OK;
}

void tonn_emu_tables_free(tonn_emu_tables *tables)
{
    for (size_t kind = 0; kind < TONN_EMU_KINDS_KEPT; kind++)
        free(tables->values[kind]);
}
