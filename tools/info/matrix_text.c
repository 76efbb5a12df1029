/* Prints the peer matrix for people: as a grid, or for many devices as runs of equal rows. */
#include <stdlib.h>

#include "info.h"
#include "util/numbers.h"

#define CORNER "  from \\ to"

enum {
    MAX_IN_GRID = 16,
    CORNER_WIDTH = sizeof CORNER - 1
};

/* Each kind of pair without access has a footnote, numbered from 1. */
static size_t footnote_of(const matrix *peers, uint32_t kind)
{
    size_t footnote = 0;
    for (size_t i = 0; i <= kind; i++)
        footnote += !peers->kinds[i].can_access;
    return footnote;
}

static short_text format_kind(const matrix *peers, uint32_t kind)
{
    const char *link = link_name(peers->kinds[kind].link);
    short_text name = short_format("%s", link ? link : "other");
    return peers->kinds[kind].can_access
               ? name
               : short_format("%s[%zu]", name.text, footnote_of(peers, kind));
}

static short_text format_cell(const matrix *peers, const uint64_t *rates, size_t cell)
{
    if (!rates)
        return format_kind(peers, peers->cells[cell]);
    return rates[cell] ? short_format("%.2f", (double)rates[cell] / 1e9) : (short_text){"-"};
}

/* Prints the rates, or the links if `rates` is NULL. */
static void print_grid(const matrix *peers, const uint64_t *rates)
{
    size_t count = peers->device_count, width = 0;
    for (size_t cell = 0; cell < count * count; cell++)
        width = tonn_max(width, put_text(NULL, format_cell(peers, rates, cell).text));
    fputs(CORNER, stdout);
    for (size_t to = 0; to < count; to++)
        printf("  %*zu", (int)width, to);
    for (size_t from = 0; from < count; from++) {
        printf("\n%*zu", CORNER_WIDTH, from);
        for (size_t to = 0; to < count; to++)
            printf("  %*s", (int)width, format_cell(peers, rates, from * count + to).text);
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

/* A band is a run of equal rows, from `first` to `last`. This gives its kind in column `to`, and
 * avoids the diagonal, where each row has a link to itself. */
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
        printf("  %-10s from %zu", format_kind(peers, kind).text, first);
        if (last > first)
            printf("-%zu", last);
        fputs(" to ", stdout);
        put_indexes(stdout, members, peers->device_count);
        putchar('\n');
    }
}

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

static void print_footnotes(const matrix *peers)
{
    bool has_footnotes = false;
    for (uint32_t kind = 0; kind < peers->kind_count; kind++) {
        const tonn_peer_info *pair = &peers->kinds[kind];
        if (pair->can_access)
            continue;
        put_line("  [%zu] No access: %s.", footnote_of(peers, kind), pair->reason);
        has_footnotes = true;
    }
    if (has_footnotes)
        puts("  With no access either way, a copy is staged through host memory.");
}

void matrix_print(const matrix *peers)
{
    if (peers->device_count > 1) {
        puts("\nPeers");
        if (peers->device_count <= MAX_IN_GRID)
            print_grid(peers, NULL);
        else
            print_bands(peers);
        print_footnotes(peers);
    }
    if (peers->rates && peers->device_count > 0) {
        puts("\nCopies, in GB/s");
        print_grid(peers, peers->rates);
    }
}
