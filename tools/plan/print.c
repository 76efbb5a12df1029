/* Prints a plan as JSON, or as a table with a bar for each device. */
#include <stdlib.h>
#include <string.h>

#include "plan.h"

#define TIE_ASSUMED "no output matrix was found; if it is not tied, give --tied no"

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
    bool fits = job->layout.fits;
    const placed_stage *parts = &job->layout.stages[index];
    tonn_stage_info stage = parts->info;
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
        {"weight_bytes", number_if(fits, parts->weight_bytes)},
        {"cache_bytes", number_if(fits, parts->cache_bytes)},
        {"working_bytes", number_if(fits, parts->working_bytes)},
        {"driver_bytes", NUMBER(job->driver_bytes[index])},
    });
}

/* Counts the layers that stay on the host. Their bytes include the experts of the others. */
static size_t count_spilled(const planner *job, uint64_t *bytes)
{
    size_t count = 0;
    for (size_t i = 0; job->layout.fits && i < job->model.layer_count; i++) {
        count += job->layout.layers[i].stage == TONN_NO_INDEX;
        *bytes += job->layout.layers[i].host_bytes;
    }
    return count;
}

static bool head_has_copy(const planner *job)
{
    size_t last = job->model.layer_count - 1;
    return job->layout.layers[last].bytes > job->model.layers[last].bytes;
}

/* llama.cpp itself goes by whether there is an output matrix. */
static bool is_tie_in_doubt(const planner *job)
{
    return job->model.is_tie_assumed &&
           (job->shape.certainty != SHAPE_KNOWN || strcmp(job->model.format, "gguf") != 0);
}

static void print_host(const planner *job, FILE *stream)
{
    uint64_t bytes = 0;
    size_t count = count_spilled(job, &bytes), blocks = job->layout.offload.expert_blocks;
    bool has_embedding = job->is_for_llama_cpp && job->model.layers[0].role == ROLE_EMBEDDING &&
                         job->layout.layers[0].stage == TONN_NO_INDEX;
    if (!count && !blocks)
        return;
    size_t towers = 0;
    for (size_t i = 0; job->is_for_llama_cpp && i < job->model.layer_count; i++)
        towers += job->model.layers[i].is_tower;
    count -= has_embedding + towers;
    short_text layers = short_format("%zu layer%s, ", count, plural(count));
    short_text experts = short_format("the experts of %zu block%s, ", blocks, plural(blocks));
    uint64_t cache_bytes = total_cache_bytes(job);
    for (size_t i = 0; i < job->stage_count; i++)
        cache_bytes -= job->layout.stages[i].cache_bytes;
    short_text cache = short_format(", with %s of cache", TONN_SIZE(cache_bytes));
    say(stream, "on the host: %s%s%s%s%s%s", has_embedding ? "the embedding, " : "",
        towers ? "what is not the language model, " : "", count ? layers.text : "",
        blocks ? experts.text : "", TONN_SIZE(bytes),
        cache_bytes && !job->layout.offload.last_layers ? cache.text : "");
}

void print_plan_notes(const planner *job)
{
    const model *read = &job->model;
    size_t count = read->file_count - read->index_count;
    if (count)
        put_message("read %s of weights in %zu file%s", TONN_SIZE(read->bytes), count,
                    plural(count));
    print_omissions(read, stderr);
    if (job->is_for_llama_cpp)
        print_host(job, stderr);
    if (!job->layout.fits && estimates_working_memory(job)) {
        working_memory working = estimate_working_memory(job, job->context);
        short_text head = short_format(", and %s more for the head", TONN_SIZE(working.head_bytes));
        put_message("counted %s of working memory on each device%s", TONN_SIZE(working.each_bytes),
                    working.head_bytes ? head.text : "");
    }
    print_assumptions(job, stderr);
    if (is_tie_in_doubt(job) && job->request->device_map && job->layout.fits)
        put_message("assumed that the head is tied to the embedding, since " TIE_ASSUMED);
    else if (is_tie_in_doubt(job) && (!job->layout.fits || head_has_copy(job)))
        put_message("assumed that the head needs a copy of the embedding, %s, since " TIE_ASSUMED,
                    TONN_SIZE(read->tied_bytes));
}

