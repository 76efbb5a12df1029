/* Heat flow on a plate, cut into a strip of columns for each device, whatever its vendor. The
 * result must equal that of one device, bit for bit.
 *
 *   stencil [OPTIONS]     such as "backend=cuda,opencl" */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel.h"

/* The cells on the plate's border keep their initial temperature. */
enum {
    ROWS = 96,
    COLUMNS = 128,
    STEPS = 50,
    MOST_DEVICES = 16
};

/* One device's columns, plus one on each side: the border, or a halo of its neighbour's cells. */
typedef struct strip {
    tonn_stream *stream;
    size_t first, width;  /* its columns on the plate, including those two */
    tonn_tensor grids[2]; /* a step reads one and writes the other */
} strip;

static void check(tonn_status status)
{
    if (status != TONN_OK) {
        fprintf(stderr, "stencil: %s\n", tonn_last_error());
        exit(1);
    }
}

static size_t find_devices(tonn_context *context, strip *strips)
{
    size_t count = 0;
    for (; count < tonn_device_count(context) && count < MOST_DEVICES; count++) {
        tonn_device_info info = {.struct_size = sizeof info};
        check(tonn_device_describe(tonn_device_at(context, count), &info));
        check(tonn_device_stream(tonn_device_at(context, count), &strips[count].stream));
        printf("%s:%u (%s)\n", info.backend, info.native_ordinal, info.name);
    }
    return count;
}

static void upload(strip *s, float plate[ROWS][COLUMNS])
{
    static float cells[ROWS * COLUMNS];
    for (size_t y = 0; y < ROWS; y++)
        memcpy(&cells[y * s->width], &plate[y][s->first], s->width * sizeof(float));
    const int64_t shape[] = {ROWS, (int64_t)s->width};
    for (tonn_tensor *grid = s->grids; grid < s->grids + 2; grid++) {
        grid->struct_size = sizeof *grid;
        check(tonn_tensor_alloc(s->stream, TONN_FLOAT32, shape, 2, NULL, grid));
        check(tonn_tensor_write(s->stream, grid, cells, ROWS * s->width * sizeof(float)));
    }
}

static void download(const strip *s, int grid, float plate[ROWS][COLUMNS])
{
    static float cells[ROWS * COLUMNS];
    check(tonn_tensor_read(s->stream, cells, &s->grids[grid], ROWS * s->width * sizeof(float)));
    for (size_t y = 0; y < ROWS; y++)
        memcpy(&plate[y][s->first + 1], &cells[y * s->width + 1], (s->width - 2) * sizeof(float));
}

/* Fetches a column of the plate from its owner. The wait also keeps this strip's next step from
 * overwriting a column that the owner is still fetching from the step before. */
static void fetch_halo(const strip *to, const strip *from, size_t column, int grid)
{
    const size_t cell = sizeof(float);
    check(tonn_stream_wait(to->stream, from->stream));
    check(tonn_copy_2d(to->stream, to->grids[grid].buffer, (column - to->first) * cell,
                       to->width * cell, from->grids[grid].buffer, (column - from->first) * cell,
                       from->width * cell, cell, ROWS));
}

static void solve(tonn_program *program, strip *strips, size_t count, float plate[ROWS][COLUMNS])
{
    for (int y = 0; y < ROWS; y++)
        for (int x = 0; x < COLUMNS; x++)
            plate[y][x] = (float)(1 + (x * x + 7 * y) % 100);

    tonn_range parts[MOST_DEVICES];
    check(tonn_range_split(COLUMNS - 2, count, NULL, parts));
    for (size_t i = 0; i < count; i++) {
        strips[i].first = parts[i].first;
        strips[i].width = parts[i].count + 2;
        upload(&strips[i], plate);
    }
    for (int step = 1; step <= STEPS; step++) {
        for (const strip *s = strips; s < strips + count; s++)
            check(diffuse(s->stream, program, s->grids[step % 2].buffer,
                          s->grids[!(step % 2)].buffer, ROWS, s->width));
        for (size_t i = 1; i < count; i++) {
            fetch_halo(&strips[i], &strips[i - 1], strips[i].first, step % 2);
            fetch_halo(&strips[i - 1], &strips[i], strips[i].first + 1, step % 2);
        }
    }
    for (const strip *s = strips; s < strips + count; s++) {
        download(s, STEPS % 2, plate);
        check(tonn_free(s->stream, s->grids[0].buffer));
        check(tonn_free(s->stream, s->grids[1].buffer));
    }
}

int main(int argc, char **argv)
{
    static float split[ROWS][COLUMNS], whole[ROWS][COLUMNS];
    strip strips[MOST_DEVICES];
    tonn_context *context;
    check(tonn_open(argc > 1 ? argv[1] : "fallback=emu; emu.devices=2x1GiB", &context));
    tonn_program *program;
    check(tonn_program_create(context, diffuse_source, NULL, &program));
    size_t count = find_devices(context, strips);
    if (count) {
        solve(program, strips, count, split);
        solve(program, strips, 1, whole);
    }
    check(tonn_close(context));
    if (!count) {
        fprintf(stderr, "stencil: there is no device\n");
        return 1;
    }

    double heat = 0;
    int differences = 0;
    for (int y = 0; y < ROWS; y++)
        for (int x = 0; x < COLUMNS; x++) {
            heat += split[y][x];
            differences += split[y][x] != whole[y][x];
        }
    printf("%d steps on %zu device%s: total heat %.6f; %d cells differ from one device's result\n",
           STEPS, count, count == 1 ? "" : "s", heat, differences);
    return differences != 0;
}
