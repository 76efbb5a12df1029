/* The address map: one long strip of bytes, wrapped into rows. */
#include "page.h"

enum {
    MAX_ROWS = 8,
    WIDTH = 1000,
    ROW_PITCH = 10,
    ROW_HEIGHT = 8,
    /* So that a small block which pins a large gap still shows. */
    MIN_WIDTH = 1,
    MIN_OUTLINED_WIDTH = 4,
    MAX_MARKED_REGIONS = 400,
    MAX_TOOLTIP_LABEL_LENGTH = 40
};

typedef struct strip {
    FILE *page;
    uint64_t row_bytes;
} strip;

static double width_of(const strip *map, uint64_t bytes)
{
    return WIDTH * (double)bytes / (double)map->row_bytes;
}

static int top_of(const strip *map, uint64_t address)
{
    return (int)(address / map->row_bytes) * ROW_PITCH;
}

/* The `d` of a path that covers those bytes. */
static void put_outline(const strip *map, uint64_t start, uint64_t bytes)
{
    fputs(" d='", map->page);
    while (bytes > 0) {
        uint64_t into_row = start % map->row_bytes;
        uint64_t part = bytes < map->row_bytes - into_row ? bytes : map->row_bytes - into_row;
        double width = width_of(map, part) < MIN_WIDTH ? MIN_WIDTH : width_of(map, part);
        fprintf(map->page, "M%.1f %dh%.1fv%dh-%.1fZ", width_of(map, into_row), top_of(map, start),
                width, ROW_HEIGHT, width);
        start += part;
        bytes -= part;
    }
    fputc('\'', map->page);
}

static void draw_segment(const strip *map, const segment *part)
{
    FILE *page = map->page;
    bool is_outlined = part->block_count == 1 && width_of(map, part->bytes) >= MIN_OUTLINED_WIDTH;
    fprintf(page, "<path class='piece b%u%s'", (unsigned)part->band, is_outlined ? " wide" : "");
    double filled = (double)part->live_bytes / (double)part->bytes;
    if (filled < 0.9)
        fprintf(page, " opacity=%.2f", 0.3 + 0.7 * filled);
    put_outline(map, part->start, part->bytes);
    fprintf(page, "><title>%s", TONN_SIZE(part->live_bytes));
    if (part->block_count > 1)
        fprintf(page, " in %s, the first", format_count(part->block_count, "block").text);
    fprintf(page, " from line %s", format_count(part->line, "").text);
    const char *label = part->label;
    if (label) {
        fputs(": ", page);
        put_html_up_to(page, label, MAX_TOOLTIP_LABEL_LENGTH);
    }
    fputs("</title></path>\n", page);
}

static void draw_region_starts(const strip *map, const findings *found)
{
    fputs("<path class=region d='M0 0", map->page);
    for (size_t i = 0; i < found->segment_count; i++) {
        uint64_t start = found->segments[i].region_start;
        if (found->segments[i].starts_region)
            fprintf(map->page, "M%.1f %dv%d", width_of(map, start % map->row_bytes),
                    top_of(map, start), ROW_HEIGHT);
    }
    fputs("'/>\n", map->page);
}

/* A round number, so that the rows start at addresses that are easy to read. */
static uint64_t row_bytes_for(uint64_t bytes)
{
    uint64_t least = (bytes - 1) / MAX_ROWS + 1, unit = 1;
    while (unit * 8 <= least)
        unit *= 2;
    return (least + unit - 1) / unit * unit;
}

static void explain_map(FILE *page, const findings *found, bool marks_regions, bool shows_request)
{
    fputs("<p class=note>", page);
    if (found->region_count > 1)
        fprintf(page, "%s lie end to end%s, each up to its last live byte. ",
                format_count(found->region_count, "driver allocation").text,
                marks_regions ? " between the lines" : "");
    fputs(found->run->remaps ? "A gap costs addresses, but its whole pages can move elsewhere."
                             : "A gap stays reserved until its whole slab is free.",
          page);
    if (!found->run->remaps && found->reserved_bytes > found->map_bytes)
        fprintf(page, " Not drawn: %s in empty slabs and in the free ends of others.",
                TONN_SIZE(found->reserved_bytes - found->map_bytes));
    if (shows_request)
        fputs(" The dashed box is the refused request, to scale.", page);
    fputs("</p>\n", page);
}

void draw_map(FILE *page, const findings *found)
{
    fprintf(page,
            "<p>At line %s, %s is live in %s, and %s is reserved. The largest gap in the map is "
            "%s.</p>\n",
            format_count(found->moment_line, "").text, TONN_SIZE(found->live_bytes),
            format_count(found->block_count, "block").text, TONN_SIZE(found->reserved_bytes),
            TONN_SIZE(found->largest_gap_bytes));
    bool shows_request = found->is_at_failure && found->run->failed.kind <= TRACE_REFUSED &&
                         found->run->failed.bytes / 3 <= found->map_bytes;
    uint64_t bytes = found->map_bytes + (shows_request ? found->run->failed.bytes : 0);
    strip map = {page, row_bytes_for(bytes)};
    int height = top_of(&map, bytes - 1) + ROW_HEIGHT;
    fprintf(page,
            "<div class=plot id=map><svg role=img aria-label='Live blocks by address' "
            "viewBox='0 0 %d %d' preserveAspectRatio=none>\n<path class=cache",
            WIDTH, height);
    put_outline(&map, 0, found->map_bytes);
    fputs("/>\n", page);
    for (size_t i = 0; i < found->segment_count; i++)
        draw_segment(&map, &found->segments[i]);
    bool marks_regions = found->region_count <= MAX_MARKED_REGIONS;
    if (marks_regions)
        draw_region_starts(&map, found);
    if (shows_request) {
        fputs("<path class=request", page);
        put_outline(&map, found->map_bytes, found->run->failed.bytes);
        fprintf(page, "><title>%s refused</title></path>\n", TONN_SIZE(found->run->failed.bytes));
    }
    fputs("</svg>\n", page);
    for (uint64_t start = 0; start < bytes; start += map.row_bytes)
        fprintf(page, "<span class=y style='top:%.1f%%'>%s</span>",
                100 * (top_of(&map, start) + ROW_HEIGHT / 2.0) / height,
                start ? TONN_SIZE(start) : "0");
    fputs("</div>\n", page);
    explain_map(page, found, marks_regions, shows_request);
}
