/* Each pair of GPUs has an entry, row by row, in one of two forms. Without the punctuation:
 *
 *     gpu 0  link_accessibility  gpu_0 True  gpu_1 False  link_type  gpu_0 0  gpu_1 PCIE
 *     gpu 0  links  gpu 0  link_status ENABLED  link_type SELF  gpu 1  link_status DISABLED ...
 */
#include "emu/machine/topology_list.h"

#include "emu/host/fail.h"
#include "emu/machine/paste.h"
#include "text/sizes.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    tonn_emu_heading columns; /* as the first row names them */
    size_t entry_count;
    bool is_past_first_row;
    uint8_t *values; /* with room for the most devices */
} matrix;

typedef struct {
    tonn_emu_tables *tables;
    tonn_emu_paste paste;
    bool has_gpu, is_in_links;
    uint64_t gpu;    /* the latest */
    uint64_t source; /* the one whose "links" these are */
    matrix matrices[TONN_EMU_KINDS_KEPT];
} reader;

/* Returns the word that was just taken if a colon follows it, and else an empty span. In JSON, a
 * quote comes before the colon. */
static tonn_span take_key(tonn_emu_paste *paste, tonn_span word)
{
    if (word.at[word.length - 1] == ':')
        return (tonn_span){word.at, word.length - 1};
    tonn_span ahead = paste->line;
    tonn_span colon = tonn_emu_paste_word(&ahead);
    if (colon.length == 0 || colon.at[0] != ':')
        return (tonn_span){word.at, 0};
    paste->line = (tonn_span){colon.at + 1, colon.length - 1 + ahead.length};
    return word;
}

/* Takes the value from the key's line, without the closing brace of compact JSON. */
static tonn_span take_value(tonn_emu_paste *paste)
{
    tonn_span word = tonn_emu_paste_word(&paste->line);
    return (tonn_span){word.at, tonn_span_find(word, "}")};
}

static tonn_status finish(reader *file, tonn_emu_entry_kind kind)
{
    matrix *table = &file->matrices[kind];
    size_t count = table->columns.count, entry_count = table->entry_count;
    if (entry_count != count * count)
        return TONN_EMU_REFUSE(file->tables->text, table->columns.line_number,
                               "this list has %zu GPUs, but ends in the entries of GPU%" PRIu64
                               "; paste all of it",
                               count, table->columns.labels[entry_count / count]);
    tonn_status status =
        count ? tonn_emu_tables_keep(file->tables, &table->columns, kind, table->values) : TONN_OK;
    table->columns.count = table->entry_count = 0;
    table->is_past_first_row = false;
    return status;
}

/* Checks that this pair comes next. The first row makes the columns. */
static tonn_status place_pair(reader *file, tonn_emu_entry_kind kind, uint64_t from, uint64_t to)
{
    matrix *table = &file->matrices[kind];
    tonn_emu_heading *columns = &table->columns;
    size_t line_number = file->paste.text.line_number;
    table->is_past_first_row =
        columns->count > 0 && (table->is_past_first_row || to == columns->labels[0]);
    if (table->is_past_first_row && table->entry_count == columns->count * columns->count) {
        tonn_status status = finish(file, kind);
        if (status != TONN_OK)
            return status;
    }
    if (!table->is_past_first_row) {
        if (columns->count == TONN_EMU_MOST_DEVICES)
            return TONN_EMU_REFUSE(file->tables->text, columns->line_number,
                                   "this list has more than the limit of %d GPUs",
                                   TONN_EMU_MOST_DEVICES);
        if (columns->count == 0)
            columns->line_number = line_number;
        columns->labels[columns->count++] = to;
    }
    if (from == columns->labels[table->entry_count / columns->count] &&
        to == columns->labels[table->entry_count % columns->count])
        return TONN_OK;
    return TONN_EMU_REFUSE(file->tables->text, line_number,
                           "the entry from GPU%" PRIu64 " to GPU%" PRIu64
                           " is out of place; paste the whole list, in order",
                           from, to);
}

