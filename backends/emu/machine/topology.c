/* A table is a heading of labels, and then a row for each label: the label and a word for every
 * column. The labels are GPU0, GPU1 and so on, or PCI addresses in amd-smi. Pasting changes spacing
 * and line breaks, so only the order of the words counts. Everything else is ignored: prompts,
 * legends, and the NICs' rows and columns. */
#include "emu/machine/topology.h"

#include "emu/host/fail.h"
#include "emu/machine/paste.h"
#include "emu/machine/topology_list.h"
#include "emu/machine/topology_p2p.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    tonn_emu_paste paste;
    tonn_emu_heading columns;
    bool is_in_heading;
    tonn_emu_entry_kind titled; /* what amd-smi's title says of the next table, or NO_ENTRY */
    size_t unread_line;         /* of a titled heading whose rows have not come yet */
    bool is_matrix_asked;       /* a -m has been seen since the latest table of links */
    bool is_p2p_later;          /* the latest -p2p came after that -m */
    tonn_emu_tables tables;
    tonn_emu_p2p p2p;
} reader;

#define REFUSE(file, ...) TONN_EMU_REFUSE(&(file)->paste.text, __VA_ARGS__)

/* Parses 0000:0c:00.0. The domain is required, since a time could pass for an address without one.
 */
static bool is_address(tonn_span word, uint64_t *label)
{
    static const char pattern[] = "hhhhhhhh:hh:hh.h";
    if (word.length < strlen("0000:00:00.0") || word.length > strlen(pattern))
        return false;
    const char *shape = pattern + strlen(pattern) - word.length;
    uint64_t address = 0;
    for (size_t i = 0; i < word.length; i++) {
        int digit = tonn_hex_value(word.at[i]);
        if (shape[i] == 'h' ? digit < 0 : word.at[i] != shape[i])
            return false;
        address = digit >= 0 ? address << 4 | (uint64_t)digit : address;
    }
    *label = TONN_EMU_BY_ADDRESS | address;
    return true;
}

static bool is_label(tonn_span word, uint64_t *label)
{
    return tonn_emu_paste_is_numbered(word, "GPU", label) || is_address(word, label);
}

static bool is_amd_smi(uint64_t label)
{
    return label & TONN_EMU_BY_ADDRESS;
}

/* `label` is that of the word's row. */
static tonn_emu_entry entry_in(uint64_t label, tonn_span word, tonn_emu_entry_kind table_kind)
{
    return is_amd_smi(label) ? tonn_emu_amd_smi_entry_of(word, table_kind)
                             : tonn_emu_entry_of(word);
}

static bool is_diagonal(uint64_t label, tonn_span word)
{
    if (is_amd_smi(label))
        return tonn_span_is(word, "SELF") || tonn_span_is(word, "0") ||
               entry_in(label, word, TONN_EMU_ACCESS).kind == TONN_EMU_ACCESS;
    return tonn_span_is(word, "X") || tonn_span_is(word, "0") || tonn_span_is(word, "True") ||
           tonn_span_is(word, "False");
}

/* Takes the next label of the same tool as `like`; false if there is none. */
static bool next_label(tonn_emu_paste *paste, uint64_t like, uint64_t *label)
{
    for (tonn_span word; (word = tonn_emu_paste_next(paste)).length > 0;)
        if (is_label(word, label) && is_amd_smi(*label) == is_amd_smi(like))
            return true;
    return false;
}

static tonn_status find_row(reader *file, uint64_t wanted)
{
    const tonn_emu_heading *columns = &file->columns;
    uint64_t label = 0;
    if (!next_label(&file->paste, wanted, &label))
        return REFUSE(file, columns->line_number,
                      "this table has %zu GPUs, but no row for %s; paste all of it", columns->count,
                      TONN_EMU_LABEL(wanted));
    if (label != wanted)
        return REFUSE(file, file->paste.text.line_number,
                      "%s stands where the table from line %zu needs the row of %s",
                      TONN_EMU_LABEL(label), columns->line_number, TONN_EMU_LABEL(wanted));
    return TONN_OK;
}

