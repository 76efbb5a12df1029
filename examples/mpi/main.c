/* The stencil example's heat flow, over MPI. Each rank takes a device by its rank on its node, the
 * ranks on a device share its budget, and the plate's rows are split by what each rank can hold.
 * The result must equal that of one process, bit for bit.
 *
 *   mpirun -n 4 mpi_stencil [OPTIONS]     such as "budget.shared_limit=80%" */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../stencil/kernel.h"

/* The cells on the plate's border keep their initial temperature. */
enum {
    ROWS = 1024,
    COLUMNS = 1024,
    STEPS = 10,
    MOST_RANKS = ROWS - 2
};
typedef float row[COLUMNS];

/* This uses slabs, because at these small sizes one page for each rank would fill the limit. */
static const char defaults[] = "fallback=emu; emu.devices=16MiB,8MiB; pool.remap=off;"
                               "budget.shared=mpi_stencil; budget.shared_limit=50%";

typedef struct worker {
    tonn_device *device;
    tonn_device_info info;
    tonn_stream *stream;
    tonn_program *program;
} worker;

static _Noreturn void give_up(const char *reason)
{
    fprintf(stderr, "mpi_stencil: %s\n", reason);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static void check(tonn_status status)
{
    if (status != TONN_OK)
        give_up(tonn_last_error());
}

/* Chooses this rank's device, and returns the rank's equal share of that device's limit. */
static double take_device(tonn_context *context, worker *out)
{
    MPI_Comm node;
    int local_rank, local_count, device_count = (int)tonn_device_count(context);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &local_rank);
    MPI_Comm_size(node, &local_count);
    MPI_Comm_free(&node);
    if (device_count == 0)
        give_up("there is no device");
    int index = local_rank % device_count;
    int sharers = (local_count - index + device_count - 1) / device_count;

    *out = (worker){tonn_device_at(context, (size_t)index), .info.struct_size = sizeof out->info};
    check(tonn_device_describe(out->device, &out->info));
    check(tonn_device_stream(out->device, &out->stream));
    check(tonn_program_create(context, diffuse_source, NULL, &out->program));

    tonn_stats stats = {.struct_size = sizeof stats};
    check(tonn_device_stats(out->device, &stats));
    return (double)stats.budget_bytes / sharers;
}

/* Sends one row to a neighbour, and takes another from the neighbour on the other side. */
static void pass_row(tonn_stream *stream, tonn_buffer grid, size_t sent, int to, size_t taken,
                     int from)
{
    row cells;
    check(tonn_read(stream, cells, grid, sent * sizeof cells, sizeof cells));
    MPI_Sendrecv_replace(cells, COLUMNS, MPI_FLOAT, to, 0, from, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    if (from != MPI_PROC_NULL)
        check(tonn_write(stream, grid, taken * sizeof cells, cells, sizeof cells));
}

/* Advances the `count` rows that follow `rows[0]`, between the ranks `above` and `below`. */
static void solve(const worker *w, row *rows, size_t count, int above, int below)
{
    const size_t bytes = (count + 2) * sizeof(row);
    tonn_buffer grids[2];
    for (int i = 0; i < 2; i++) {
        check(tonn_alloc(w->stream, bytes, &grids[i]));
        check(tonn_write(w->stream, grids[i], 0, rows, bytes));
    }
    for (int step = 1; step <= STEPS; step++) {
        tonn_buffer grid = grids[step % 2];
        check(diffuse(w->stream, w->program, grid, grids[!(step % 2)], count + 2, COLUMNS));
        pass_row(w->stream, grid, 1, above, count + 1, below);
        pass_row(w->stream, grid, count, below, 0, above);
    }
    check(tonn_read(w->stream, rows, grids[STEPS % 2], 0, bytes));
    check(tonn_free(w->stream, grids[0]));
    check(tonn_free(w->stream, grids[1]));
}

/* Leaves the result on rank 0. */
static void solve_together(const worker *w, double capacity, int rank, int rank_count, row *plate)
{
    static double capacities[MOST_RANKS];
    static tonn_range parts[MOST_RANKS];
    static int counts[MOST_RANKS], starts[MOST_RANKS];
    MPI_Allgather(&capacity, 1, MPI_DOUBLE, capacities, 1, MPI_DOUBLE, MPI_COMM_WORLD);
    tonn_split_options options = {.struct_size = sizeof options, .weights = capacities};
    check(tonn_range_split(ROWS - 2, (size_t)rank_count, &options, parts));
    for (int i = 0; i < rank_count; i++) {
        if (parts[i].count == 0)
            give_up("a rank would get no row; use fewer");
        counts[i] = (int)parts[i].count * COLUMNS;
        starts[i] = (int)(parts[i].first + 1) * COLUMNS;
    }
    tonn_range own = parts[rank];
    printf("rank %d: %d rows on %s:%u\n", rank, (int)own.count, w->info.backend,
           w->info.native_ordinal);
    fflush(stdout);
    solve(w, plate + own.first, own.count, rank ? rank - 1 : MPI_PROC_NULL,
          rank + 1 < rank_count ? rank + 1 : MPI_PROC_NULL);
    MPI_Gatherv(rank ? (void *)plate[own.first + 1] : MPI_IN_PLACE, counts[rank], MPI_FLOAT, plate,
                counts, starts, MPI_FLOAT, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    static row split[ROWS], whole[ROWS];
    int rank, rank_count, threading;
    /* tonnage has threads of its own, which make no MPI call. */
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    if (rank_count > MOST_RANKS)
        give_up("there are more ranks than rows");
    tonn_context *context;
    tonn_open_options options = {sizeof options, defaults, argc > 1 ? argv[1] : NULL};
    check(tonn_open_with(&options, &context));
    worker w;
    double capacity = take_device(context, &w);

    for (int y = 0; y < ROWS; y++)
        for (int x = 0; x < COLUMNS; x++)
            split[y][x] = whole[y][x] = (float)(1 + (x * x + 7 * y) % 100);
    solve_together(&w, capacity, rank, rank_count, split);
    MPI_Barrier(MPI_COMM_WORLD);

    /* On the default emulated device, this takes the whole limit. The rank that shares the device
     * gives its cache back while it waits in the broadcast. */
    int differences = 0;
    if (rank == 0) {
        solve(&w, whole, ROWS - 2, MPI_PROC_NULL, MPI_PROC_NULL);
        double heat = 0;
        for (int y = 0; y < ROWS; y++)
            for (int x = 0; x < COLUMNS; x++) {
                heat += split[y][x];
                differences += split[y][x] != whole[y][x];
            }
        printf(
            "%d steps on %d rank%s: total heat %.3f; %d cells differ from one process's result\n",
            STEPS, rank_count, rank_count == 1 ? "" : "s", heat, differences);
    }
    MPI_Bcast(&differences, 1, MPI_INT, 0, MPI_COMM_WORLD);
    check(tonn_close(context));
    MPI_Finalize();
    return differences != 0;
}