static tonn_status add_entry(reader *file, tonn_emu_entry_kind kind, uint64_t from, uint64_t to,
                             tonn_span word)
{
    matrix *table = &file->matrices[kind];
    tonn_emu_entry found = tonn_emu_amd_smi_entry_of(word, kind);
    if (!file->has_gpu)
        return TONN_EMU_REFUSE(file->tables->text, file->paste.text.line_number,
                               "this entry does not follow the number of its GPU; paste the whole "
                               "list, in order");
    if (found.kind != kind) /* the first versions say True and False */
        found = tonn_emu_entry_of(word);
    if (from != to && found.kind != kind)
        return TONN_EMU_REFUSE(file->tables->text, file->paste.text.line_number,
                               "from GPU%" PRIu64 " to GPU%" PRIu64 " it has %s, and needs %s",
                               from, to, TONN_QUOTE(word),
                               kind == TONN_EMU_LINKS ? "XGMI or PCIE" : "ENABLED or DISABLED");
    if (!table->values &&
        !(table->values = malloc((size_t)TONN_EMU_MOST_DEVICES * TONN_EMU_MOST_DEVICES)))
        return tonn_emu_no_host_memory(file->tables->text->host, "the topology");
    tonn_status status = place_pair(file, kind, from, to);
    if (status == TONN_OK)
        table->values[table->entry_count++] = from == to ? 0 : found.value;
    return status;
}

/* The "gpu_N: VALUE" entries under a key, if it has any. A log may put words between them. */
static tonn_status read_row(reader *file, tonn_emu_entry_kind kind)
{
    tonn_status status = TONN_OK;
    tonn_emu_paste ahead = file->paste;
    for (tonn_span word; status == TONN_OK && (word = tonn_emu_paste_next(&ahead)).length > 0;) {
        tonn_span key = take_key(&ahead, word);
        uint64_t to;
        if (key.length == 0)
            continue;
        if (!tonn_emu_paste_is_numbered(key, "gpu_", &to))
            break;
        tonn_span value = take_value(&ahead);
        file->paste = ahead;
        status = add_entry(file, kind, file->gpu, to, value);
    }
    return status;
}

static tonn_status read_value(reader *file, tonn_span key)
{
    if (tonn_span_is(key, "gpu")) {
        file->has_gpu =
            tonn_parse_count(take_value(&file->paste), &file->gpu) && file->gpu <= INT64_MAX;
        return TONN_OK;
    }
    if (tonn_span_is(key, "links")) {
        file->is_in_links = file->has_gpu;
        file->has_gpu = false;
        file->source = file->gpu;
        return TONN_OK;
    }
    bool is_link = tonn_span_is(key, "link_type");
    if (!is_link && !tonn_span_is(key, "link_status") && !tonn_span_is(key, "link_accessibility"))
        return TONN_OK;
    tonn_emu_entry_kind kind = is_link ? TONN_EMU_LINKS : TONN_EMU_ACCESS;
    tonn_emu_paste ahead = file->paste;
    tonn_span word = take_value(&ahead);
    if (word.length == 0 || word.at[0] == '{' || word.at[word.length - 1] == ':')
        return read_row(file, kind);
    /* amd-smi xgmi has these keys too, but for a GPU and not for a pair. */
    return file->is_in_links ? add_entry(file, kind, file->source, file->gpu, word) : TONN_OK;
}

tonn_status tonn_emu_topology_read_lists(tonn_emu_tables *tables)
{
    reader file = {.tables = tables, .paste = {*tables->text, {"", 0}}};
    tonn_status status = TONN_OK;
    bool is_value = false;
    for (tonn_span word;
         status == TONN_OK && (word = tonn_emu_paste_next(&file.paste)).length > 0;) {
        if (word.at[0] == '{' && !is_value) /* an array's next object */
            file.has_gpu = false;
        tonn_span key = take_key(&file.paste, word);
        status = read_value(&file, key);
        is_value = key.length > 0 && !tonn_span_is(key, "gpu"); /* whose number has been taken */
    }
    for (tonn_emu_entry_kind kind = 0; kind < TONN_EMU_KINDS_KEPT; kind++) {
        if (status == TONN_OK)
            status = finish(&file, kind);
        free(file.matrices[kind].values);
    }
    return status;
}
