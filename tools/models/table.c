/* Reads a table of layers: name, bytes and, if it likes, cost. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "csv.h"
#include "number.h"
#include "parts.h"

#define SEPARATORS ",;\t|"
#define ABSENT SIZE_MAX

enum {
    NAME,
    BYTES,
    COST,
    FIELDS
};
enum {
    MOST_ROWS_ABOVE_HEADER = 100
};

static const char *const field_names[FIELDS] = {"name", "bytes", "cost"};

typedef struct table {
    model *out;
    const char *path;
    csv_reader body; /* at the first layer; each pass starts from a copy */
    size_t columns[FIELDS];
    size_t width;
    char marks[FIELDS]; /* each column's decimal mark */
} table;

typedef struct place {
    char text[4200];
} place;

static place place_of(const table *in, const csv_row *row)
{
    place where;
    snprintf(where.text, sizeof where.text, "%.4096s:%zu", in->path, row->line);
    return where;
}

/* Compares letters and digits alone, in any case. All that is not ASCII counts as letters. */
static bool spells(const char *cell, const char *word)
{
    for (const unsigned char *at = (const unsigned char *)cell; *at; at++)
        if ((*at > 0x7F || isalnum(*at)) && tolower(*at) != (unsigned char)*word++)
            return false;
    return !*word;
}

static bool is_heading(const char *cell, size_t field)
{
    return spells(cell, field_names[field]) ||
           (field == NAME && (spells(cell, "layer") || spells(cell, "layername"))) ||
           (field == BYTES && spells(cell, "sizebytes"));
}

