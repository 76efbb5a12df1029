/* What tonn_run promises of arguments, grids and lifetimes. Compiling is slow, so each case checks
 * several things with one program. */
#include <string.h>

#include "support/hold.h"
#include "support/programs.h"
#include "support/runtime.h"

enum {
    WORDS = 96,
    THREADS = 4,
    ROUNDS = 25
};

#define BYTES (WORDS * sizeof(uint32_t))

static const char add_source[] =
    "__kernel void add(__global uint *const sum, __global const uint *restrict term, uint more)\n"
    "{\n"
    "    sum[get_global_id(0)] += term[get_global_id(0)] + more;\n"
    "}\n";

static tonn_status add(tonn_stream *stream, tonn_program *program, tonn_arg sum, tonn_arg term,
                       size_t count)
{
    return tonn_run(stream, program, "add", GRID(.global = {count}),
                    ARGS(sum, term, VALUE(uint32_t, 1000)));
}

/* The Nth word is `first` + N * `step`. */
static uint32_t *series(uint32_t first, uint32_t step)
{
    uint32_t *words = case_memory(BYTES);
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = first + i * step;
    return words;
}

FIXTURE_CASE(programs, ranges_are_bound_at_their_offsets)
{
    tonn_program *program = new_program(&f, add_source, NULL);
    tonn_buffer term = new_buffer_of(f.stream, series(0, 1), BYTES);
    tonn_buffer sum = new_zeroed_buffer(f.stream, BYTES);
    CHECK_OK(add(f.stream, program, BUFFER(sum), BUFFER(term), WORDS));
    CHECK_OK(add(f.stream, program, tonn_arg_range(sum, 12, 20), tonn_arg_range(term, 28, 0), 5));
    CHECK_OK(add(f.stream, program, tonn_arg_range(sum, 0, 4), tonn_arg_range(sum, 8, 4), 1));
    CHECK_OK(add(f.stream, program, BUFFER(sum), BUFFER(term), 0));
    uint32_t *expected = series(1000, 1);
    for (uint32_t i = 0; i < 5; i++)
        expected[3 + i] += 7 + i + 1000;
    expected[0] += expected[2] + 1000;
    check_words(f.stream, sum, expected, WORDS);
}

