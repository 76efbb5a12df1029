/* A table is a heading of GPU labels, then for each a row: the label and a word for every column.
 * Pasting changes spacing and line breaks, so only the order of the words counts. Whatever is not
 * in a table is passed over: prompts, legends, and the NICs' rows and columns. */
#include "topology.h"

#include "config/sizes.h"
#include "device.h"
#include "paste.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    LINKS,
    ACCESS,
    KINDS_KEPT,
    FIGURES = KINDS_KEPT, /* rocm-smi's weights and hops, and its diagonals */
    DIAGONAL,
    NO_ENTRY
} entry_kind;

typedef struct {
    entry_kind kind;
    uint8_t value; /* a tonn_link, or whether there is access */
} entry;

typedef struct {
    size_t line_number; /* of the heading */
    size_t count;
    uint64_t labels[TONN_EMU_MOST_DEVICES];
} heading;

typedef struct {
    tonn_emu_text *text;
    tonn_span line; /* what is left of it */
    heading columns;
    bool is_in_heading;
    bool is_other_question; /* the latest command was a -p2p that asks about neither r nor w */
    heading first;          /* of the first table that was kept */
    uint8_t *tables[KINDS_KEPT];
    size_t table_lines[KINDS_KEPT];
    size_t passed_line; /* of the latest table that was not kept */
} reader;

static bool is_numbered(tonn_span word, const char *prefix, uint64_t *number)
{
    size_t length = strlen(prefix);
    return word.length > length && tonn_span_is((tonn_span){word.at, length}, prefix) &&
           tonn_parse_count(tonn_span_from(word, length), number);
}

static entry entry_of(tonn_span word)
{
    static const struct {
        const char *word;
        entry meaning;
    } known[] = {
        {"X", {DIAGONAL, 0}},
        {"PIX", {LINKS, TONN_LINK_PCIE}},
        {"PXB", {LINKS, TONN_LINK_PCIE}},
        {"PHB", {LINKS, TONN_LINK_PCIE}},
        {"NODE", {LINKS, TONN_LINK_PCIE}},
        {"SYS", {LINKS, TONN_LINK_PCIE}},
        {"SOC", {LINKS, TONN_LINK_PCIE}},
        {"PCIE", {LINKS, TONN_LINK_PCIE}},
        {"XGMI", {LINKS, TONN_LINK_XGMI}},
        {"XXXX", {LINKS, TONN_LINK_NONE}},
        {"OK", {ACCESS, true}},
        {"True", {ACCESS, true}},
        {"False", {ACCESS, false}},
        {"CNS", {ACCESS, false}},
        {"GNS", {ACCESS, false}},
        {"TNS", {ACCESS, false}},
        {"NS", {ACCESS, false}},
        {"DR", {ACCESS, false}},
        {"U", {ACCESS, false}},
        {"N/A", {FIGURES, 0}},
    };
    uint64_t number;
    if (is_numbered(word, "NV", &number))
        return (entry){LINKS, TONN_LINK_NVLINK};
    for (size_t i = 0; i < TONN_COUNT_OF(known); i++)
        if (tonn_span_is(word, known[i].word))
            return known[i].meaning;
    return (entry){tonn_parse_count(word, &number) ? FIGURES : NO_ENTRY, 0};
}

static bool is_diagonal(tonn_span word)
{
    return tonn_span_is(word, "X") || tonn_span_is(word, "0") || tonn_span_is(word, "True") ||
           tonn_span_is(word, "False");
}

/* Empty at the end of the file. */
static tonn_span next_word(reader *file)
{
    tonn_span word = tonn_emu_paste_word(&file->line);
    while (word.length == 0 && tonn_emu_text_line(file->text, &file->line))
        word = tonn_emu_paste_word(&file->line);
    return word;
}

static tonn_status find_row(reader *file, uint64_t wanted)
{
    const heading *columns = &file->columns;
    uint64_t label = 0;
    tonn_span word = next_word(file);
    while (word.length > 0 && !is_numbered(word, "GPU", &label))
        word = next_word(file);
    if (word.length == 0)
        return TONN_EMU_REFUSE(file->text, columns->line_number,
                               "this table has %zu GPUs, but no row for GPU%" PRIu64
                               "; paste all of it",
                               columns->count, wanted);
    if (label != wanted)
        return TONN_EMU_REFUSE(file->text, file->text->line_number,
                               "GPU%" PRIu64 " stands where the table from line %zu needs the row "
                               "of GPU%" PRIu64,
                               label, columns->line_number, wanted);
    return TONN_OK;
}