/* False if the row is no header. A field's own name beats another word for it. */
static bool take_header(table *in, const csv_row *row)
{
    for (size_t field = 0; field < FIELDS; field++) {
        in->columns[field] = ABSENT;
        for (size_t i = 0; i < row->count; i++)
            if (spells(row->cells[i], field_names[field]) ||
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
            if (i != in->columns[field] && spells(row->cells[i], field_names[field]))
                return MODEL_FAIL(in->out, place_of(in, row).text, "two columns are headed %s",
                                  field_names[field]);
    return true;
}

/* Finds the separator and the columns: by a header, else by a first row that looks like a layer. */
static bool find_layout(table *in, csv_reader start)
{
    csv_row row;
    for (const char *separator = SEPARATORS; *separator; separator++) {
        in->body = start;
        in->body.separator = *separator;
        for (size_t i = 0; i < MOST_ROWS_ABOVE_HEADER && csv_next(&in->body, &row); i++)
            if (take_header(in, &row))
                return check_header(in, &row);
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

/* Before any row is parsed or kept. */
static bool check_row_count(const table *in)
{
    csv_reader rows = in->body;
    csv_row row;
    for (size_t count = 0; csv_next(&rows, &row); count++)
        if (count == MODEL_MOST_ITEMS)
            return MODEL_FAIL(in->out, place_of(in, &row).text,
                              "the table has over %d rows, the limit", MODEL_MOST_ITEMS);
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

/* Passes over rules, and the header where it comes again, as in tables that were joined. */
static bool next_row(const table *in, csv_reader *rows, csv_row *row)
{
    while (csv_next(rows, row))
        if (row->trouble || !(is_heading(cell_of(in, row, BYTES), BYTES) || is_rule(row)))
            return true;
    return false;
}

/* For comparing two readings of a cell; negative if there is none. */
static double value_of(const char *cell, size_t field, char mark)
{
    uint64_t bytes;
    double cost;
    if (field == BYTES)
        return number_read_bytes(cell, mark, &bytes) ? -1 : (double)bytes;
    return number_read_real(cell, mark, &cost) ? -1 : cost;
}

/* A column has one decimal mark, which its first cell that only one of them can read tells. */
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
        /* Between commas, 4.096 is no way to write 4096. */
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
           MODEL_FAIL(in->out, place_of(in, &row).text,
                      "%s \"%s\" could have a decimal mark or a thousands separator; write the "
                      "column without separators, or with more decimals",
                      field_names[field], doubtful);
}

/* Dots and underscores join words, so that a layer such as sum.0 is no total. */
static bool names_a_total(const char *name)
{
    static const char *const words[] = {
        "total", "totals", "subtotal", "grandtotal", "totalbytes", "totalsize",
        "sum",   "totale", "summe",    "gesamt",     "Итого",      "итого",
        "Всего", "всего",  "合计",     "总计",       "合計"};
    for (const char *at = name; *at; at += *at != '\0') {
        char word[32];
        size_t length = strcspn(at, " (:");
        snprintf(word, sizeof word, "%.*s", (int)(length < sizeof word ? length : 0), at);
        for (size_t i = 0; i < sizeof words / sizeof *words; i++)
            if (spells(word, words[i]))
                return true;
        at += length;
    }
    return false;
}

/* A spreadsheet's sum often has no label. It then ends a table whose layers have names. */
static bool may_be_bare_total(const table *in, csv_reader rest)
{
    const model *out = in->out;
    csv_row next;
    return out->layer_count > 1 && *out->layers[out->layer_count - 1].name &&
           !next_row(in, &rest, &next);
}

static bool add_row(table *in, const csv_row *row, const csv_reader *rest)
{
    model *out = in->out;
    place where = place_of(in, row);
    if (row->trouble)
        return MODEL_FAIL(out, where.text, "%s", row->trouble);
    if (row->count > in->width)
        return MODEL_FAIL(out, where.text,
                          "the row has %zu cells and the table %zu columns; quote a cell that "
                          "holds the separator",
                          row->count, in->width);
    const char *name = cell_of(in, row, NAME);
    const char *cell = cell_of(in, row, BYTES);
    uint64_t bytes = 0;
    const char *trouble = number_read_bytes(cell, in->marks[BYTES], &bytes);
    if (trouble)
        return MODEL_FAIL(out, where.text, "bytes \"%.100s\" of \"%.200s\" %s", cell, name,
                          trouble);
    bool is_total = strlen(name) <= MODEL_LONGEST_NAME_BYTES && names_a_total(name);
    if (bytes == out->bytes && (is_total || (!*name && may_be_bare_total(in, *rest))))
        return true;
    if (is_total)
        return MODEL_FAIL(out, where.text,
                          "\"%.200s\" is not the sum of the rows above it; remove the row, or "
                          "rename it if it is a layer",
                          name);
    double cost = 0;
    cell = cell_of(in, row, COST);
    trouble = *cell ? number_read_real(cell, in->marks[COST], &cost) : NULL;
    if (trouble)
        return MODEL_FAIL(out, where.text, "cost \"%.100s\" of \"%.200s\" %s", cell, name, trouble);
    if (!model_add_bytes(out, where.text, bytes) ||
        !model_add_layer(out, where.text, name, strlen(name), ROLE_BLOCK))
        return false;
    out->layers[out->layer_count - 1].bytes = bytes;
    out->layers[out->layer_count - 1].cost = cost;
    return true;
}

static bool read_rows(table *in)
{
    model *out = in->out;
    csv_reader rows = in->body;
    csv_row row;
    while (next_row(in, &rows, &row))
        if (!add_row(in, &row, &rows))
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
    const char *trouble;
    char *text = csv_load(stream, &trouble);
    if (!text)
        return MODEL_FAIL(out, path, "%s", trouble);
    char *store = malloc(strlen(text) + 1);
    table in = {.out = out, .path = path};
    bool ok = store ? find_layout(&in, (csv_reader){.at = text, .store = store}) &&
                          check_row_count(&in) && choose_mark(&in, BYTES) &&
                          choose_mark(&in, COST) && read_rows(&in)
                    : MODEL_FAIL_MEMORY(out, path);
    free(store);
    free(text);
    return ok;
}