void print_plan_json(const planner *job)
{
    const model *read = &job->model;
    bool fits = job->layout.fits;
    char *doubt = describe_doubt(job);
    bool lacks_cache = counts_needs(job) && !estimates_cache(job) && !job->request->cache;
    uint64_t host_bytes = 0;
    size_t host_count = count_spilled(job, &host_bytes);
    json_t *stages = json_array(), *layers = json_array(), *refusal = json_null();
    for (size_t i = 0; i < job->stage_count; i++)
        add_item(stages, stage_json(job, i));
    for (size_t i = 0; i < read->layer_count; i++) {
        placed_layer layer = job->layout.layers[i];
        add_item(layers, OBJECT({
                             {"name", text_or_null(read->layers[i].name)},
                             {"bytes", NUMBER(layer.bytes)},
                             {"device_index", index_or_null(layer.stage)},
                             {"cache_bytes",
                              number_if(!lacks_cache, layer_cache_bytes(job, i, job->context))},
                         }));
    }
    if (!fits)
        refusal = OBJECT({
            {"message", text_or_null(job->layout.message)},
            {"layer", index_or_null(job->layout.refusal.layer)},
            {"device_index", index_or_null(job->layout.refusal.stage)},
        });
    put_json(OBJECT({
        {"model", text_or_null(job->args->path)},
        {"format", json_string(read->format)},
        {"file_count", number_if(read->file_count > 0, read->file_count - read->index_count)},
        {"model_bytes", NUMBER(read->bytes)},
        {"tied_bytes", NUMBER(read->tied_bytes)},
        {"tied_assumed", json_boolean(read->is_tie_assumed)},
        {"passed_over", omissions_json(read)},
        {"strategy", json_string(job->strategy)},
        {"fits", json_boolean(fits)},
        {"shortfall_bytes", NUMBER(job->layout.refusal.shortfall_bytes)},
        {"refusal", refusal},
        {"host_layer_count", number_if(fits, host_count)},
        {"host_bytes", number_if(fits, host_bytes)},
        {"host_expert_blocks", number_if(fits, job->layout.offload.expert_blocks)},
        {"dtype", text_or_null(job->dtype)},
        {"context", number_if(job->context > 0, job->context)},
        {"sequences", number_if(job->context > 0, job->sequences)},
        {"largest_context", number_if(estimates_cache(job), job->largest_context)},
        {"cache_bytes", number_if(!lacks_cache, total_cache_bytes(job))},
        {"warning", text_or_null(doubt)},
        {"devices", stages},
        {"layers", layers},
    }));
    free(doubt);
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
    tonn_stage_info stage = job->layout.stages[index].info;
    size_t last = stage.first_layer;
    for (size_t left = stage.layer_count; left > 1;)
        left -= job->layout.layers[++last].stage == index;
    const model_layer *layers = job->model.layers;
    TABLE_ADD(rows, device_selector(job->stages[index].device).text, draw_bar(fill_of(&stage)).text,
              NUMBER_CELL(stage.bytes), NUMBER_CELL(stage.capacity_bytes),
              NUMBER_CELL(stage.layer_count),
              stage.layer_count ? layers[stage.first_layer].name : NULL,
              stage.layer_count ? layers[last].name : NULL,
              stage.time < 1e308 ? short_format("%.4f", stage.time).text : NULL);
}

/* What each device's memory goes to. */
static void print_parts(const planner *job)
{
    static const column columns[] = {{"device", "device", CELL_TEXT},
                                     {"weights", "weights", CELL_SIZE},
                                     {"cache", "cache", CELL_SIZE},
                                     {"working", "working", CELL_SIZE},
                                     {"rounding", "rounding", CELL_SIZE},
                                     {"driver", "driver", CELL_SIZE},
                                     {0}};
    bool is_sized = job->shape.certainty != SHAPE_UNKNOWN;
    table rows = {.columns = columns};
    for (size_t i = 0; i < job->stage_count; i++) {
        const placed_stage *stage = &job->layout.stages[i];
        TABLE_ADD(&rows, device_selector(job->stages[i].device).text,
                  NUMBER_CELL(stage->weight_bytes),
                  is_sized || job->request->cache ? NUMBER_CELL(stage->cache_bytes) : NULL,
                  is_sized || job->request->scratch ? NUMBER_CELL(stage->working_bytes) : NULL,
                  NUMBER_CELL(stage->info.padded_bytes - stage->info.bytes),
                  job->driver_bytes[i] ? NUMBER_CELL(job->driver_bytes[i]) : NULL);
    }
    putchar('\n');
    table_print(&rows, NULL);
    putchar('\n');
    table_free(&rows);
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
    size_t file_count = read->file_count - read->index_count;
    short_text files = short_format(" in %zu file%s", file_count, plural(file_count));
    put_line("%s: %zu layer%s, %s%s%s%s; %s plan", job->args->path, read->layer_count,
             plural(read->layer_count), TONN_SIZE(read->bytes), job->dtype ? " as " : "",
             job->dtype ? job->dtype : "", file_count ? files.text : "", job->strategy);
    table rows = {.columns = columns};
    for (size_t i = 0; i < job->stage_count; i++)
        add_row(&rows, job, i);
    bool is_timed = job->options.flags & TONN_PLAN_FASTEST;
    table_print(&rows, is_timed ? NULL : "device fill used of layers from to");
    table_free(&rows);
    if (counts_needs(job))
        print_parts(job);
    if (head_has_copy(job))
        printf("The head is tied, and has its own copy of the embedding: %s.\n%s",
               TONN_SIZE(read->tied_bytes),
               is_tie_in_doubt(job) ? "That is assumed, since " TIE_ASSUMED ".\n" : "");
    print_host(job, stdout);
    print_assumptions(job, stdout);
    print_omissions(read, stdout);
}
