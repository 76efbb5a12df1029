/* The kernels in tools/check/kernels, each against plain C. The floats are small whole numbers, so
 * the results are exact in any order of summing. */
#include <string.h>

#include "support/pattern.h"
#include "support/programs.h"

extern const char kernel_triad[], kernel_reduction[], kernel_scan[], kernel_product[],
    kernel_transpose[], kernel_histogram[], kernel_stencil[];

static float *new_floats(size_t count, unsigned seed)
{
    const unsigned char *bytes = new_pattern(count, seed);
    float *values = case_memory(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(bytes[i] - 128);
    return values;
}

static uint32_t *new_words(size_t count, unsigned seed)
{
    const unsigned char *bytes = new_pattern(count, seed);
    uint32_t *values = case_memory(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = bytes[i];
    return values;
}

static tonn_arg uploaded(const fixture *f, const void *words, size_t count)
{
    return BUFFER(new_buffer_of(f->stream, words, count * sizeof(uint32_t)));
}

static size_t whole_tiles(size_t count, size_t tile)
{
    return (count + tile - 1) / tile * tile;
}

/* Compiles for groups of `*side` work-items on each of `axes`, halving that while the device takes
 * no such group. A launch of no work-items tells, since the grid is checked before the arguments.
 */
static tonn_program *fitted_program(const fixture *f, const char *source, const char *kernel,
                                    size_t axes, size_t *side)
{
    for (;; *side /= 2) {
        tonn_program *program =
            new_program(f, source, case_format("-D%s=%zu", axes > 1 ? "TILE" : "GROUP", *side));
        const size_t height = axes > 1 ? *side : 1;
        CHECK_FAILS(
            tonn_run(f->stream, program, kernel, GRID({0, height}, {*side, height}), NULL, 0),
            TONN_INVALID_ARGUMENT);
        if (*side == 1 || !strstr(tonn_last_error(), "has groups of"))
            return program;
    }
}

/* The count is prime, and one more element shows any work-item too many. */
FIXTURE_CASE(kernels, triad_matches_c)
{
    const size_t count = 100003;
    tonn_program *program = new_program(&f, kernel_triad, NULL);
    const float *b = new_floats(count + 1, 1);
    const float *c = new_floats(count + 1, 2);
    float *expected = case_memory((count + 1) * sizeof(float));
    for (size_t i = 0; i < count; i++)
        expected[i] = b[i] + 3 * c[i];
    tonn_buffer a = new_zeroed_buffer(f.stream, (count + 1) * sizeof(float));
    tonn_arg args[] = {BUFFER(a), uploaded(&f, b, count + 1), uploaded(&f, c, count + 1),
                       VALUE(float, 3)};
    CHECK_OK(tonn_run(f.stream, program, "triad", GRID(.global = {count}), args, COUNT(args)));
    check_words(f.stream, a, expected, count + 1);
}

FIXTURE_CASE(kernels, reduction_matches_c)
{
    const uint32_t count = 50001;
    size_t group = 128;
    tonn_program *program = fitted_program(&f, kernel_reduction, "reduction", 1, &group);
    const uint32_t *values = new_words(count, 3);
    uint32_t expected = 0;
    for (size_t i = 0; i < count; i++)
        expected += values[i];
    tonn_buffer total = new_zeroed_buffer(f.stream, sizeof expected);
    tonn_arg args[] = {BUFFER(total), uploaded(&f, values, count), VALUE(uint32_t, count)};
    CHECK_OK(
        tonn_run(f.stream, program, "reduction", GRID({13 * group}, {group}), args, COUNT(args)));
    check_words(f.stream, total, &expected, 1);
}

FIXTURE_CASE(kernels, scan_matches_c)
{
    size_t group = 128;
    tonn_program *program = fitted_program(&f, kernel_scan, "scan", 1, &group);
    const size_t count = group * group;
    uint32_t *expected = new_words(count, 4);
    const tonn_arg values = uploaded(&f, expected, count);
    for (size_t i = 1; i < count; i++)
        expected[i] += expected[i - 1];
    const tonn_arg totals = BUFFER(new_buffer(f.stream, group * sizeof(uint32_t)));
    const tonn_arg none = BUFFER((tonn_buffer){0});
    CHECK_OK(tonn_run(f.stream, program, "scan", GRID({count}, {group}), ARGS(values, totals)));
    CHECK_OK(tonn_run(f.stream, program, "scan", GRID({group}, {group}), ARGS(totals, none)));
    CHECK_OK(
        tonn_run(f.stream, program, "add_totals", GRID({count}, {group}), ARGS(values, totals)));
    check_words(f.stream, values.buffer, expected, count);
}

/* Its local comes from the kernel's reqd_work_group_size. */
FIXTURE_CASE(kernels, tiled_product_matches_c)
{
    const size_t rows = 37, inner = 29, columns = 51;
    size_t tile = 16;
    tonn_program *program = fitted_program(&f, kernel_product, "product", 2, &tile);
    const float *a = new_floats(rows * inner, 5);
    const float *b = new_floats(inner * columns, 6);
    float *expected = case_memory(rows * columns * sizeof(float));
    for (size_t i = 0; i < rows * columns; i++)
        for (size_t k = 0; k < inner; k++)
            expected[i] += a[i / columns * inner + k] * b[k * columns + i % columns];
    tonn_buffer c = new_buffer(f.stream, rows * columns * sizeof(float));
    tonn_arg args[] = {BUFFER(c),
                       uploaded(&f, a, rows * inner),
                       uploaded(&f, b, inner * columns),
                       VALUE(uint32_t, (uint32_t)rows),
                       VALUE(uint32_t, (uint32_t)inner),
                       VALUE(uint32_t, (uint32_t)columns)};
    tonn_grid grid = {.global = {whole_tiles(columns, tile), whole_tiles(rows, tile)}};
    CHECK_OK(tonn_run(f.stream, program, "product", &grid, args, COUNT(args)));
    check_words(f.stream, c, expected, rows * columns);

    grid.local[0] = 1;
    CHECK_FAILS(tonn_run(f.stream, program, "product", &grid, args, COUNT(args)),
                TONN_INVALID_ARGUMENT);
    CHECK_SAYS("its reqd_work_group_size");
}

FIXTURE_CASE(kernels, transpose_matches_c)
{
    const size_t rows = 43, columns = 70, batch = 3, each = rows * columns;
    size_t tile = 16;
    tonn_program *program = fitted_program(&f, kernel_transpose, "transpose", 2, &tile);
    const uint32_t *in = new_words(batch * each, 7);
    uint32_t *expected = case_memory(batch * each * sizeof *in);
    for (size_t i = 0; i < batch * each; i++)
        expected[i / each * each + i % columns * rows + i % each / columns] = in[i];
    tonn_buffer out = new_buffer(f.stream, batch * each * sizeof *in);
    tonn_arg args[] = {BUFFER(out), uploaded(&f, in, batch * each), VALUE(uint32_t, (uint32_t)rows),
                       VALUE(uint32_t, (uint32_t)columns)};
    const tonn_grid grid = {{whole_tiles(columns, tile), whole_tiles(rows, tile), batch},
                            {tile, tile, 1}};
    CHECK_OK(tonn_run(f.stream, program, "transpose", &grid, args, COUNT(args)));
    check_words(f.stream, out, expected, batch * each);
}

FIXTURE_CASE(kernels, histogram_matches_c)
{
    const size_t count = 70001;
    tonn_program *program = new_program(&f, kernel_histogram, NULL);
    const unsigned char *bytes = new_pattern(count, 8);
    uint32_t expected[256] = {0};
    for (size_t i = 0; i < count; i++)
        expected[bytes[i]]++;
    tonn_buffer counts = new_zeroed_buffer(f.stream, sizeof expected);
    tonn_arg args[] = {BUFFER(counts), BUFFER(new_buffer_of(f.stream, bytes, count)),
                       VALUE(uint64_t, count)};
    CHECK_OK(tonn_run(f.stream, program, "histogram", GRID(.global = {1500}), args, COUNT(args)));
    check_words(f.stream, counts, expected, COUNT(expected));
}

static int clamped(int index, int count)
{
    return index < 0 ? 0 : index < count ? index : count - 1;
}

FIXTURE_CASE(kernels, stencil_matches_c)
{
    const int width = 67, height = 45;
    const size_t count = (size_t)width * (size_t)height;
    tonn_program *program = new_program(&f, kernel_stencil, NULL);
    const float *in = new_floats(count, 9);
    float *expected = case_memory(count * sizeof *in);
    for (int cell = 0; cell < width * height; cell++)
        for (int j = -1; j <= 1; j++)
            for (int i = -1; i <= 1; i++)
                expected[cell] += (float)((2 - i * i) * (2 - j * j)) / 16 *
                                  in[clamped(cell / width + j, height) * width +
                                     clamped(cell % width + i, width)];
    tonn_buffer out = new_buffer(f.stream, count * sizeof *in);
    tonn_arg args[] = {BUFFER(out), uploaded(&f, in, count), VALUE(int, width), VALUE(int, height)};
    const tonn_grid grid = {.global = {(size_t)width, (size_t)height}};
    CHECK_OK(tonn_run(f.stream, program, "stencil", &grid, args, COUNT(args)));
    check_words(f.stream, out, expected, count);
}
