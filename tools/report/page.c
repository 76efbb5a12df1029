/* The page's frame, its headline figures and its table of holders. */
#include "page.h"

#include <stdlib.h>

enum {
    MAX_KEY_LENGTH = 32
};

static void draw_head(FILE *page, const findings *found)
{
    fputs("<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
          "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
          "<meta http-equiv=Content-Security-Policy "
          "content=\"default-src 'none';style-src 'unsafe-inline';img-src data:\">\n"
          "<link rel=icon href='data:,'>\n<title>",
          page);
    put_html(page, found->setup->trace.name);
    fputs(" &middot; tonnage report</title>\n", page);
    draw_style(page);
}

static void draw_heading(FILE *page, const findings *found)
{
    const trace *played = &found->setup->trace;
    const run_result *run = found->run;
    fputs("<h1>", page);
    put_html(page, played->name);
    fputs("</h1>\n<p class=note><bdi>", page);
    put_html(page, run->device_name);
    fputs("</bdi>, replayed on ", page);
    put_html(page, run->selector.text);
    fprintf(page, " with %s.", run->remaps ? "page remapping" : "slabs");
    if (played->device_count > 1)
        fprintf(page, " The trace uses %zu devices; <code>--device</code> picks another.",
                played->device_count);
    if (outcome_avoids_refusal(found->setup, run))
        fputs(" What the recorded program was refused fits here.", page);
    if (played->rmm_refusals.count) {
        char *summary = outcome_of_rmm_refusals(found->setup, run);
        fprintf(page, " %s.", summary);
        free(summary);
    }
    if (run->yield_count)
        fprintf(page, " To make room, the replay added %s of an offered arena.",
                format_count(run->yield_count, "pause").text);
    if (played->is_cut_short)
        fputs(" The recording is cut short: its program crashed, or was still running.", page);
    fputs("</p>\n", page);
}

static void draw_refusal(FILE *page, const findings *found)
{
    const failed_event *event = &found->run->failed;
    fputs("<div id=refusal><p><b>Refused", page);
    if (event->line) {
        fprintf(page, " at line %s</b>", format_count(event->line, "").text);
        if (*event->label) {
            fputs(": <bdi>", page);
            put_html(page, event->label);
            fputs("</bdi>", page);
        }
        fprintf(page, " <span class=note>(%s%s)</span>",
                is_recorded_refusal(event->kind) ? "as in the recording" : "the replay ends there",
                found->is_at_failure ? "" : ", on another device");
    } else {
        fputs(" before the first event</b>", page);
    }
    fputs("</p><p id=message>", page);
    put_html(page, found->run->error);
    fputs("</p></div>\n", page);
}

static void draw_figures(FILE *page, const findings *found)
{
    const tonn_stats *stats = &found->run->stats;
    fprintf(page,
            "<dl><div><dt>peak live<dd>%s</div><div><dt>peak reserved<dd>%s</div>"
            "<div><dt>%s<dd>%s</div><div><dt>events<dd>%s</div></dl>\n",
            TONN_SIZE(stats->peak_live_bytes), TONN_SIZE(stats->peak_reserved_bytes),
            limit_name(found), TONN_SIZE(stats->budget_bytes),
            format_count(found->event_count, "").text);
}

static void put_name(FILE *page, const char *name, size_t max_characters)
{
    fputs("<bdi>", page);
    put_html_up_to(page, name, max_characters);
    fputs("</bdi>", page);
}

static void put_holder(FILE *page, const holder *held, size_t max_characters)
{
    const holder_key *key = &held->key;
    if (key->label)
        put_name(page, key->label, max_characters);
    else if (key->block_bytes)
        fprintf(page, "unlabelled, %s each", TONN_SIZE(key->block_bytes));
    else
        fputs(key->arena ? "unlabelled" : "unlabelled, growing", page);
    if (key->arena) {
        fputs(", in arena ", page);
        put_name(page, key->arena, max_characters);
    }
}