static const char *expectation(entry_kind kind)
{
    static const char *const words[] = {
        [LINKS] = "a link, such as NV4, PIX, SYS, XGMI or PCIE",
        [ACCESS] = "an answer, such as OK, CNS, True or False",
        [FIGURES] = "a number",
        [DIAGONAL] = "the diagonal's X or 0",
        [NO_ENTRY] = "a link, such as NV4, PIX, SYS, XGMI or PCIE, or an answer such as OK"};
    return words[kind];
}

/* The table's `kind` is that of its first entry off the diagonal. */
static tonn_status read_row(reader *file, size_t row, entry_kind *kind, uint8_t *values)
{
    const heading *columns = &file->columns;
    for (size_t column = 0; column < columns->count; column++) {
        size_t line_number = file->text->line_number;
        tonn_span word = next_word(file);
        entry found = entry_of(word);
        if (*kind == NO_ENTRY && column != row && found.kind <= FIGURES)
            *kind = found.kind;
        values[column] = column == row ? 0 : found.value;
        if (column == row ? is_diagonal(word) : found.kind == *kind && *kind != NO_ENTRY)
            continue;
        if (word.length == 0 || file->text->line_number != line_number)
            return TONN_EMU_REFUSE(file->text, line_number,
                                   "the row of GPU%" PRIu64 " ends after %zu of its %zu entries",
                                   columns->labels[row], column, columns->count);
        return TONN_EMU_REFUSE(file->text, line_number,
                               "from GPU%" PRIu64 " to GPU%" PRIu64 " it has %s, and needs %s",
                               columns->labels[row], columns->labels[column], TONN_QUOTE(word),
                               expectation(column == row ? DIAGONAL : *kind));
    }
    return TONN_OK;
}

/* May take `*values`. */
static tonn_status keep_table(reader *file, entry_kind kind, uint8_t **values)
{
    const heading *columns = &file->columns;
    size_t count = columns->count;
    if (kind == FIGURES || (kind == ACCESS && file->is_other_question)) {
        file->passed_line = columns->line_number;
        return TONN_OK;
    }
    if (file->first.count == 0)
        file->first = *columns;
    if (count != file->first.count ||
        memcmp(columns->labels, file->first.labels, count * sizeof columns->labels[0]) != 0)
        return TONN_EMU_REFUSE(file->text, columns->line_number,
                               "this table has other GPUs than the one at line %zu; keep the "
                               "tables of one machine",
                               file->first.line_number);
    if (!file->tables[kind]) {
        file->tables[kind] = *values;
        file->table_lines[kind] = columns->line_number;
        *values = NULL;
    } else if (memcmp(file->tables[kind], *values, count * count) != 0) {
        return TONN_EMU_REFUSE(file->text, columns->line_number,
                               "this table of %s differs from the one at line %zu; keep one",
                               kind == LINKS ? "links" : "access", file->table_lines[kind]);
    }
    return TONN_OK;
}

/* The first row's label has been taken. */
static tonn_status read_table(reader *file)
{
    size_t count = file->columns.count;
    uint8_t *values = malloc(count * count);
    if (!values)
        return tonn_emu_no_host_memory(file->text->host, "the topology");
    entry_kind kind = count == 1 ? LINKS : NO_ENTRY;
    tonn_status status = read_row(file, 0, &kind, values);
    for (size_t row = 1; status == TONN_OK && row < count; row++) {
        status = find_row(file, file->columns.labels[row]);
        if (status == TONN_OK)
            status = read_row(file, row, &kind, values + row * count);
    }
    if (status == TONN_OK)
        status = keep_table(file, kind, &values);
    free(values);
    file->columns.count = 0;
    file->is_other_question = false;
    return status;
}

static tonn_status add_column(reader *file, uint64_t label, bool follows_label)
{
    heading *columns = &file->columns;
    if (!follows_label || label <= columns->labels[columns->count - 1]) {
        columns->count = 0;
        columns->line_number = file->text->line_number;
    }
    if (columns->count == TONN_EMU_MOST_DEVICES)
        return TONN_EMU_REFUSE(file->text, columns->line_number,
                               "this table has more than the limit of %d GPUs",
                               TONN_EMU_MOST_DEVICES);
    columns->labels[columns->count++] = label;
    file->is_in_heading = true;
    return TONN_OK;
}

/* Whether the words after a label are a row's: two links, or a diagonal beside a link or an answer.
 * One such word proves nothing, as in "GPU0 X server" or "GPU1 PCIe x 16". */
static bool reads_as_row(tonn_span words)
{
    size_t link_count = 0, answer_count = 0, count = 0;
    bool has_diagonal = false, follows_pcie = false;
    for (;; count++) {
        tonn_span word = tonn_emu_paste_word(&words);
        entry_kind kind = entry_of(word).kind;
        if (kind == NO_ENTRY || (kind == DIAGONAL && follows_pcie))
            break;
        link_count += kind == LINKS;
        answer_count += kind == ACCESS;
        has_diagonal |= is_diagonal(word);
        follows_pcie = tonn_span_is(word, "PCIE");
    }
    return link_count > 1 || (has_diagonal && count > 1 && link_count + answer_count > 0);
}

