/* The tables of links and of access that a paste has given so far, and the words in them. */
#ifndef TONN_EMU_MACHINE_TOPOLOGY_TABLES_H
#define TONN_EMU_MACHINE_TOPOLOGY_TABLES_H

#include "emu/machine/machine.h"
#include "emu/machine/text_file.h"

typedef enum {
    TONN_EMU_LINKS,
    TONN_EMU_ACCESS,
    TONN_EMU_KINDS_KEPT,
    TONN_EMU_FIGURES = TONN_EMU_KINDS_KEPT, /* weights, hops and the like */
    TONN_EMU_DIAGONAL,
    TONN_EMU_NO_ENTRY
} tonn_emu_entry_kind;

typedef struct {
    tonn_emu_entry_kind kind;
    uint8_t value; /* a tonn_link, or whether there is access */
} tonn_emu_entry;

/* The meaning of a word in the tables of nvidia-smi and rocm-smi. */
tonn_emu_entry tonn_emu_entry_of(tonn_span word);
/* The same for amd-smi. Its N/A means no link or no access, depending on the table's kind. */
tonn_emu_entry tonn_emu_amd_smi_entry_of(tonn_span word, tonn_emu_entry_kind table_kind);

/* A label is a GPU's number, or its PCI address with this bit. */
#define TONN_EMU_BY_ADDRESS (UINT64_C(1) << 63)

typedef struct {
    char text[32];
} tonn_emu_label_text;

tonn_emu_label_text tonn_emu_format_label(uint64_t label);
#define TONN_EMU_LABEL(label) (tonn_emu_format_label(label).text)

typedef struct {
    size_t line_number;
    size_t count;
    uint64_t labels[TONN_EMU_MOST_DEVICES];
} tonn_emu_heading;

/* Starts as {text}. */
typedef struct {
    tonn_emu_text *text;
    tonn_emu_heading first; /* of the first table that was kept */
    uint8_t *values[TONN_EMU_KINDS_KEPT];
    size_t line_numbers[TONN_EMU_KINDS_KEPT];
    size_t skipped_line; /* of the latest table that was skipped */
} tonn_emu_tables;

/* Copies the values, which go row by row. Refuses a table that contradicts an earlier one. */
tonn_status tonn_emu_tables_keep(tonn_emu_tables *tables, const tonn_emu_heading *columns,
                                 tonn_emu_entry_kind kind, const uint8_t *values);
tonn_status tonn_emu_tables_make_routes(const tonn_emu_tables *tables, tonn_emu_machine *out);
void tonn_emu_tables_free(tonn_emu_tables *tables);

#endif
