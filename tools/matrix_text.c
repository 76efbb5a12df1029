/* Prints the peer matrix for people: a grid, or for many devices a list of what is alike. */
#include <stdlib.h>

#include "matrix.h"
#include "names.h"
#include "output.h"

#define CORNER "  from \\ to"

enum {
    MOST_IN_GRID = 16,
    CORNER_WIDTH = sizeof CORNER - 1
};

typedef struct cell_text {
    char text[32];
} cell_text;

/* Each kind without access has a note, numbered from 1. */
static size_t note_of(const matrix *peers, uint32_t kind)
{
    size_t note = 0;
    for (size_t i = 0; i <= kind; i++)
        note += !peers->kinds[i].can_access;
    return note;
}

static cell_text spell_kind(const matrix *peers, uint32_t kind)
{
    const char *link = link_name(peers->kinds[kind].link);
    cell_text out;
    int used = snprintf(out.text, sizeof out.text, "%s", link ? link : "other");
    if (!peers->kinds[kind].can_access)
        snprintf(out.text + used, sizeof out.text - (size_t)used, "[%zu]", note_of(peers, kind));
    return out;
}

static cell_text spell_cell(const matrix *peers, const uint64_t *rates, size_t cell)
{
    cell_text out = {"-"};
    if (!rates)
        return spell_kind(peers, peers->cells[cell]);
    if (rates[cell])
        snprintf(out.text, sizeof out.text, "%.2f", (double)rates[cell] / 1e9);
    return out;
}

/* Of the rates if there are any, else of the links. */
static void print_grid(const matrix *peers, const uint64_t *rates)
{
    size_t count = peers->device_count, width = 0;
    for (size_t cell = 0; cell < count * count; cell++) {
        size_t own = put_text(NULL, spell_cell(peers, rates, cell).text);
        width = own > width ? own : width;
    }
    fputs(CORNER, stdout);
    for (size_t to = 0; to < count; to++)
        printf("  %*zu", (int)width, to);
    for (size_t from = 0; from < count; from++) {
        printf("\n%*zu", CORNER_WIDTH, from);
        for (size_t to = 0; to < count; to++)
            printf("  %*s", (int)width, spell_cell(peers, rates, from * count + to).text);
    }
    putchar('\n');
}

void put_indexes(FILE *stream, const bool *members, size_t count)
{
    const char *separator = "";
    for (size_t i = 0; i < count; i++) {
        if (!members[i])
            continue;
        size_t first = i;
        while (i + 1 < count && members[i + 1])
            i++;
        fprintf(stream, "%s%zu", separator, first);
        if (i > first)
            fprintf(stream, "-%zu", i);
        separator = ", ";
    }
}

/* What the rows from `first` to `last` have in a column. The diagonal says nothing of others. */
static uint32_t kind_in_band(const matrix *peers, size_t first, size_t last, size_t to)
{
    return matrix_kind(peers, to == first ? last : first, to);
}

static bool extends_band(const matrix *peers, size_t first, size_t row)
{
    for (size_t to = 0; to < peers->device_count; to++)
        if (to != row && matrix_kind(peers, row, to) != kind_in_band(peers, first, first + 1, to))
            return false;
    return true;
}

static void print_band(const matrix *peers, size_t first, size_t last, bool *members)
{
    for (uint32_t kind = 0; kind < peers->kind_count; kind++) {
        bool is_there = false;
        for (size_t to = 0; to < peers->device_count; to++)
            is_there |= members[to] = kind_in_band(peers, first, last, to) == kind;
        if (!is_there || peers->kinds[kind].link == TONN_LINK_SELF)
            continue;
        printf("  %-10s from %zu", spell_kind(peers, kind).text, first);
        if (last > first)
            printf("-%zu", last);
        fputs(" to ", stdout);
        put_indexes(stdout, members, peers->device_count);
        putchar('\n');
    }
}

/* A band is a run of rows that are alike. */
static void print_bands(const matrix *peers)
{
    bool *members = or_exit(calloc(peers->device_count, sizeof *members));
    for (size_t first = 0, last = 0; first < peers->device_count; first = ++last) {
        while (last + 1 < peers->device_count && extends_band(peers, first, last + 1))
            last++;
        print_band(peers, first, last, members);
    }
    free(members);
}

static void print_notes(const matrix *peers)
{
    bool has_notes = false;
    for (uint32_t kind = 0; kind < peers->kind_count; kind++) {
        const tonn_peer_info *pair = &peers->kinds[kind];
        if (pair->can_access)
            continue;
        printf("  [%zu] No access: ", note_of(peers, kind));
        put_text(stdout, pair->reason);
        puts(".");
        has_notes = true;
    }
    if (has_notes)
        puts("  With no access either way, a copy is staged through host memory.");
}

void matrix_print(const matrix *peers, const uint64_t *rates)
{
    if (peers->device_count > 1) {
        puts("\nPeers");
        if (peers->device_count <= MOST_IN_GRID)
            print_grid(peers, NULL);
        else
            print_bands(peers);
        print_notes(peers);
    }
    if (rates && peers->device_count > 0) {
        puts("\nCopies, in GB/s");
        print_grid(peers, rates);
    }
}