/* Whether the heading's second row comes next, which shows that a first row is damaged and not
 * prose. It works on a copy, to leave the reader where it is. */
static bool second_row_follows(const reader *file)
{
    tonn_emu_text text = *file->text;
    tonn_span line = file->line;
    do {
        uint64_t label;
        for (tonn_span word; (word = tonn_emu_paste_word(&line)).length > 0;)
            if (is_numbered(word, "GPU", &label))
                return label == file->columns.labels[1] && reads_as_row(line);
    } while (tonn_emu_text_line(&text, &line));
    return false;
}

static bool starts_table(const reader *file, uint64_t label)
{
    const heading *columns = &file->columns;
    tonn_span ahead = file->line;
    if (columns->count == 0 || label != columns->labels[0] ||
        !is_diagonal(tonn_emu_paste_word(&ahead)))
        return false;
    tonn_span next = tonn_emu_paste_word(&ahead);
    bool is_prose = next.length > 0 && entry_of(next).kind == NO_ENTRY &&
                    tonn_lower(next.at[0]) >= 'a' && tonn_lower(next.at[0]) <= 'z';
    return !is_prose || (columns->count > 1 && second_row_follows(file));
}

/* What follows a label tells a row from a heading. A sentence that names a GPU passes for a
 * heading, and does no harm, since no rows follow it. */
static tonn_status take_label(reader *file, uint64_t label, bool follows_label)
{
    if (starts_table(file, label))
        return read_table(file);
    if (reads_as_row(file->line))
        return TONN_EMU_REFUSE(file->text, file->text->line_number,
                               "the row of GPU%" PRIu64 " fits no table; paste the heading (GPU0 "
                               "GPU1 ...) and then one row for each of its GPUs, in order",
                               label);
    return add_column(file, label, follows_label);
}

/* Those tables look the same, but say whether there is NVLink, or atomics. */
static void note_question(reader *file)
{
    tonn_span ahead = file->line;
    tonn_span asked = tonn_emu_paste_word(&ahead);
    file->is_other_question = asked.length == 1 && strchr("nap", asked.at[0]);
}

static tonn_status read_tables(reader *file)
{
    tonn_status status = TONN_OK;
    for (tonn_span word; status == TONN_OK && (word = next_word(file)).length > 0;) {
        bool follows_label = file->is_in_heading;
        file->is_in_heading = false;
        uint64_t label;
        if (is_numbered(word, "GPU", &label))
            status = take_label(file, label, follows_label);
        else if (tonn_span_is(word, "-p2p") || tonn_span_is(word, "--p2pstatus"))
            note_question(file);
    }
    if (status != TONN_OK)
        return status;
    if (file->columns.count > 1 && file->first.count == 0)
        return TONN_EMU_REFUSE(file->text, file->columns.line_number,
                               "this heading has no rows under it; paste the whole table");
    if (file->passed_line && file->first.count == 0)
        return TONN_EMU_REFUSE(file->text, file->passed_line,
                               "this table gives neither links nor access; paste the \"Link Type\" "
                               "table of rocm-smi, or nvidia-smi topo -m or -p2p r");
    if (file->first.count == 0)
        return TONN_EMU_REFUSE(file->text, 0,
                               "it has no table of GPUs; paste the output of nvidia-smi topo -m "
                               "or rocm-smi --showtopo");
    return TONN_OK;
}

static tonn_status make_routes(const reader *file, tonn_emu_machine *out)
{
    size_t count = file->first.count;
    out->routes = malloc(count * count * sizeof *out->routes);
    if (!out->routes)
        return tonn_emu_no_host_memory(file->text->host, "the topology");
    out->device_count = count;
    const uint8_t *links = file->tables[LINKS], *access = file->tables[ACCESS];
    for (size_t i = 0; i < count * count; i++) {
        out->routes[i].link = links ? links[i] : TONN_LINK_PCIE;
        out->routes[i].can_access = access ? access[i] : out->routes[i].link != TONN_LINK_NONE;
    }
    return TONN_OK;
}

tonn_status tonn_emu_topology_parse(tonn_emu_text *text, tonn_emu_machine *out)
{
    reader file = {.text = text, .line = {"", 0}};
    tonn_status status = read_tables(&file);
    if (status == TONN_OK)
        status = make_routes(&file, out);
    for (size_t kind = 0; kind < KINDS_KEPT; kind++)
        free(file.tables[kind]);
    return status;
}