/* Macros, typedefs and #if shape these headers, and only the compiler can see through them. */
FIXTURE_CASE(programs, signatures_are_as_the_compiler_sees_them)
{
    static const char source[] =
        "\xEF\xBB\xBF// __kernel void comment(int a) {\r\n"
        "typedef const T input;\r\n"
        "#define KERNEL(name, op) __kernel void name##_words(__global T *out, \\\r\n"
        "    __global input *in, __constant T *table,\\\r\n"
        "    char small, long large) { out[0] = in[1] op table[2] + small + (large >> 32); }\r\n"
        "KERNEL(add, +) KERNEL(multiply, *)\r\n"
        "kernel void optional(\r\n"
        "#ifdef ABSENT\r\n"
        "    global T *absent,\r\n"
        "#endif\r\n"
        "    global void *out) { ((global T *)out)[1] = FLAG; }\r\n"
        "kernel void nothing(void) {}\r\n";
    tonn_program *program = new_program(&f, source, "-DT=int  -D FLAG");
    tonn_buffer in = new_buffer_of(f.stream, series(0, 1), BYTES);
    tonn_buffer out = new_zeroed_buffer(f.stream, BYTES);
    const tonn_grid one = {.global = {1}};
    CHECK_OK(tonn_run(f.stream, program, "multiply_words", &one,
                      ARGS(BUFFER(out), tonn_arg_range(in, 16, 0), tonn_arg_range(in, 20, 12),
                           VALUE(signed char, -4), VALUE(int64_t, (int64_t)300 << 32))));
    CHECK_OK(tonn_run(f.stream, program, "optional", &one, ARGS(BUFFER(out))));
    CHECK_OK(tonn_run(f.stream, program, "nothing", &one, NULL, 0));
    check_words(f.stream, out, (uint32_t[]){5 * 7 - 4 + 300, 1, 0}, 3);
    CHECK_FAILS(tonn_run(f.stream, program, "comment", &one, NULL, 0), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("it has add_words, multiply_words, nothing, optional");
}

FIXTURE_CASE(programs, struct_is_laid_out_as_on_the_host)
{
    static const char source[] = "typedef struct { char tag; long wide; short last; } record;\n"
                                 "kernel void sum(global int *out, char first, record in)\n"
                                 "{ *out = first + in.tag + in.wide + in.last; }\n";
    const struct {
        char tag;
        int64_t wide;
        short last;
    } record = {1, 20, 300};
    tonn_program *program = new_program(&f, source, NULL);
    tonn_arg args[] = {BUFFER(new_buffer(f.stream, 4)), VALUE(char, 4),
                       tonn_arg_value(&record, 16)};
    CHECK_FAILS(tonn_run(f.stream, program, "sum", GRID(.global = {1}), args, 3),
                TONN_INVALID_ARGUMENT);
    CHECK_SAYS("argument 2 of sum has 16 bytes, but its parameter has 24");
    args[2] = tonn_arg_value(&record, sizeof record);
    const tonn_status status = tonn_run(f.stream, program, "sum", GRID(.global = {1}), args, 3);
    if (status == TONN_UNSUPPORTED)
        case_skip("%s", tonn_last_error());
    CHECK_OK(status);
    check_words(f.stream, args[0].buffer, &(uint32_t){325}, 1);
}

FIXTURE_CASE(programs, bad_launches_are_refused_and_run_nothing)
{
    tonn_program *program = new_program(&f, add_source, NULL);
    tonn_buffer sum = new_zeroed_buffer(f.stream, BYTES);
    const tonn_arg buffer = BUFFER(sum);
    const tonn_arg value = VALUE(uint32_t, 1);
    const struct {
        tonn_grid grid;
        tonn_arg args[4];
        size_t count;
        const char *says;
    } launches[] = {
        {{.global = {4}}, {buffer, buffer}, 2, "takes 3 arguments, but was given 2"},
        {{.global = {4}}, {buffer, buffer, value, value}, 4, "but was given 4"},
        {{.global = {4}}, {buffer, VALUE(void *, NULL), value}, 3, "argument 1 of add is a value"},
        {{.global = {4}}, {buffer, buffer, buffer}, 3, "argument 2 of add is a buffer"},
        {{.global = {4}}, {buffer, buffer, VALUE(double, 1)}, 3, "has 8 bytes"},
        {{.global = {4}}, {buffer, buffer, tonn_arg_value(NULL, 4)}, 3, "is NULL"},
        {{.global = {4}}, {buffer, buffer}, 3, "argument 2 of add was never set"},
        {{.global = {4}}, {tonn_arg_range(sum, 2, 16), buffer, value}, 3, "aligned to 4 bytes"},
        {{.global = {4}}, {tonn_arg_range(sum, 4, BYTES), buffer, value}, 3, "pass the end"},
        {{{10}, {4}}, {buffer, buffer, value}, 3, "does not divide"},
        {{{2048}, {2048}}, {buffer, buffer, value}, 3, "the most is 1024"},
        {{{64, 64}, {64, 64}}, {buffer, buffer, value}, 3, "groups of 4096 work-items"},
        {{{1, 65536}, {1, 1}}, {buffer, buffer, value}, 3, "at most 65535 groups"},
        {{.global = {SIZE_MAX}}, {buffer, buffer, value}, 3, "was it negative?"},
    };
    for (size_t i = 0; i < COUNT(launches); i++) {
        case_note("launch %zu", i);
        CHECK_FAILS(tonn_run(f.stream, program, "add", &launches[i].grid, launches[i].args,
                             launches[i].count),
                    TONN_INVALID_ARGUMENT);
        CHECK_SAYS(launches[i].says);
    }
    check_words(f.stream, sum, series(0, 0), WORDS);
    CHECK_OK(tonn_free(f.stream, sum));
    CHECK_FAILS(add(f.stream, program, buffer, buffer, 1), TONN_STALE_HANDLE);
    CHECK_OK(tonn_program_destroy(program));
    CHECK_FAILS(add(f.stream, program, buffer, buffer, 1), TONN_STALE_HANDLE);
    CHECK_SAYS("the program was destroyed");
    CHECK_FAILS(tonn_program_destroy(program), TONN_STALE_HANDLE);
}

FIXTURE_CASE(programs, compile_errors_have_the_users_line_numbers)
{
    static const char source[] = "#if 0\n"
                                 "__kernel void skipped(__global int *a, int b) {}\n"
                                 "#endif\n"
                                 "__kernel void broken(__global int *out,\n"
                                 "                     int value)\n"
                                 "{\n"
                                 "    out[0] = misspelt;\n"
                                 "}\n";
    tonn_program *program = NULL;
    CHECK_OK(tonn_program_create(f.context, source, "-DA -DB=2", &program));
    CHECK_FAILS(try_compile(program, f.device), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_run(f.stream, program, "broken", GRID(.global = {1}), NULL, 0),
                TONN_INVALID_ARGUMENT);
    CHECK_SAYS("misspelt");
    CHECK(strstr(tonn_last_error(), "source:7:") || strstr(tonn_last_error(), "source(7)"));
}

FIXTURE_CASE(programs, queued_kernel_outlives_its_program_and_buffers)
{
    tonn_program *program = new_program(&f, add_source, NULL);
    tonn_stream *other = new_stream(f.device);
    tonn_buffer term = new_buffer_of(other, series(0, 1), BYTES);
    tonn_buffer sum = new_zeroed_buffer(other, BYTES);
    CHECK_OK(tonn_stream_sync(other));
    hold *held = hold_stream(f.stream);
    CHECK_OK(add(f.stream, program, BUFFER(sum), BUFFER(term), WORDS));
    CHECK_OK(tonn_program_destroy(program));
    CHECK_OK(tonn_free(other, term));
    hold_release_soon(held);
    (void)new_zeroed_buffer(other, BYTES);
    check_words(f.stream, sum, series(1000, 1), WORDS);
}

typedef struct adder {
    tonn_stream *stream;
    tonn_program *program;
    tonn_buffer sum, term;
    tonn_status status;
} adder;

static void *add_many(void *argument)
{
    adder *self = argument;
    for (int i = 0; i < ROUNDS && self->status == TONN_OK; i++)
        self->status =
            add(self->stream, self->program, BUFFER(self->sum), BUFFER(self->term), WORDS);
    return NULL;
}

/* They all read one buffer, which is no race since its parameter points to const. */
FIXTURE_CASE(programs, threads_share_a_program_from_its_first_use)
{
    tonn_program *program = NULL;
    CHECK_OK(tonn_program_create(f.context, add_source, NULL, &program));
    tonn_buffer term = new_buffer_of(f.stream, series(0, 1), BYTES);
    CHECK_OK(tonn_stream_sync(f.stream));
    adder adders[THREADS];
    for (uint32_t i = 0; i < THREADS; i++) {
        tonn_stream *stream = new_stream(f.device);
        adders[i] = (adder){stream, program, new_buffer_of(stream, series(i, 0), BYTES), term, 0};
    }
    run_threads(add_many, adders, sizeof *adders, THREADS);
    CHECK_OK(try_compile(program, f.device));
    for (uint32_t i = 0; i < THREADS; i++) {
        CHECK_OK(adders[i].status);
        check_words(adders[i].stream, adders[i].sum, series(i + ROUNDS * 1000, ROUNDS), WORDS);
    }
}

FIXTURE_CASE(programs, kernel_runs_on_a_lent_stream)
{
    tonn_stream *lent = lend_stream(new_stream(f.device), 0);
    tonn_program *program = new_program(&f, add_source, NULL);
    tonn_buffer sum = new_zeroed_buffer(lent, BYTES);
    CHECK_OK(
        add(lent, program, BUFFER(sum), BUFFER(new_buffer_of(lent, series(0, 1), BYTES)), WORDS));
    CHECK_OK(tonn_program_destroy(program));
    check_words(lent, sum, series(1000, 1), WORDS);
    CHECK_OK(tonn_stream_destroy(lent));
}

static void end_loan(void *stream)
{
    CHECK_OK(tonn_stream_destroy(stream));
}

/* It is compiled during the capture too. */
FIXTURE_CASE(programs, captured_kernel_outlives_its_program)
{
    const runtime *gpu = find_runtime(&f);
    void *native = runtime_stream(gpu);
    tonn_stream *lent = NULL;
    CHECK_OK(tonn_stream_lend(f.device, native, 0, &lent));
    case_defer(end_loan, lent);
    tonn_buffer term = new_buffer_of(f.stream, series(0, 1), BYTES);
    tonn_buffer sum = new_zeroed_buffer(f.stream, BYTES);
    CHECK_OK(tonn_stream_sync(f.stream));

    capture *made = capture_begin(gpu, native, CAPTURE_GLOBAL);
    tonn_program *program = new_program(&f, add_source, NULL);
    const tonn_status status = add(lent, program, BUFFER(sum), BUFFER(term), WORDS);
    if (status == TONN_UNSUPPORTED)
        case_skip("%s", tonn_last_error());
    CHECK_OK(status);
    CHECK_OK(tonn_program_destroy(program));
    CHECK(capture_end(made));
    capture_replay(made, native);
    capture_replay(made, native);
    check_words(f.stream, sum, series(2000, 2), WORDS);
}
