/* Keeps docs/configuration.md true to the table. */
#include <stdio.h>
#include <string.h>

#include "config/loading.h"

Test(page, lists_every_key_with_its_default_and_no_other)
{
    FILE *page = fopen(PAGE, "r");
    cr_assert_not_null(page);
    size_t rows = 0;
    bool in_section = false;
    for (char line[1024]; fgets(line, sizeof line, page);) {
        if (line[0] == '#')
            in_section = strcmp(line, "## Keys\n") == 0;
        if (!in_section || strncmp(line, "| `", 3) != 0)
            continue;
        cr_assert_lt(rows, tonn_option_count(), "one row too many: %s", line);
        tonn_option_info info;
        tonn_options_describe(NULL, rows++, &info);
        char start[128];
        if (info.value[0])
            snprintf(start, sizeof start, "| `%s` | `%s` |", info.key, info.value);
        else
            snprintf(start, sizeof start, "| `%s` | unset |", info.key);
        cr_expect(strncmp(line, start, strlen(start)) == 0, "expected %s, not %s", start, line);
    }
    fclose(page);
    cr_expect_eq(rows, tonn_option_count());
}
