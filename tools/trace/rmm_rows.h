/* The lines of an RMM log, in each layout that RMM has written and as people save them again. */
#ifndef TONNAGE_TOOLS_RMM_ROWS_H
#define TONNAGE_TOOLS_RMM_ROWS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum rmm_column {
    RMM_ACTION,
    RMM_POINTER,
    RMM_SIZE,
    RMM_NEEDED_COLUMNS,
    RMM_STREAM = RMM_NEEDED_COLUMNS,
    RMM_THREAD,
    RMM_DEVICE,
    RMM_LOCATION,
    RMM_COLUMN_COUNT
} rmm_column;

typedef enum rmm_action {
    RMM_ALLOCATE,
    RMM_FREE,
    RMM_FAILURE,
    RMM_REALLOCATE,
    RMM_NO_ACTION
} rmm_action;

enum {
    RMM_MAX_FIELDS = 32,
    RMM_MAX_HEADER_BYTES = 1023
};

typedef struct rmm_layout {
    char separator;
    size_t field_count;
    size_t places[RMM_COLUMN_COUNT]; /* from 1; 0 if it has no such column */
} rmm_layout;

typedef struct rmm_row {
    size_t field_count;
    char *fields[RMM_MAX_FIELDS];
} rmm_row;

/* The fields lie in the line, which this changes. */
void rmm_row_split(char *line, char separator, rmm_row *out);
/* "" if the layout or the row lacks it. */
const char *rmm_row_field(const rmm_row *row, const rmm_layout *layout, rmm_column column);

rmm_action rmm_action_of(const char *field);
bool rmm_is_pointer(const char *field);

/* The layout that a header names, which may lack a column that is needed. */
bool rmm_layout_of_header(const char *line, rmm_layout *out);
/* The layout of a row as RMM writes it, for a log that was cut from a longer one. */
bool rmm_layout_of_row(const char *line, rmm_layout *out);

#endif
