/* Prints a plan as JSON, or as a table with a bar for each device. */
#include "plan.h"

#define TIE_ASSUMED "no output matrix was found; if it is not tied, give --tied no"

tonn_layer_info planned_layer(const planner *job, size_t index)
{
    tonn_layer_info layer = {.struct_size = sizeof layer,
                             .stage = TONN_NO_INDEX,
                             .bytes = job->model.layers[index].bytes};
    if (job->plan)
        tonn_plan_describe_layer(job->plan, index, &layer);
    return layer;
}

tonn_stage_info planned_stage(const planner *job, size_t index)
{
    tonn_stage_info stage = {.struct_size = sizeof stage};
    if (job->plan)
        tonn_plan_describe_stage(job->plan, index, &stage);
    return stage;
}

static double fill_of(const tonn_stage_info *stage)
{
    return stage->padded_bytes ? (double)stage->padded_bytes / (double)stage->capacity_bytes : 0;
}

static json_t *index_or_null(size_t index)
{
    return number_if(index != TONN_NO_INDEX, index);
}

static json_t *stage_json(const planner *job, size_t index)
{
    bool fits = job->plan != NULL;
    tonn_stage_info stage = planned_stage(job, index);
    return OBJECT({
        {"index", NUMBER(index)},
        {"selector", text_or_null(device_selector(job->stages[index].device).text)},
        {"name", text_or_null(describe_device(job->stages[index].device).name)},
        {"first_layer", number_if(fits, stage.first_layer)},
        {"layer_count", number_if(fits, stage.layer_count)},
        {"bytes", number_if(fits, stage.bytes)},
        {"padded_bytes", number_if(fits, stage.padded_bytes)},
        {"capacity_bytes", number_if(fits, stage.capacity_bytes)},
        {"fill", fits ? json_real(fill_of(&stage)) : json_null()},
        {"time", fits && stage.time < 1e308 ? json_real(stage.time) : json_null()},
    });
}

/* Counts the layers that stay on the host. */
static size_t count_spilled(const planner *job, uint64_t *bytes)
{
    size_t count = 0;
    for (size_t i = 0; job->plan && i < job->model.layer_count; i++) {
        tonn_layer_info layer = planned_layer(job, i);
        count += layer.stage == TONN_NO_INDEX;
        *bytes += layer.stage == TONN_NO_INDEX ? layer.bytes : 0;
    }
    return count;
}

static bool head_has_copy(const planner *job)
{
    size_t last = job->model.layer_count - 1;
    return planned_layer(job, last).bytes > job->model.layers[last].bytes;
}

void print_plan_notes(const planner *job)
{
    const model *read = &job->model;
    size_t count = read->file_count - read->has_index;
    if (count)
        put_message("read %s of weights in %zu file%s", TONN_SIZE(read->bytes), count,
                    plural(count));
    print_omissions(read, stderr);
    if (read->is_tie_assumed && (!job->plan || head_has_copy(job)))
        put_message("assumed that the head needs a copy of the embedding, %s, since " TIE_ASSUMED,
                    TONN_SIZE(read->tied_bytes));
}

