/* Reads a table of layers: name, bytes and an optional cost. */
#include <stdlib.h>
#include <string.h>

#include "csv.h"
#include "parts.h"

#define ABSENT SIZE_MAX

enum {
    NAME,
    BYTES,
    COST,
    FIELDS,
    MAX_ROWS_ABOVE_HEADER = 100
};

static const char *const field_names[FIELDS] = {"name", "bytes", "cost"};

typedef struct table {
    model *out;
    const char *path;
    const char *text;
    const char *header; /* in the text; NULL if there is none */
    csv_reader body;    /* at the first layer; each pass starts from a copy */
    size_t columns[FIELDS];
    size_t width;
    char marks[FIELDS]; /* each column's decimal mark */
} table;

static path_text location_of(const table *in, const csv_row *row)
{
    return format_path("%s:%zu", in->path, row->line);
}

static bool is_heading(const char *cell, size_t field)
{
    return csv_spells(cell, field_names[field]) ||
           (field == NAME && (csv_spells(cell, "layer") || csv_spells(cell, "layername"))) ||
           (field == BYTES && csv_spells(cell, "sizebytes"));
}

/* False if the row is no header. A field's own name beats another word for it. */
static bool take_header(table *in, const csv_row *row)
{
    for (size_t field = 0; field < FIELDS; field++) {
        in->columns[field] = ABSENT;
        for (size_t i = 0; i < row->count; i++)
            if (csv_spells(row->cells[i], field_names[field]) ||
                (in->columns[field] == ABSENT && is_heading(row->cells[i], field)))
                in->columns[field] = i;
    }
    in->width = row->count;
    return in->columns[NAME] != ABSENT && in->columns[BYTES] != ABSENT;
}

static bool check_header(table *in, const csv_row *row)
{
    for (size_t field = 0; field < FIELDS; field++)
        for (size_t i = 0; i < row->count; i++)
            if (i != in->columns[field] && csv_spells(row->cells[i], field_names[field]))
                return MODEL_FAIL(in->out, location_of(in, row).text, "two columns are headed %s",
                                  field_names[field]);
    return true;
}

/* Finds the separator and the columns: by a header, else by a first row that looks like a layer. */
static bool find_layout(table *in, csv_reader start)
{
    csv_row row;
    for (const char *separator = CSV_SEPARATORS; *separator; separator++) {
        in->body = start;
        in->body.separator = *separator;
        for (size_t i = 0; i < MAX_ROWS_ABOVE_HEADER && csv_next(&in->body, &row); i++)
            if (take_header(in, &row)) {
                in->header = row.start;
                return check_header(in, &row);
            }
    }
    for (const char *separator = "\t;|,"; *separator; separator++) {
        start.separator = *separator;
        in->body = start;
        if (csv_next(&(csv_reader){start.at, start.store, *separator, 0}, &row) && row.count > 1 &&
            row.count <= FIELDS && strchr("+-0123456789", row.cells[BYTES][0])) {
            for (size_t field = 0; field < FIELDS; field++)
                in->columns[field] = field < row.count ? field : ABSENT;
            in->width = row.count;
            return true;
        }
    }
    return MODEL_FAIL(in->out, in->path, "%s",
                      start.at[strspn(start.at, " \t\n")]
                          ? "no row has the headings name and bytes; a table's first row should "
                            "be name,bytes or name,bytes,cost"
                          : "the file is empty");
}

static const char *cell_of(const table *in, const csv_row *row, size_t field)
{
    return in->columns[field] < row->count ? row->cells[in->columns[field]] : "";
}

/* This comes first, so that a huge table is refused before it takes memory. */
static bool check_row_count(const table *in)
{
    csv_reader rows = in->body;
    csv_row row;
    for (size_t count = 0; csv_next(&rows, &row); count++)
        if (count == MODEL_MAX_ITEMS)
            return MODEL_FAIL(in->out, location_of(in, &row).text,
                              "the table has over %d rows, the limit", MODEL_MAX_ITEMS);
    return true;
}

/* Such as Markdown's |---|--:| under the header. */
static bool is_rule(const csv_row *row)
{
    for (size_t i = 0; i < row->count; i++)
        if (*row->cells[i] && (row->cells[i][strspn(row->cells[i], "-:=+")] || !row->cells[i][1]))
            return false;
    return true;
}

/* The header again, as in tables that were joined, or a row of units under it. */
static bool repeats_header(const table *in, const csv_row *row)
{
    const char *name = cell_of(in, row, NAME);
    return is_heading(cell_of(in, row, BYTES), BYTES) && (!*name || is_heading(name, NAME));
}

static bool next_row(const table *in, csv_reader *rows, csv_row *row)
{
    while (csv_next(rows, row))
        if (row->error || !(repeats_header(in, row) || is_rule(row)))
            return true;
    return false;
}

/* The cell's value with that decimal mark, or -1 if it is not valid. */
static double value_of(const char *cell, size_t field, char mark)
{
    uint64_t bytes;
    double cost;
    if (field == BYTES)
        return number_read_bytes(cell, mark, &bytes) ? -1 : (double)bytes;
    return number_read_real(cell, mark, &cost) ? -1 : cost;
}

