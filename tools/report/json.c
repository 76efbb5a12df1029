/* Prints a report's findings as JSON. */
#include "report.h"

static json_t *moment_json(const findings *found)
{
    if (!found->moment_line)
        return json_null();
    json_t *moment = OBJECT({
        {"kind", json_string(found->is_at_failure ? "failure" : "peak")},
        {"line", NUMBER(found->moment_line)},
        {"live_bytes", NUMBER(found->live_bytes)},
        {"reserved_bytes", NUMBER(found->reserved_bytes)},
        {"blocks", NUMBER(found->block_count)},
        {"regions", NUMBER(found->region_count)},
        {"largest_gap_bytes", NUMBER(found->largest_gap_bytes)},
    });
    if (!found->setup->trace.arena_count)
        return moment;
    json_t *paused = json_array();
    for (size_t i = 0; i < found->paused_count && i < MAX_HOLDERS; i++)
        add_item(paused, OBJECT({{"arena", text_or_null(found->paused[i].name)},
                                 {"bytes", NUMBER(found->paused[i].bytes)}}));
    return ADD_FIELDS(moment, {{"paused_bytes", NUMBER(found->paused_bytes)}, {"paused", paused}});
}

static json_t *total_json(const holder *held)
{
    return OBJECT({{"bytes", NUMBER(held->bytes)}, {"blocks", NUMBER(held->block_count)}});
}

static json_t *holder_json(const findings *found, const holder *held)
{
    json_t *fields = ADD_FIELDS(total_json(held), {{"label", text_or_null(held->key.label)}});
    if (found->setup->trace.arena_count)
        ADD_FIELDS(fields, {{"arena", text_or_null(held->key.arena)}});
    return fields;
}

static json_t *segment_json(const segment *part)
{
    return OBJECT({
        {"start", NUMBER(part->start)},
        {"bytes", NUMBER(part->bytes)},
        {"live_bytes", NUMBER(part->live_bytes)},
        {"blocks", NUMBER(part->block_count)},
        {"line", NUMBER(part->line)},
        {"holder", number_if(part->band != BAND_OF_OTHERS, part->band)},
    });
}

static json_t *step_json(const findings *found, const step *each)
{
    json_t *bands = json_array();
    for (size_t i = 0; i < BAND_OF_OTHERS && i < found->holder_count; i++)
        add_item(bands, NUMBER(each->band_bytes[i]));
    return OBJECT({
        {"first_line", NUMBER(each->first_line)},
        {"last_line", NUMBER(each->last_line)},
        {"least_live_bytes", NUMBER(each->least_live_bytes)},
        {"most_live_bytes", NUMBER(each->most_live_bytes)},
        {"least_reserved_bytes", NUMBER(each->least_reserved_bytes)},
        {"most_reserved_bytes", NUMBER(each->most_reserved_bytes)},
        {"refusals", NUMBER(each->refusal_count)},
        {"holder_bytes", bands},
    });
}

void print_findings_json(const findings *found)
{
    json_t *holders = json_array(), *segments = json_array(), *steps = json_array();
    for (const holder *held = found->holders; held < found->holders + found->holder_count; held++)
        add_item(holders, holder_json(found, held));
    for (size_t i = 0; i < found->segment_count; i++)
        add_item(segments, segment_json(&found->segments[i]));
    for (size_t i = 0; i < found->step_count; i++)
        add_item(steps, step_json(found, &found->steps[i]));
    json_t *report = outcome_json(found->setup, found->run);
    ADD_FIELDS(report, {
                           {"peak_live_bytes", NUMBER(found->run->stats.peak_live_bytes)},
                           {"peak_reserved_bytes", NUMBER(found->run->stats.peak_reserved_bytes)},
                           {"moment", moment_json(found)},
                           {"holders", holders},
                           {"other_holders", total_json(&found->others)},
                           {"map", segments},
                           {"timeline", steps},
                       });
    put_json(report);
}