static const char *expectation(uint64_t label, tonn_emu_entry_kind kind)
{
    static const char *const words[] = {
        [TONN_EMU_LINKS] = "a link, such as NV4, PIX, SYS, XGMI or PCIE",
        [TONN_EMU_ACCESS] = "an answer, such as OK, CNS, True or False",
        [TONN_EMU_FIGURES] = "a number",
        [TONN_EMU_DIAGONAL] = "the diagonal's X or 0",
        [TONN_EMU_NO_ENTRY] =
            "a link, such as NV4, PIX, SYS, XGMI or PCIE, or an answer such as OK"};
    if (!is_amd_smi(label))
        return words[kind];
    return kind == TONN_EMU_LINKS    ? "a link, such as XGMI or PCIE"
           : kind == TONN_EMU_ACCESS ? "ENABLED or DISABLED"
                                     : "the diagonal's SELF or ENABLED";
}

/* A `kind` that is not yet known becomes that of the first entry off the diagonal. */
static tonn_status read_row(reader *file, size_t row, tonn_emu_entry_kind *kind, uint8_t *values)
{
    const tonn_emu_heading *columns = &file->columns;
    uint64_t label = columns->labels[row];
    for (size_t column = 0; column < columns->count; column++) {
        size_t line_number = file->paste.text.line_number;
        tonn_span word = tonn_emu_paste_next(&file->paste);
        tonn_emu_entry found = entry_in(label, word, *kind);
        if (*kind == TONN_EMU_NO_ENTRY && column != row && found.kind <= TONN_EMU_FIGURES)
            *kind = found.kind;
        values[column] = column == row ? 0 : found.value;
        if (column == row ? is_diagonal(label, word)
                          : found.kind == *kind && *kind != TONN_EMU_NO_ENTRY)
            continue;
        if (word.length == 0 || file->paste.text.line_number != line_number)
            return REFUSE(file, line_number, "the row of %s ends after %zu of its %zu entries",
                          TONN_EMU_LABEL(label), column, columns->count);
        return REFUSE(file, line_number, "from %s to %s it has %s, and needs %s",
                      TONN_EMU_LABEL(label), TONN_EMU_LABEL(columns->labels[column]),
                      TONN_QUOTE(word),
                      expectation(label, column == row ? TONN_EMU_DIAGONAL : *kind));
    }
    return TONN_OK;
}

/* The kind of an amd-smi table with no title, from its first word that is neither SELF nor N/A. */
static tonn_emu_entry_kind untitled_kind(const reader *file)
{
    const tonn_emu_heading *columns = &file->columns;
    tonn_emu_paste ahead = file->paste;
    uint64_t label = columns->labels[0];
    for (size_t row = 0; row < columns->count && label == columns->labels[row]; row++) {
        for (size_t column = 0; column < columns->count; column++) {
            tonn_emu_entry_kind kind =
                entry_in(label, tonn_emu_paste_next(&ahead), TONN_EMU_DIAGONAL).kind;
            if (kind != TONN_EMU_DIAGONAL)
                return kind < TONN_EMU_KINDS_KEPT ? kind : TONN_EMU_FIGURES;
        }
        if (row + 1 < columns->count && !next_label(&ahead, label, &label))
            break;
    }
    return columns->count == 1 ? TONN_EMU_LINKS : TONN_EMU_FIGURES;
}

/* amd-smi's other tables hold anything, from "64,32" to the text of an error. */
static tonn_status skip_rows(reader *file)
{
    const tonn_emu_heading *columns = &file->columns;
    tonn_emu_paste ahead = file->paste;
    uint64_t label = columns->labels[0];
    for (size_t row = 1;
         row < columns->count && next_label(&ahead, label, &label) && label == columns->labels[row];
         row++)
        file->paste = ahead;
    return tonn_emu_tables_keep(&file->tables, columns, TONN_EMU_FIGURES, NULL);
}

static tonn_status keep_table(reader *file, tonn_emu_entry_kind kind, const uint8_t *values)
{
    const tonn_emu_heading *columns = &file->columns;
    if (kind == TONN_EMU_ACCESS && !is_amd_smi(columns->labels[0]))
        return tonn_emu_p2p_add_table(&file->p2p, columns, values);
    /* A -p2p above this table has no output of its own, unless it was to run after a -m. */
    tonn_status status = file->is_p2p_later ? TONN_OK : tonn_emu_p2p_flush(&file->p2p, TONN_OK);
    file->is_matrix_asked = file->is_p2p_later = false;
    return status == TONN_OK ? tonn_emu_tables_keep(&file->tables, columns, kind, values) : status;
}

