/* RMM has had three layouts:
 *
 *     Thread,Time,Action,Pointer,Size,Stream
 *     Time,Action,Pointer,Size,Stream
 *     Event Type,Device ID,Address,Stream,Size (bytes),Free Memory,...,Location
 */
#include "rmm_rows.h"

#include <string.h>
#include <strings.h>

static const char separators[] = ",;\t|";

static bool is_padding(char c)
{
    return c == ' ' || c == '\t' || c == '"';
}

void rmm_row_split(char *line, char separator, rmm_row *out)
{
    out->field_count = 0;
    for (bool has_more = true; has_more && out->field_count < RMM_MAX_FIELDS;) {
        char *start = line, *end = line;
        for (bool is_quoted = false; *end && (is_quoted || *end != separator); end++)
            is_quoted ^= *end == '"';
        has_more = *end;
        line = end + has_more;
        while (start < end && is_padding(*start))
            start++;
        while (start < end && is_padding(end[-1]))
            end--;
        *end = '\0';
        out->fields[out->field_count++] = start;
    }
}

const char *rmm_row_field(const rmm_row *row, const rmm_layout *layout, rmm_column column)
{
    size_t place = layout->places[column];
    return place && place <= row->field_count ? row->fields[place - 1] : "";
}

rmm_action rmm_action_of(const char *field)
{
    static const struct {
        const char *word;
        rmm_action action;
    } known[] = {{"allocate", RMM_ALLOCATE},
                 {"free", RMM_FREE},
                 {"allocate failure", RMM_FAILURE},
                 {"Alloc", RMM_ALLOCATE},
                 {"Realloc", RMM_REALLOCATE}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcasecmp(field, known[i].word) == 0)
            return known[i].action;
    return RMM_NO_ACTION;
}

bool rmm_is_pointer(const char *field)
{
    return strncasecmp(field, "0x", 2) == 0 || strcasecmp(field, "(nil)") == 0;
}

static bool name_columns(const rmm_row *row, rmm_layout *out)
{
    static const char *const names[RMM_COLUMN_COUNT][2] = {[RMM_ACTION] = {"Action", "Event Type"},
                                                           [RMM_POINTER] = {"Pointer", "Address"},
                                                           [RMM_SIZE] = {"Size", "Size (bytes)"},
                                                           [RMM_STREAM] = {"Stream"},
                                                           [RMM_THREAD] = {"Thread"},
                                                           [RMM_DEVICE] = {"Device ID"},
                                                           [RMM_LOCATION] = {"Location"}};
    for (size_t i = row->field_count; i-- > 0;)
        for (size_t column = 0; column < RMM_COLUMN_COUNT; column++)
            for (size_t which = 0; which < 2 && names[column][which]; which++)
                if (strcasecmp(row->fields[i], names[column][which]) == 0)
                    out->places[column] = i + 1;
    size_t named_count = 0;
    for (size_t column = 0; column < RMM_COLUMN_COUNT; column++)
        named_count += out->places[column] > 0;
    return named_count >= RMM_NEEDED_COLUMNS;
}

static bool place_columns(const rmm_row *row, rmm_layout *out)
{
    size_t count = row->field_count;
    if ((count == 5 || count == 6) && rmm_action_of(row->fields[count - 4]) != RMM_NO_ACTION)
        *out = (rmm_layout){.places = {[RMM_ACTION] = count - 3,
                                       [RMM_POINTER] = count - 2,
                                       [RMM_SIZE] = count - 1,
                                       [RMM_STREAM] = count,
                                       [RMM_THREAD] = count == 6}};
    else if ((count == 11 || count == 12) && rmm_action_of(row->fields[0]) != RMM_NO_ACTION)
        *out = (rmm_layout){.places = {[RMM_ACTION] = 1,
                                       [RMM_DEVICE] = 2,
                                       [RMM_POINTER] = 3,
                                       [RMM_STREAM] = 4,
                                       [RMM_SIZE] = 5,
                                       [RMM_LOCATION] = 12}};
    return rmm_is_pointer(rmm_row_field(row, out, RMM_POINTER));
}

static bool find_layout(const char *line, bool (*fits)(const rmm_row *row, rmm_layout *out),
                        rmm_layout *out)
{
    size_t length = strnlen(line, RMM_MAX_HEADER_BYTES + 1);
    for (const char *separator = separators; length <= RMM_MAX_HEADER_BYTES && *separator;
         separator++) {
        char copy[RMM_MAX_HEADER_BYTES + 1];
        rmm_row row;
        rmm_layout found = {0};
        rmm_row_split(memcpy(copy, line, length + 1), *separator, &row);
        if (fits(&row, &found)) {
            while (!*row.fields[row.field_count - 1]) /* a spreadsheet's padding */
                row.field_count--;
            found.separator = *separator;
            found.field_count = row.field_count;
            *out = found;
            return true;
        }
    }
    return false;
}

bool rmm_layout_of_header(const char *line, rmm_layout *out)
{
    return find_layout(line, name_columns, out);
}

bool rmm_layout_of_row(const char *line, rmm_layout *out)
{
    return find_layout(line, place_columns, out);
}