/* A column has one decimal mark. The first cell that is valid with only one of the two decides. */
static bool choose_mark(table *in, size_t field)
{
    csv_reader rows = in->body;
    csv_row row;
    size_t doubtful_line = 0;
    char doubtful[64];
    in->marks[field] = '.';
    while (next_row(in, &rows, &row)) {
        const char *cell = cell_of(in, &row, field);
        if (!strpbrk(cell, ".,"))
            continue;
        double with_point = value_of(cell, field, '.');
        double with_comma = value_of(cell, field, ',');
        /* In a comma-separated file, the point in 4.096 is a decimal mark. */
        if (rows.separator == ',' && !strchr(cell, ',') && strchr(cell, '.') == strrchr(cell, '.'))
            return true;
        if ((with_point < 0) != (with_comma < 0)) {
            in->marks[field] = with_point < 0 ? ',' : '.';
            return true;
        }
        if (with_point != with_comma && !doubtful_line) {
            doubtful_line = row.line;
            snprintf(doubtful, sizeof doubtful, "%s", cell);
        }
    }
    row.line = doubtful_line;
    return !doubtful_line ||
           MODEL_FAIL(in->out, location_of(in, &row).text,
                      "%s \"%s\" could have a decimal mark or a thousands separator; write the "
                      "column without separators, or with more decimals",
                      field_names[field], doubtful);
}

/* For the text between two rows, which starts on `line`: titles, comments, rules and blanks. */
static bool note_skipped_lines(const table *in, const char *at, const char *end, size_t line)
{
    for (size_t length; at < end; at += length + 1, line++) {
        length = strcspn(at, "\n");
        model_omission skipped = {*at == '#' ? OMITTED_COMMENT : OMITTED_TITLE, .line = line};
        if (at != in->header && csv_looks_like_data(at, length) &&
            !model_add_omission(in->out, in->path, skipped, at, length))
            return false;
    }
    return true;
}

/* Two stray quotes make one cell of all the rows between them. */
static bool note_quoted_lines(const table *in, const csv_row *row)
{
    for (size_t i = 0; i < row->count; i++) {
        const char *cell = row->cells[i];
        model_omission quoted = {OMITTED_QUOTED, .line = row->line};
        if (strchr(cell, '\n') && csv_looks_like_data(cell, strlen(cell)))
            return model_add_omission(in->out, in->path, quoted, cell, strlen(cell));
    }
    return true;
}

static bool add_row(table *in, const csv_row *row, bool is_last)
{
    model *out = in->out;
    path_text where = location_of(in, row);
    if (row->error)
        return MODEL_FAIL(out, where.text, "%s", row->error);
    if (row->count > in->width)
        return MODEL_FAIL(out, where.text,
                          "the row has %zu cells and the table %zu columns; quote a cell that "
                          "holds the separator",
                          row->count, in->width);
    const char *name = cell_of(in, row, NAME);
    const char *cell = cell_of(in, row, BYTES);
    uint64_t bytes = 0;
    const char *error = number_read_bytes(cell, in->marks[BYTES], &bytes);
    if (error)
        return MODEL_FAIL(out, where.text, "bytes \"%.100s\" of \"%.200s\" %s", cell, name, error);
    row_kind kind = row_kind_of(out, name, bytes, is_last);
    model_omission total = {OMITTED_TOTAL, .line = row->line, .bytes = bytes};
    if (kind == ROW_TOTAL && bytes == out->bytes)
        return model_add_omission(out, where.text, total, name, strlen(name));
    if (kind == ROW_TOTAL)
        return MODEL_FAIL(out, where.text,
                          "\"%.200s\" is not the sum of the rows above it; remove the row, or "
                          "rename it if it is a layer",
                          name);
    double cost = 0;
    cell = cell_of(in, row, COST);
    error = *cell ? number_read_real(cell, in->marks[COST], &cost) : NULL;
    if (error)
        return MODEL_FAIL(out, where.text, "cost \"%.100s\" of \"%.200s\" %s", cell, name, error);
    if (!model_add_bytes(out, where.text, bytes) ||
        !model_add_layer(out, where.text, name, strlen(name), ROLE_BLOCK))
        return false;
    model_layer *added = &out->layers[out->layer_count - 1];
    added->bytes = bytes;
    added->cost = cost;
    added->is_named_like_total = kind == ROW_LAYER_NAMED_LIKE_TOTAL;
    return true;
}

/* Each line with a number becomes a layer, an omission or an error. */
static bool add_rows(table *in)
{
    csv_reader rows = in->body, done = {.at = in->text};
    csv_row pair[2], *row = &pair[0], *next = &pair[1];
    for (bool has_row = next_row(in, &rows, row); has_row;) {
        if (!note_skipped_lines(in, done.at, row->start, done.line + 1))
            return false;
        done = rows;
        has_row = next_row(in, &rows, next);
        if (!add_row(in, row, !has_row) || !note_quoted_lines(in, row))
            return false;
        csv_row *spent = row;
        row = next;
        next = spent;
    }
    return note_skipped_lines(in, done.at, rows.at, done.line + 1);
}

static bool read_rows(table *in)
{
    model *out = in->out;
    if (!add_rows(in))
        return false;
    if (!out->layer_count)
        return MODEL_FAIL(out, in->path, "the table has no layers");
    model_layer *first = out->layers;
    model_layer *last = first + out->layer_count - 1;
    if (strcasestr(last->name, "head") || strcasestr(last->name, "output"))
        last->role = ROLE_HEAD;
    if (strcasestr(first->name, "emb") || strcasestr(first->name, "wte"))
        first->role = ROLE_EMBEDDING;
    out->is_one_stack = true;
    return true;
}

bool table_read(model *out, const char *path, FILE *stream)
{
    out->format = "csv";
    const char *error;
    char *text = csv_load(stream, &error);
    if (!text)
        return MODEL_FAIL(out, path, "%s", error);
    char *store = malloc(strlen(text) + 1);
    table in = {.out = out, .path = path, .text = text};
    bool ok = store ? find_layout(&in, (csv_reader){.at = text, .store = store}) &&
                          check_row_count(&in) && choose_mark(&in, BYTES) &&
                          choose_mark(&in, COST) && read_rows(&in)
                    : MODEL_FAIL_MEMORY(out, path);
    free(store);
    free(text);
    return ok;
}