static tonn_status read_rows(reader *file, tonn_emu_entry_kind kind)
{
    const tonn_emu_heading *columns = &file->columns;
    size_t count = columns->count;
    uint8_t *values = malloc(count * count);
    if (!values)
        return tonn_emu_no_host_memory(file->paste.text.host, "the topology");
    tonn_status status = read_row(file, 0, &kind, values);
    for (size_t row = 1; status == TONN_OK && row < count; row++) {
        status = find_row(file, columns->labels[row]);
        if (status == TONN_OK)
            status = read_row(file, row, &kind, values + row * count);
    }
    if (status == TONN_OK)
        status = keep_table(file, kind, values);
    free(values);
    return status;
}

/* The first row's label has been taken. */
static tonn_status read_table(reader *file)
{
    tonn_emu_entry_kind kind = file->columns.count == 1 ? TONN_EMU_LINKS : TONN_EMU_NO_ENTRY;
    if (is_amd_smi(file->columns.labels[0]))
        kind = file->titled == TONN_EMU_NO_ENTRY ? untitled_kind(file) : file->titled;
    tonn_status status = kind == TONN_EMU_FIGURES ? skip_rows(file) : read_rows(file, kind);
    file->columns.count = file->unread_line = 0;
    file->titled = TONN_EMU_NO_ENTRY;
    return status;
}

/* Numbers rise along a heading. Addresses need not, and partitions may share one. */
static tonn_status add_column(reader *file, uint64_t label, bool follows_label)
{
    tonn_emu_heading *columns = &file->columns;
    uint64_t last = follows_label ? columns->labels[columns->count - 1] : 0;
    if (!follows_label || is_amd_smi(label) != is_amd_smi(last) ||
        (!is_amd_smi(label) && label <= last)) {
        columns->count = 0;
        columns->line_number = file->paste.text.line_number;
    }
    if (columns->count == TONN_EMU_MOST_DEVICES)
        return REFUSE(file, columns->line_number, "this table has more than the limit of %d GPUs",
                      TONN_EMU_MOST_DEVICES);
    columns->labels[columns->count++] = label;
    file->is_in_heading = true;
    if (is_amd_smi(label) && columns->count > 1 && file->titled < TONN_EMU_KINDS_KEPT)
        file->unread_line = columns->line_number;
    return TONN_OK;
}

/* Whether the words after a label are a row's: two links, or a diagonal beside a link or an answer.
 * One such word proves nothing, as in "GPU0 X server" or "GPU1 PCIe x 16". amd-smi gives a NIC a
 * row of links too, but with no diagonal. */
static bool reads_as_row(uint64_t label, tonn_span words)
{
    size_t link_count = 0, answer_count = 0, count = 0;
    bool has_diagonal = false, follows_pcie = false;
    for (;; count++) {
        tonn_span word = tonn_emu_paste_word(&words);
        tonn_emu_entry_kind kind = entry_in(label, word, TONN_EMU_FIGURES).kind;
        if (kind == TONN_EMU_NO_ENTRY || (follows_pcie && tonn_span_is(word, "X")))
            break;
        link_count += kind == TONN_EMU_LINKS;
        answer_count += kind == TONN_EMU_ACCESS;
        has_diagonal |= is_amd_smi(label) ? kind == TONN_EMU_DIAGONAL : is_diagonal(label, word);
        follows_pcie = tonn_span_is(word, "PCIE");
    }
    if (is_amd_smi(label))
        return (has_diagonal && link_count > 0) || (answer_count > 1 && answer_count == count);
    return link_count > 1 || (has_diagonal && count > 1 && link_count + answer_count > 0);
}

/* Whether the heading's second row comes next, which shows that a first row is damaged and not
 * prose. */
static bool second_row_follows(const reader *file)
{
    tonn_emu_paste ahead = file->paste;
    uint64_t label, second = file->columns.labels[1];
    return next_label(&ahead, second, &label) && label == second && reads_as_row(label, ahead.line);
}

static bool starts_table(const reader *file, uint64_t label)
{
    const tonn_emu_heading *columns = &file->columns;
    if (columns->count == 0 || label != columns->labels[0])
        return false;
    tonn_emu_paste ahead = file->paste;
    /* An address is long, so a line may well be wrapped after it. */
    if (!is_diagonal(label, is_amd_smi(label) ? tonn_emu_paste_next(&ahead)
                                              : tonn_emu_paste_word(&ahead.line)))
        return false;
    tonn_span next = tonn_emu_paste_word(&ahead.line);
    if (is_amd_smi(label))
        return columns->count > 1 || next.length == 0 || file->titled != TONN_EMU_NO_ENTRY;
    bool is_prose = next.length > 0 && tonn_emu_entry_of(next).kind == TONN_EMU_NO_ENTRY &&
                    tonn_lower(next.at[0]) >= 'a' && tonn_lower(next.at[0]) <= 'z';
    return !is_prose || (columns->count > 1 && second_row_follows(file));
}

