/* The real NVRTC or hiprtc, called by the plugin on a stand-in runtime. Nothing can run there, but
 * a launch of no work-items is checked against the signature that came back. */
#include "kernels/language/sources.h"

extern const char kernel_triad[], kernel_reduction[], kernel_scan[], kernel_product[],
    kernel_transpose[], kernel_histogram[], kernel_stencil[];

static fixture open_vendor(void)
{
    return open_fixture("backend=" BACKEND);
}

/* `sizes` has a digit for each parameter: the size of a value, or 0 for a pointer. */
static tonn_status check_launch(const fixture *f, tonn_program *program, const char *kernel,
                                const char *sizes, const tonn_grid *grid)
{
    static const uint64_t value = 0;
    tonn_arg args[8];
    size_t count = 0;
    for (; sizes[count]; count++)
        args[count] = sizes[count] == '0' ? BUFFER((tonn_buffer){0})
                                          : tonn_arg_value(&value, (size_t)(sizes[count] - '0'));
    return tonn_run(f->stream, program, kernel, grid, args, count);
}

static void check_compiles(const fixture *f, const char *source, const char *kernel,
                           const char *sizes)
{
    case_note("%s", kernel);
    tonn_program *program = must_compile(f, source);
    CHECK_OK(check_launch(f, program, kernel, sizes, GRID(.global = {0, 16})));
    CHECK_FAILS(
        check_launch(f, program, kernel, case_format("%s4", sizes), GRID(.global = {0, 16})),
        TONN_INVALID_ARGUMENT);
    /* The stand-in refuses to run only what a real compiler made. */
    CHECK_FAILS(check_launch(f, program, kernel, sizes, GRID(.global = {16, 16})),
                TONN_UNSUPPORTED);
}

CASE(real_compiler, takes_the_kernels_of_tonnage_check)
{
    fixture f = open_vendor();
    check_compiles(&f, kernel_triad, "triad", "0004");
    check_compiles(&f, kernel_reduction, "reduction", "004");
    check_compiles(&f, kernel_scan, "add_totals", "00");
    check_compiles(&f, kernel_product, "product", "000444");
    check_compiles(&f, kernel_transpose, "transpose", "0044");
    check_compiles(&f, kernel_histogram, "histogram", "008");
    check_compiles(&f, kernel_stencil, "stencil", "0044");
}

CASE(real_compiler, takes_the_whole_language)
{
    fixture f = open_vendor();
    check_compiles(&f, self_checking(language_structure), "run", "04");
    check_compiles(&f, self_checking(language_groups), "run", "04");
    check_compiles(&f, self_checking(language_numbers), "run", "04");
    check_compiles(&f, language_functions, "halves", "000");
}

CASE(real_compiler, signature_has_sizes_alignment_and_group)
{
    static const char source[] =
        "typedef struct { char tag; int value; } pair;\n"
        "__kernel __attribute__((reqd_work_group_size(8, 4, 2)))\n"
        "void k(__global long *restrict out, __constant short *in, char c, pair p) {}\n"
        "__kernel void nothing(void) {}\n";
    fixture f = open_vendor();
    tonn_program *program = must_compile(&f, source);
    CHECK_OK(check_launch(&f, program, "nothing", "", GRID(.global = {0})));
    CHECK_OK(check_launch(&f, program, "k", "0018", GRID({0, 4, 2}, {8, 4, 2})));
    CHECK_FAILS(check_launch(&f, program, "k", "0018", GRID({8, 4, 2}, {8, 4, 1})),
                TONN_INVALID_ARGUMENT);
    const char *wrong[] = {"8018", "0048", "0014", "0010"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        CHECK_FAILS(check_launch(&f, program, "k", wrong[i], GRID(.global = {0})),
                    TONN_INVALID_ARGUMENT);

    tonn_buffer buffer = new_buffer(f.stream, 64);
    for (size_t offset = 1; offset <= 8; offset *= 2) {
        const tonn_arg moved = tonn_arg_range(buffer, offset, 0), whole = BUFFER(buffer);
        const tonn_arg c = VALUE(char, 0), p = VALUE(uint64_t, 0);
        CHECK_EQ(
            tonn_run(f.stream, program, "k", GRID(.global = {8, 4, 2}), ARGS(moved, whole, c, p)),
            offset < 8 ? TONN_INVALID_ARGUMENT : TONN_UNSUPPORTED);
        CHECK_EQ(
            tonn_run(f.stream, program, "k", GRID(.global = {8, 4, 2}), ARGS(whole, moved, c, p)),
            offset < 2 ? TONN_INVALID_ARGUMENT : TONN_UNSUPPORTED);
    }
}

/* The race checker judges a launch before the stand-in refuses it. */
CASE(real_compiler, a_pointer_to_const_is_a_read)
{
    fixture f = open_fixture("backend=" BACKEND ";check=races");
    tonn_program *program = must_compile(
        &f, "__kernel void k(__global int *a, __global const int *restrict b, __constant int *c,\n"
            "                __global int *const d, const volatile __global void *e) {}\n");
    tonn_stream *reader = new_stream(f.device);
    tonn_buffer buffer = new_buffer(reader, 64), copy = new_buffer(reader, 64);
    CHECK_OK(tonn_stream_sync(reader));
    CHECK_OK(tonn_copy(reader, copy, 0, buffer, 0, 64));
    static const bool writes[] = {true, false, false, true, false};
    for (size_t i = 0; i < COUNT(writes); i++) {
        tonn_arg args[COUNT(writes)];
        for (size_t j = 0; j < COUNT(args); j++)
            args[j] = BUFFER(i == j ? buffer : (tonn_buffer){0});
        case_note("argument %zu", i);
        CHECK_EQ(tonn_run(f.stream, program, "k", GRID(.global = {1}), args, COUNT(args)),
                 writes[i] ? TONN_RACE : TONN_UNSUPPORTED);
    }
}

static void check_refused(const fixture *f, const char *source, const char *line, const char *part)
{
    tonn_program *program = NULL;
    case_note("%s", source);
    CHECK_OK(tonn_program_create(f->context, source, "-DUNUSED=1", &program));
    CHECK_FAILS(tonn_program_compile(program, f->device), TONN_INVALID_ARGUMENT);
    CHECK_SAYS(case_format("source:%s:", line));
    CHECK_SAYS(part);
}

CASE(real_compiler, errors_have_the_users_line_and_their_cause)
{
    fixture f = open_vendor();
    check_refused(&f, "__kernel void k(\nint a)\n{\n    missing = a;\n}\n", "4", "missing");
    check_refused(&f, "\n__kernel void k(int a)\n{\n    min(a, 1u);\n}\n", "4", "same type");
    check_refused(&f, "\n__kernel void k(size_t a) {}\n", "2", "size_t");
    check_refused(&f, "\n__kernel void k(__global int **a) {}\n", "2", "pointer to a pointer");
    check_refused(&f, "typedef __global int *P;\n__kernel void k(P a) {}\n", "2", "typedef");
    check_refused(&f, "\n__kernel void k(__local int *a) {}\n", "2", "__local");
    check_refused(&f, "\n__constant int *__constant p = 0;\n", "2", "cannot itself be");
}
