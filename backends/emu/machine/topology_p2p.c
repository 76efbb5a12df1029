#include "emu/machine/topology_p2p.h"

#include "emu/host/fail.h"

#include <stdlib.h>
#include <string.h>

typedef struct tonn_emu_held_table {
    tonn_emu_heading columns;
    uint8_t values[];
} held_table;

/* The letters that a word starts with. */
static tonn_span letters_of(tonn_span word)
{
    tonn_span letters = {word.at, 0};
    while (letters.length < word.length && tonn_lower(word.at[letters.length]) >= 'a' &&
           tonn_lower(word.at[letters.length]) <= 'z')
        letters.length++;
    return letters;
}

/* Whether the argument of -p2p asks about access. n, a and p do not, and people spell those out to
 * any length. Any other word is r, w, or prose as in "-p2p now says". */
static bool asks_of_access(tonn_span word)
{
    static const char *const others[] = {"nvlinks", "atomics", "pcie", "properties"};
    tonn_span asked = letters_of(word);
    for (size_t i = 0; asked.length > 0 && i < TONN_COUNT_OF(others); i++)
        if (asked.length <= strlen(others[i]) &&
            tonn_span_equal(asked, (tonn_span){others[i], asked.length}))
            return false;
    return true;
}

tonn_status tonn_emu_p2p_add_command(tonn_emu_p2p *p2p, tonn_emu_paste after)
{
    tonn_status status = p2p->held_count ? tonn_emu_p2p_flush(p2p, TONN_OK) : TONN_OK;
    if (p2p->command_count == TONN_EMU_MOST_COMMANDS)
        memmove(p2p->asks_of_access, p2p->asks_of_access + 1,
                --p2p->command_count * sizeof *p2p->asks_of_access);
    p2p->asks_of_access[p2p->command_count++] = asks_of_access(tonn_emu_paste_next(&after));
    return status;
}

tonn_status tonn_emu_p2p_add_table(tonn_emu_p2p *p2p, const tonn_emu_heading *columns,
                                   const uint8_t *values)
{
    if (p2p->command_count == 0)
        return tonn_emu_tables_keep(p2p->tables, columns, TONN_EMU_ACCESS, values);
    size_t bytes = columns->count * columns->count;
    held_table *kept = malloc(sizeof *kept + bytes);
    if (!kept)
        return tonn_emu_no_host_memory(p2p->tables->text->host, "the topology");
    kept->columns = *columns;
    memcpy(kept->values, values, bytes);
    p2p->held[p2p->held_count++] = kept;
    return p2p->held_count < p2p->command_count ? TONN_OK : tonn_emu_p2p_flush(p2p, TONN_OK);
}

tonn_status tonn_emu_p2p_flush(tonn_emu_p2p *p2p, tonn_status status)
{
    const bool *is_access = p2p->asks_of_access + p2p->command_count - p2p->held_count;
    for (size_t i = 0; i < p2p->held_count; i++) {
        held_table *table = p2p->held[i];
        if (status == TONN_OK)
            status = tonn_emu_tables_keep(p2p->tables, &table->columns,
                                          is_access[i] ? TONN_EMU_ACCESS : TONN_EMU_FIGURES,
                                          table->values);
        free(table);
    }
    p2p->command_count = p2p->held_count = 0;
    return status;
}