static void draw_paused_arenas(FILE *page, const findings *found, const char *moment)
{
    fprintf(page,
            "<p id=paused>At the %s, %s lay in paused arenas, and was neither live nor reserved:",
            moment, TONN_SIZE(found->paused_bytes));
    for (size_t i = 0; i < found->paused_count && i < MAX_HOLDERS; i++) {
        fprintf(page, "%s %s in arena ", i ? "," : "", TONN_SIZE(found->paused[i].bytes));
        put_name(page, found->paused[i].name, SIZE_MAX);
    }
    fputs(found->paused_count > MAX_HOLDERS ? ", and the rest in others.</p>\n" : ".</p>\n", page);
}

static void draw_legend(FILE *page, const findings *found)
{
    fputs("<ul class=legend>", page);
    for (size_t i = 0; i < found->holder_count && i < BAND_OF_OTHERS; i++) {
        fprintf(page, "<li><i class=b%zu></i>", i);
        put_holder(page, &found->holders[i], MAX_KEY_LENGTH);
    }
    bool has_others = false;
    for (size_t i = 0; i < found->step_count; i++)
        has_others |= found->steps[i].band_bytes[BAND_OF_OTHERS] > 0;
    if (has_others || found->holder_count > BAND_OF_OTHERS)
        fprintf(page, "<li><i class=b%d></i>others", BAND_OF_OTHERS);
    fputs("</ul>\n", page);
}

static void draw_share(FILE *page, const findings *found, const holder *held)
{
    uint64_t most_bytes = found->others.bytes > found->holders[0].bytes ? found->others.bytes
                                                                        : found->holders[0].bytes;
    fprintf(page, "<td>%s<td>%s<td>%.1f%%<td class=bar><div style='width:%.1f%%'></div>\n",
            format_count(held->block_count, "").text, TONN_SIZE(held->bytes),
            100 * (double)held->bytes / (double)found->live_bytes,
            100 * (double)held->bytes / (double)most_bytes);
}

static void draw_holders(FILE *page, const findings *found)
{
    fputs(
        "<table id=holders><thead><tr><th>label<th>blocks<th>live<th>share<th class=bar><tbody>\n",
        page);
    for (size_t i = 0; i < found->holder_count; i++) {
        fprintf(page, "<tr class=b%zu><td><i></i>", i < BAND_OF_OTHERS ? i : BAND_OF_OTHERS);
        put_holder(page, &found->holders[i], SIZE_MAX);
        draw_share(page, found, &found->holders[i]);
    }
    if (found->others.block_count) {
        fprintf(page, "<tr class=b%d><td><i></i>all smaller holders", BAND_OF_OTHERS);
        draw_share(page, found, &found->others);
    }
    fputs("</table>\n", page);
}

void draw_page(FILE *page, const findings *found)
{
    draw_head(page, found);
    draw_heading(page, found);
    if (found->run->code != EXIT_OK)
        draw_refusal(page, found);
    draw_figures(page, found);
    const char *moment = found->is_at_failure ? "refusal" : "peak";
    if (found->moment_line) {
        fputs("<h2>Memory over time</h2>\n", page);
        draw_legend(page, found);
        draw_timeline(page, found);
    }
    if (found->block_count) {
        fprintf(page, "<h2>Address map at the %s</h2>\n", moment);
        draw_map(page, found);
        fprintf(page, "<h2>Largest holders at the %s</h2>\n", moment);
        draw_holders(page, found);
    } else {
        fprintf(page, "<p>Nothing was %s.</p>\n",
                found->is_at_failure ? "live at the refusal" : "allocated");
    }
    if (found->paused_count)
        draw_paused_arenas(page, found, moment);
    fprintf(page,
            "<footer class=note>By tonnage %s. Reserved memory and addresses are the replay's."
            "</footer>\n</html>\n",
            tonn_version());
}
