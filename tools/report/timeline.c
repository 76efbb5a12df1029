/* The chart of memory over time. A step is one unit wide. */
#include "page.h"

enum {
    HEIGHT = 1000,
    MAX_GRID_LINES = 6,
    /* A limit more than this many times the peak would flatten the chart, so it is not drawn. */
    MAX_LIMIT_RATIO = 3
};

typedef struct chart {
    FILE *page;
    const findings *found;
    uint64_t top_bytes;
} chart;

static int y_of(const chart *drawn, uint64_t bytes)
{
    return (int)(HEIGHT + 0.5 - HEIGHT * (double)bytes / (double)drawn->top_bytes);
}

/* Continues a path from the left edge along a level for each step. */
static void put_levels(const chart *drawn, const uint64_t *levels)
{
    size_t count = drawn->found->step_count;
    for (size_t i = 0; i < count; i++) {
        int y = y_of(drawn, levels[i]);
        if (i + 1 == count || y_of(drawn, levels[i + 1]) != y)
            fprintf(drawn->page, "V%dH%zu", y, i + 1);
    }
}

static void draw_area(const chart *drawn, const char *classes, const uint64_t *levels)
{
    fprintf(drawn->page, "<path class='%s' d='M0 %d", classes, HEIGHT);
    put_levels(drawn, levels);
    fprintf(drawn->page, "V%dZ'/>\n", HEIGHT);
}

static void draw_cache(const chart *drawn)
{
    uint64_t levels[MAX_STEPS] = {0};
    for (size_t i = 0; i < drawn->found->step_count; i++)
        levels[i] = drawn->found->steps[i].most_reserved_bytes;
    draw_area(drawn, "cache", levels);
}

/* How far a band rises and falls in all; 0 if it never holds anything. */
static double variation_of(const findings *found, unsigned band)
{
    double sum = 0;
    uint64_t before = 0;
    for (size_t i = 0; i < found->step_count; i++) {
        uint64_t bytes = found->steps[i].band_bytes[band];
        sum += (double)(bytes > before ? bytes - before : before - bytes);
        before = bytes;
    }
    return sum;
}

/* The steadiest bands go at the bottom, since a band moves all those above it. They are drawn from
 * the top down, each over the one before, so that no seam shows. */
static void draw_bands(const chart *drawn)
{
    const findings *found = drawn->found;
    double variation[BAND_COUNT];
    for (unsigned band = 0; band < BAND_COUNT; band++)
        variation[band] = variation_of(found, band);
    uint64_t levels[MAX_STEPS] = {0};
    for (size_t i = 0; i < found->step_count; i++)
        levels[i] = found->steps[i].most_live_bytes;
    for (;;) {
        unsigned top = 0;
        for (unsigned band = 1; band < BAND_COUNT; band++)
            top = variation[band] >= variation[top] ? band : top;
        if (variation[top] <= 0)
            return;
        variation[top] = 0;
        char classes[24];
        snprintf(classes, sizeof classes, "band b%u", top);
        draw_area(drawn, classes, levels);
        for (size_t i = 0; i < found->step_count; i++)
            levels[i] -= found->steps[i].band_bytes[top];
    }
}

/* Shades each step between its least and its most live bytes. */
static void draw_ranges(const chart *drawn)
{
    fputs("<path class=swing d='M0 0", drawn->page);
    for (size_t i = 0; i < drawn->found->step_count; i++) {
        const step *each = &drawn->found->steps[i];
        int top = y_of(drawn, each->most_live_bytes), bottom = y_of(drawn, each->least_live_bytes);
        if (top != bottom)
            fprintf(drawn->page, "M%zu %dh1V%dh-1Z", i, top, bottom);
    }
    fputs("'/>\n", drawn->page);
}

static void draw_reserved(const chart *drawn)
{
    const findings *found = drawn->found;
    fprintf(drawn->page, "<path class=reserved d='M0 %d", HEIGHT);
    for (size_t i = 0; i < found->step_count; i++)
        fprintf(drawn->page, "V%dV%dh1", y_of(drawn, found->steps[i].least_reserved_bytes),
                y_of(drawn, found->steps[i].most_reserved_bytes));
    fputs("'/>\n", drawn->page);
}

/* Marks the moment and the refusals. Returns whether there was a refusal. */
static bool draw_marks(const chart *drawn)
{
    const findings *found = drawn->found;
    bool has_refusal = false;
    for (size_t i = 0; i < found->step_count; i++) {
        const step *each = &found->steps[i];
        if (each->first_line <= found->moment_line && found->moment_line <= each->last_line)
            fprintf(drawn->page, "<path class=moment d='M%zu.5 0V%d'/>\n", i, HEIGHT);
        if (each->refusal_count)
            fprintf(drawn->page, "<path class=refused d='M%zu.5 -30v70'/>\n", i);
        has_refusal |= each->refusal_count > 0;
    }
    return has_refusal;
}