void print_plan_json(const planner *job)
{
    const model *read = &job->model;
    bool fits = job->plan != NULL;
    uint64_t host_bytes = 0;
    size_t host_count = count_spilled(job, &host_bytes);
    json_t *stages = json_array(), *layers = json_array(), *refusal = json_null();
    for (size_t i = 0; i < job->stage_count; i++)
        add_item(stages, stage_json(job, i));
    for (size_t i = 0; i < read->layer_count; i++) {
        tonn_layer_info layer = planned_layer(job, i);
        add_item(layers, OBJECT({
                             {"name", text_or_null(read->layers[i].name)},
                             {"bytes", NUMBER(layer.bytes)},
                             {"device_index", index_or_null(layer.stage)},
                         }));
    }
    if (!fits)
        refusal = OBJECT({
            {"message", text_or_null(job->refusal_message)},
            {"layer", index_or_null(job->refusal.layer)},
            {"device_index", index_or_null(job->refusal.stage)},
        });
    put_json(OBJECT({
        {"model", text_or_null(job->args->path)},
        {"format", json_string(read->format)},
        {"file_count", number_if(read->file_count > 0, read->file_count - read->has_index)},
        {"model_bytes", NUMBER(read->bytes)},
        {"tied_bytes", NUMBER(read->tied_bytes)},
        {"tied_assumed", json_boolean(read->is_tie_assumed)},
        {"passed_over", omissions_json(read)},
        {"strategy", json_string(job->strategy)},
        {"fits", json_boolean(fits)},
        {"shortfall_bytes", NUMBER(job->refusal.shortfall_bytes)},
        {"refusal", refusal},
        {"host_layer_count", number_if(fits, host_count)},
        {"host_bytes", number_if(fits, host_bytes)},
        {"devices", stages},
        {"layers", layers},
    }));
}

/* Only an empty device has an empty bar, and only a full one has a full bar. */
static short_text draw_bar(double fill)
{
    static const char full[] = "########################", empty[] = "........................";
    int width = sizeof full - 1, cells = fill > 0 ? 1 + (int)(fill * (width - 1)) : 0;
    return short_format("[%.*s%.*s] %5.1f%%", cells, full, cells < width ? width - cells : 0, empty,
                        100 * fill);
}

static void add_row(table *rows, const planner *job, size_t index)
{
    tonn_stage_info stage = planned_stage(job, index);
    size_t last = stage.first_layer;
    for (size_t left = stage.layer_count; left > 1;)
        left -= planned_layer(job, ++last).stage == index;
    const model_layer *layers = job->model.layers;
    TABLE_ADD(rows, device_selector(job->stages[index].device).text, draw_bar(fill_of(&stage)).text,
              NUMBER_CELL(stage.bytes), NUMBER_CELL(stage.capacity_bytes),
              NUMBER_CELL(stage.layer_count),
              stage.layer_count ? layers[stage.first_layer].name : NULL,
              stage.layer_count ? layers[last].name : NULL,
              stage.time < 1e308 ? short_format("%.4f", stage.time).text : NULL);
}

void print_plan_table(const planner *job)
{
    static const column columns[] = {{"device", "device", CELL_TEXT},
                                     {"fill", "fill", CELL_TEXT},
                                     {"used", "used", CELL_SIZE},
                                     {"of", "of", CELL_SIZE},
                                     {"layers", "layers", CELL_NUMBER},
                                     {"from", "from", CELL_TEXT},
                                     {"to", "to", CELL_TEXT},
                                     {"time", "time", CELL_NUMBER},
                                     {0}};
    const model *read = &job->model;
    size_t file_count = read->file_count - read->has_index;
    short_text files = short_format(" in %zu file%s", file_count, plural(file_count));
    put_line("%s: %zu layer%s, %s%s; %s plan", job->args->path, read->layer_count,
             plural(read->layer_count), TONN_SIZE(read->bytes), file_count ? files.text : "",
             job->strategy);
    table rows = {.columns = columns};
    for (size_t i = 0; i < job->stage_count; i++)
        add_row(&rows, job, i);
    bool is_timed = job->options.flags & TONN_PLAN_FASTEST;
    table_print(&rows, is_timed ? NULL : "device fill used of layers from to");
    table_free(&rows);
    if (head_has_copy(job))
        printf("The head is tied, and has its own copy of the embedding: %s.\n%s",
               TONN_SIZE(read->tied_bytes),
               read->is_tie_assumed ? "That is assumed, since " TIE_ASSUMED ".\n" : "");
    uint64_t host_bytes = 0;
    size_t host_count = count_spilled(job, &host_bytes);
    if (host_count)
        printf("On the host: %zu layer%s, %s.\n", host_count, plural(host_count),
               TONN_SIZE(host_bytes));
    print_omissions(read, stdout);
}
