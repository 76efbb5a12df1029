/* Prints the report as JSON. */
#include <string.h>
#include <tonnage/tonnage.h>

#include "../json.h"
#include "../output.h"
#include "report.h"

static json_t *describe_cell(const sheet *table, size_t row, size_t column)
{
    const char *cell = sheet_cell(table, row, column);
    cell_kind kind = table->columns[column].kind;
    if (!*cell || kind == CELL_TEXT)
        return text_or_null(*cell ? cell : NULL);
    return kind == CELL_FLAG ? json_boolean(strcmp(cell, "yes") == 0)
                             : figure_if(true, sheet_number(table, row, column));
}

static json_t *with_field(json_t *object, const char *key, json_t *value)
{
    return with_fields(object, (const field[]){{key, value}, {NULL, NULL}});
}

static json_t *describe_sheet(const sheet *table)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < table->row_count; row++) {
        json_t *object = json_object();
        for (size_t i = 0; i < table->column_count; i++)
            object = with_field(object, table->columns[i].key, describe_cell(table, row, i));
        rows = with_item(rows, object);
    }
    return rows;
}

static exit_code print_json(const report *found)
{
    const field fields[] = {
        {"passed", figure_if(true, found->sum.passed)},
        {"failed", figure_if(true, found->sum.failed)},
        {"skipped", figure_if(true, found->sum.skipped)},
        {"version", text_or_null(tonn_version())},
        {"system", text_or_null(found->system)},
        {NULL, NULL},
    };
    json_t *whole = with_fields(json_object(), fields);
    for (size_t i = 0; i < SHEET_COUNT; i++)
        whole = with_field(whole, found->sheets[i].key, describe_sheet(&found->sheets[i]));
    exit_code code = put_json(or_exit(whole));
    json_decref(whole);
    return code;
}

exit_code answer_check_in_json(const request *asked)
{
    return check_and_report(asked, print_json);
}