static void put_range(FILE *page, const char *what, uint64_t least_bytes, uint64_t most_bytes)
{
    fprintf(page, "\n%s %s", what, TONN_SIZE(least_bytes));
    if (most_bytes != least_bytes)
        fprintf(page, " to %s", TONN_SIZE(most_bytes));
}

static void draw_tooltips(const chart *drawn)
{
    FILE *page = drawn->page;
    fputs("<g class=steps>", page);
    for (size_t i = 0; i < drawn->found->step_count; i++) {
        const step *each = &drawn->found->steps[i];
        fprintf(page, "<path d='M%zu 0h1v%dh-1Z'><title>line %s", i, HEIGHT,
                format_count(each->first_line, "").text);
        if (each->last_line != each->first_line)
            fprintf(page, " to %s", format_count(each->last_line, "").text);
        put_range(page, "live", each->least_live_bytes, each->most_live_bytes);
        put_range(page, "reserved", each->least_reserved_bytes, each->most_reserved_bytes);
        if (each->refusal_count)
            fprintf(page, "\n%s", format_count(each->refusal_count, "refusal").text);
        fputs("</title></path>", page);
    }
    fputs("</g>", page);
}

static uint64_t grid_bytes(const chart *drawn)
{
    uint64_t bytes = 1;
    while (drawn->top_bytes / bytes >= MAX_GRID_LINES)
        bytes *= 2;
    return bytes;
}

static void draw_axes(const chart *drawn)
{
    const findings *found = drawn->found;
    for (uint64_t bytes = 0; bytes <= drawn->top_bytes; bytes += grid_bytes(drawn))
        fprintf(drawn->page, "<span class=y style='top:%.1f%%'>%s</span>",
                100.0 * y_of(drawn, bytes) / HEIGHT, bytes ? TONN_SIZE(bytes) : "0");
    fprintf(drawn->page, "<span class=x style='left:0'>line %s</span>",
            format_count(found->steps[0].first_line, "").text);
    for (size_t quarter = 1; quarter < 4 && found->step_count >= 8; quarter++) {
        size_t place = found->step_count * quarter / 4;
        fprintf(drawn->page, "<span class='x inner' style='left:%.1f%%'>%s</span>",
                100 * (double)place / (double)found->step_count,
                format_count(found->steps[place].first_line, "").text);
    }
    fprintf(drawn->page, "<span class=x style='right:0'>%s</span>",
            format_count(found->steps[found->step_count - 1].last_line, "").text);
}

void draw_timeline(FILE *page, const findings *found)
{
    const tonn_stats *stats = &found->run->stats;
    bool shows_limit = !stats->peak_reserved_bytes ||
                       stats->budget_bytes / MAX_LIMIT_RATIO <= stats->peak_reserved_bytes;
    uint64_t highest_bytes = shows_limit ? stats->budget_bytes : stats->peak_reserved_bytes;
    chart drawn = {page, found, highest_bytes + highest_bytes / 16 + 1};
    fprintf(page,
            "<div class=plot id=timeline><svg role=img aria-label='Live and reserved memory over "
            "time' viewBox='0 0 %zu %d' preserveAspectRatio=none>\n",
            found->step_count, HEIGHT);
    draw_cache(&drawn);
    for (uint64_t bytes = 0; bytes <= drawn.top_bytes; bytes += grid_bytes(&drawn))
        fprintf(page, "<path class=grid d='M0 %dH%zu'/>", y_of(&drawn, bytes), found->step_count);
    draw_bands(&drawn);
    draw_ranges(&drawn);
    draw_reserved(&drawn);
    if (shows_limit)
        fprintf(page, "<path class=limit d='M0 %dH%zu'/>\n", y_of(&drawn, stats->budget_bytes),
                found->step_count);
    bool has_refusal = draw_marks(&drawn);
    draw_tooltips(&drawn);
    fputs("</svg>\n", page);
    draw_axes(&drawn);
    fprintf(page,
            "</div>\n<ul class='legend note'><li>Colours are live memory%s.<li><i class=line></i>"
            "reserved<li><i class='line limit'></i>%s%s%s%s</ul>\n",
            found->event_count > found->step_count ? ", faint where it comes and goes" : "",
            limit_name(found), shows_limit ? "" : ", far above the chart",
            has_refusal ? "<li><i class=refused></i>refused" : "",
            found->is_at_failure ? "" : "<li><i class=moment></i>peak");
}
