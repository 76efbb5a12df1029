/* Plans a model for the devices, loads its weights, and reads them back to compare with the files.
 *
 *     load_model model.safetensors "backend=emu; emu.devices=384MiB,256MiB,256MiB"
 *
 * It reads safetensors and GGUF with the command's readers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tonnage/tonnage.h>

#include "models/model.h"

enum {
    CHUNK_BYTES = 8 << 20
};

static model weights;
static tonn_plan *plan;
static tonn_buffer *buffers; /* one for each layer, holding its tensors end to end */
static char from_file[CHUNK_BYTES], from_device[CHUNK_BYTES];

static void give_up(const char *reason, const char *detail)
{
    fprintf(stderr, "load_model: %s%s\n", reason, detail);
    _Exit(EXIT_FAILURE);
}

static void require(tonn_status status)
{
    if (status != TONN_OK)
        give_up(tonn_last_error(), "");
}

static void plan_and_allocate(tonn_context *context)
{
    require(tonn_plan_create(&plan));
    for (size_t i = 0; i < tonn_device_count(context); i++) {
        tonn_stage stage = {.struct_size = sizeof stage,
                            .device = tonn_device_at(context, i),
                            .capacity_bytes = TONN_NO_LIMIT};
        require(tonn_plan_add_stage(plan, &stage));
    }
    for (size_t i = 0; i < weights.layer_count; i++) {
        tonn_layer layer = {.struct_size = sizeof layer,
                            .name = weights.layers[i].name,
                            .bytes = weights.layers[i].bytes};
        require(tonn_plan_add_layer(plan, &layer));
    }
    tonn_plan_options options = {.struct_size = sizeof options, .tied_bytes = weights.tied_bytes};
    require(tonn_plan_compute(plan, &options, NULL));

    buffers = calloc(weights.layer_count, sizeof *buffers);
    if (!buffers)
        give_up("the host has no memory left", "");
    tonn_plan_buffers wanted = {.struct_size = sizeof wanted, .layers = buffers};
    require(tonn_plan_apply(plan, &wanted));
}

static tonn_layer_info place_of(size_t layer)
{
    tonn_layer_info place = {.struct_size = sizeof place};
    require(tonn_plan_describe_layer(plan, layer, &place));
    return place;
}

static tonn_stream *stream_of(size_t layer)
{
    tonn_stream *stream;
    require(tonn_device_stream(place_of(layer).device, &stream));
    return stream;
}

/* Writes the tensor at `offset` in a layer's buffer or, with `checks`, verifies that it is
 * there. */
static void visit(const model_tensor *tensor, size_t layer, size_t offset, bool checks)
{
    const char *path = weights.files[tensor->file];
    FILE *file = fopen(path, "rb");
    if (!file || fseeko(file, (off_t)tensor->offset, SEEK_SET) != 0)
        give_up("cannot read ", path);
    tonn_stream *stream = stream_of(layer);
    for (size_t done = 0; done < tensor->bytes; done += CHUNK_BYTES) {
        size_t bytes = tensor->bytes - done < CHUNK_BYTES ? tensor->bytes - done : CHUNK_BYTES;
        if (fread(from_file, 1, bytes, file) != bytes)
            give_up("cannot read ", path);
        require(checks ? tonn_read(stream, from_device, buffers[layer], offset + done, bytes)
                       : tonn_write(stream, buffers[layer], offset + done, from_file, bytes));
        if (checks && memcmp(from_file, from_device, bytes) != 0)
            give_up("a device's copy differs from ", path);
    }
    fclose(file);
}

static void visit_all(bool checks)
{
    /* A tied head on another device has room for the embedding after its own tensors. */
    size_t head = weights.layer_count - 1;
    size_t head_offset = weights.layers[head].bytes;
    bool head_has_copy = place_of(head).bytes > head_offset;
    size_t offset = 0;
    for (size_t i = 0; i < weights.tensor_count; i++) {
        const model_tensor *tensor = &weights.tensors[i];
        if (i > 0 && tensor->layer != tensor[-1].layer)
            offset = 0;
        visit(tensor, tensor->layer, offset, checks);
        if (tensor->is_tied && head_has_copy) {
            if (checks) {
                visit(tensor, head, head_offset, true);
            } else {
                require(tonn_stream_wait(stream_of(head), stream_of(tensor->layer)));
                require(tonn_copy(stream_of(head), buffers[head], head_offset,
                                  buffers[tensor->layer], offset, tensor->bytes));
            }
            head_offset += tensor->bytes;
        }
        offset += tensor->bytes;
    }
}

static void print_plan(size_t stage_count)
{
    for (size_t i = 0; i < stage_count; i++) {
        tonn_stage_info stage = {.struct_size = sizeof stage};
        tonn_device_info device = {.struct_size = sizeof device};
        require(tonn_plan_describe_stage(plan, i, &stage));
        require(tonn_device_describe(stage.device, &device));
        printf("%s:%u holds %zu of %zu layers, in %.1f of %.1f MiB\n", device.backend,
               device.native_ordinal, stage.layer_count, weights.layer_count,
               (double)stage.bytes / 0x1p20, (double)stage.capacity_bytes / 0x1p20);
    }
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3)
        give_up("give a model, and tonnage's options if you like", "");
    if (!model_read(argv[1], TIE_BY_NAMES, &weights))
        give_up(weights.error, "");
    if (!weights.tensor_count)
        give_up("a table has no weights to load: ", argv[1]);
    tonn_context *context;
    require(tonn_open(argv[2], &context));
    plan_and_allocate(context);
    print_plan(tonn_device_count(context));
    visit_all(false);
    visit_all(true);
    printf("%zu tensors, %.1f MiB, were read back intact\n", weights.tensor_count,
           (double)weights.bytes / 0x1p20);

    for (size_t i = 0; i < weights.layer_count; i++)
        require(tonn_free(stream_of(i), buffers[i]));
    require(tonn_plan_destroy(plan));
    require(tonn_close(context));
    free(buffers);
    model_free(&weights);
    return 0;
}