/* The words after a label show whether it starts a row or is in a heading. A sentence that names a
 * GPU is taken for a heading, which does no harm, since no rows follow it. */
static tonn_status take_label(reader *file, uint64_t label, bool follows_label)
{
    if (starts_table(file, label))
        return read_table(file);
    if (reads_as_row(label, file->paste.line))
        return REFUSE(file, file->paste.text.line_number,
                      "the row of %s fits no table; paste the heading (%s ...) and then one row "
                      "for each of its GPUs, in order",
                      TONN_EMU_LABEL(label), is_amd_smi(label) ? "the PCI addresses" : "GPU0 GPU1");
    return add_column(file, label, follows_label);
}

static tonn_status refuse_heading(const reader *file, size_t line_number)
{
    return REFUSE(file, line_number, "this heading has no rows under it; paste the whole table");
}

/* A title is "LINK TYPE TABLE:", or on a host of virtual machines "LINK_TYPE_TABLE:". */
static tonn_status note_title(reader *file, tonn_span before, tonn_span word)
{
    static const char ending[] = "TABLE:";
    size_t length = word.length - strlen(ending);
    if (word.length < strlen(ending) || !tonn_span_is(tonn_span_from(word, length), ending))
        return TONN_OK;
    tonn_span name = length ? (tonn_span){word.at, length - 1} : before;
    if (tonn_span_is(name, "TYPE") || tonn_span_is(name, "LINK_TYPE"))
        file->titled = TONN_EMU_LINKS;
    else if (tonn_span_is(name, "ACCESS"))
        file->titled = TONN_EMU_ACCESS;
    else /* FB_SHARING has the same words as ACCESS */
        file->titled = tonn_span_is(name, "FB_SHARING") ? TONN_EMU_FIGURES : TONN_EMU_NO_ENTRY;
    return file->unread_line ? refuse_heading(file, file->unread_line) : TONN_OK;
}

/* Notes the flags of an nvidia-smi command line. A web page may have changed the dash of -p2p. */
static tonn_status note_command(reader *file, tonn_span before, tonn_span word)
{
    tonn_span flag = {word.at, tonn_span_find(word, "=")};
    if (tonn_span_is(flag, "-m") || tonn_span_is(flag, "--matrix")) {
        file->is_matrix_asked = true;
        file->is_p2p_later = false;
    }
    if (!tonn_span_is(flag, "-p2p") && !tonn_span_is(flag, "--p2pstatus") &&
        !(tonn_span_is(flag, "p2p") && tonn_span_is(before, "topo")))
        return TONN_OK;
    file->is_p2p_later = file->is_matrix_asked;
    tonn_emu_paste after = file->paste;
    if (flag.length + 1 < word.length)
        after.line = tonn_span_from(word, flag.length + 1);
    return tonn_emu_p2p_add_command(&file->p2p, after);
}

static tonn_status read_tables(reader *file)
{
    tonn_status status = TONN_OK;
    for (tonn_span word, before = {"", 0};
         status == TONN_OK && (word = tonn_emu_paste_next(&file->paste)).length > 0;
         before = word) {
        bool follows_label = file->is_in_heading;
        file->is_in_heading = false;
        uint64_t label;
        status = is_label(word, &label) ? take_label(file, label, follows_label)
                                        : note_title(file, before, word);
        if (status == TONN_OK)
            status = note_command(file, before, word);
    }
    if (status == TONN_OK && file->unread_line)
        status = refuse_heading(file, file->unread_line);
    return tonn_emu_p2p_flush(&file->p2p, status);
}

tonn_status tonn_emu_topology_parse(tonn_emu_text *text, tonn_emu_machine *out)
{
    reader file = {
        .paste = {*text, {"", 0}}, .titled = TONN_EMU_NO_ENTRY, .tables = {.text = text}};
    file.p2p.tables = &file.tables;
    tonn_status status = read_tables(&file);
    if (status == TONN_OK && file.tables.first.count == 0)
        status = tonn_emu_topology_read_lists(&file.tables);
    if (status == TONN_OK && file.tables.first.count == 0 && file.columns.count > 1)
        status = refuse_heading(&file, file.columns.line_number);
    if (status == TONN_OK)
        status = tonn_emu_tables_make_routes(&file.tables, out);
    tonn_emu_tables_free(&file.tables);
    return status;
}
