/* Kernels that go wrong are reported, and do no damage. */
#include <limits.h>

#include "emulated_kernels/sources.h"
#include "support/pattern.h"

enum {
    COUNT_EACH = 256,
    BYTES_EACH = COUNT_EACH * sizeof(int)
};

/* Only work-item 5 does anything. */
#define KERNEL(name, body)                                                                         \
    "__kernel void " #name "(__global int *a, __global int *x, __global const int *c, long i) {"   \
    " if (get_global_id(0) == 5) { " body " } }\n"

typedef struct scene {
    fixture f;
    tonn_program *program;
    tonn_buffer buffers[3];
} scene;

/* The buffers lie side by side. */
static scene set_scene(const char *options, const char *source)
{
    scene s = {.f = open_emulator(options)};
    s.program = compiled(&s.f, source);
    for (unsigned i = 0; i < COUNT(s.buffers); i++)
        s.buffers[i] = new_painted_buffer(s.f.stream, BYTES_EACH, i);
    const char *middle = buffer_info(s.f.context, s.buffers[1]).pointer;
    CHECK(buffer_info(s.f.context, s.buffers[0]).pointer == middle - BYTES_EACH);
    CHECK(buffer_info(s.f.context, s.buffers[2]).pointer == middle + BYTES_EACH);
    return s;
}

static void run_with(const scene *s, const char *kernel, tonn_arg x, int64_t i)
{
    case_note("%s with %lld", kernel, (long long)i);
    CHECK_OK(tonn_run(s->f.stream, s->program, kernel, GRID(.global = {8}),
                      ARGS(BUFFER(s->buffers[0]), x, BUFFER(s->buffers[2]), VALUE(int64_t, i))));
}

static void check_harmless_with(const scene *s, const char *kernel, tonn_arg x, int64_t i,
                                const char *message)
{
    run_with(s, kernel, x, i);
    check_reported(&s->f, kernel, message);
    CHECK_SAYS("work-item 5 ");
    for (unsigned each = 0; each < COUNT(s->buffers); each++)
        check_painted(s->f.stream, s->buffers[each], BYTES_EACH, each);
}

static void check_harmless(const scene *s, const char *kernel, int64_t i, const char *message)
{
    check_harmless_with(s, kernel, BUFFER(s->buffers[1]), i, message);
}

static void check_passes(const scene *s, const char *kernel, int64_t i)
{
    run_with(s, kernel, BUFFER(s->buffers[1]), i);
    CHECK_OK(tonn_stream_sync(s->f.stream));
}

// clang-format off
static const char accesses[] =
    "typedef struct { int v[16]; } block;\n"
    KERNEL(load, "a[0] = x[i];")
    KERNEL(store, "x[i] = 0;")
    KERNEL(atomic, "atomic_inc(x + i);")
    KERNEL(copy, "*(__global block *)(x + i) = *(__global const block *)c;")
    KERNEL(clear, "block zeros = {{0}}; *(__global block *)(x + i) = zeros;")
    KERNEL(unconst, "((__global int *)c)[i] = 0;")
    KERNEL(skew, "*(__global int *)((__global char *)x + i) = 0;")
    KERNEL(skew_atomic, "atomic_inc((__global int *)((__global char *)x + i));")
    KERNEL(optional, "a[0] = x ? x[i] : 7;");
// clang-format on

static const char *outside(const char *verb, int bytes, int64_t index, size_t range_bytes)
{
    return case_format("%s %d bytes outside its argument 1: at offset %lld of a range of %zu bytes",
                       verb, bytes, (long long)index * 4, range_bytes);
}

static void check_neighbours_are_out_of_reach(const scene *s)
{
    static const int64_t indexes[] = {COUNT_EACH, -1, 2 * COUNT_EACH - 1, -COUNT_EACH};
    for (size_t i = 0; i < COUNT(indexes); i++) {
        check_harmless(s, "load", indexes[i], outside("read", 4, indexes[i], BYTES_EACH));
        check_harmless(s, "store", indexes[i], outside("wrote", 4, indexes[i], BYTES_EACH));
        check_harmless(s, "atomic", indexes[i], outside("wrote", 4, indexes[i], BYTES_EACH));
    }
    check_harmless(s, "copy", COUNT_EACH - 15, outside("wrote", 64, COUNT_EACH - 15, BYTES_EACH));
    check_harmless(s, "clear", -1, outside("wrote", 64, -1, BYTES_EACH));
}

CASE(bounds, each_stray_access_to_a_buffer_is_reported)
{
    const scene s = set_scene("", accesses);
    check_neighbours_are_out_of_reach(&s);

    const tonn_arg range = tonn_arg_range(s.buffers[1], 40, 42);
    check_harmless_with(&s, "store", range, -1, outside("wrote", 4, -1, 42));
    check_harmless_with(&s, "store", range, 10, outside("wrote", 4, 10, 42));

    static const int64_t far[] = {1 << 24,  INT_MAX,          INT_MIN,
                                  UINT_MAX, INT64_C(1) << 40, INT64_MAX / 5};
    for (size_t i = 0; i < COUNT(far); i++) {
        const char *message = "outside";
#if defined __x86_64__ && !defined __SANITIZE_THREAD__ /* elsewhere, addresses may be scarce */
        message = far[i] <= UINT_MAX ? outside("wrote", 4, far[i], BYTES_EACH) : message;
#endif
        check_harmless(&s, "store", far[i], message);
    }

    check_harmless_with(&s, "store", BUFFER((tonn_buffer){0}), 3,
                        "null pointer, at offset 12; argument 1 is the zero buffer");
    check_harmless(&s, "unconst", 2, "in its argument 2, which points to const: at offset 8");
    check_harmless(&s, "skew", 2, "on line 8, work-item 5 used a misaligned pointer to 'int'");
    check_harmless(&s, "skew_atomic", 1, "misaligned pointer");

    run_with(&s, "optional", BUFFER((tonn_buffer){0}), 0);
    check_words(s.f.stream, s.buffers[0], &(int){7}, 1);
    check_passes(&s, "store", 0);
    check_passes(&s, "load", COUNT_EACH - 1);
    check_passes(&s, "copy", COUNT_EACH - 16);
}

CASE(bounds, the_hostile_modes_report_the_same)
{
    const scene s = set_scene("emu.hostile=on;emu.seed=3;pool.remap=off", accesses);
    check_neighbours_are_out_of_reach(&s);
}

// clang-format off
static const char variables[] =
    "__constant int table[4] = {1, 2, 3, 4};\n"
    "void set_local(__local int *p, long i) { p[i] = 1; }\n"
    "void set_private(int *p, long i) { p[i] = 1; }\n"
    "int get(__constant int *p, long i) { return p[i]; }\n"
    "int sign_of(long i) { if (i > 0) return 1; if (i < 0) return -1; }\n"
    KERNEL(index_private, "int v[3] = {0}; v[i] = 1; a[0] = v[c[0] & 1];")
    KERNEL(point_private, "int v[3] = {0}, w[9] = {0}; set_private(v, i); a[0] = v[c[0] & 1] + w[c[1] & 7];")
    KERNEL(point_constant, "a[0] = get(table, i);")
    KERNEL(divide, "a[0] = INT_MIN / (int)i;")
    KERNEL(modulo, "a[0] = 5ul % i;")
    KERNEL(shift, "a[0] = c[0] << i;")
    KERNEL(fall_off, "a[0] = sign_of(i);")
    KERNEL(wrap, "a[0] = INT_MAX + (int)i;")
    "__kernel void tiles(__global int *a, __global int *x, __global const int *c, long i) {\n"
    "    __local int first[8], second[8];\n"
    "    if (get_global_id(0) != 5) return;\n"
    "    if (i < 100) set_local(first, i); else second[i - 100] = 1;\n"
    "}\n";
// clang-format on

CASE(bounds, arrays_and_arithmetic_are_checked)
{
    const scene s = set_scene("", variables);
    check_harmless(&s, "index_private", 3, "on line 6, work-item 5 used the index 3, outside");
    check_harmless(&s, "index_private", -70000, "the index -70000,");
    check_harmless(&s, "point_private", 3, "wrote 4 bytes outside a private variable");
    check_harmless(&s, "point_private", -1, "wrote 4 bytes outside a private variable");
    check_harmless(&s, "point_constant", 4,
                   "outside the __constant variable \"table\": at offset 16");
    check_harmless(&s, "tiles", 8,
                   "outside the __local variable \"first\": at offset 32 of its 32");
    check_harmless(&s, "tiles", 108, "on line 17, work-item 5 used the index 8");
    check_harmless(&s, "divide", 0, "on line 9, work-item 5 divided an integer by zero");
    check_harmless(&s, "divide", -1, "the most negative integer by -1");
    check_harmless(&s, "modulo", 0, "by zero");
    check_harmless(&s, "shift", 32, "by 32 bits");
    check_harmless(&s, "fall_off", 0, "on line 5, work-item 5 left a function without");

    check_passes(&s, "point_private", 2);
    check_passes(&s, "tiles", 7);
    check_passes(&s, "point_constant", 3);
    check_words(s.f.stream, s.buffers[0], &(int){4}, 1);
    check_passes(&s, "wrap", 1);
    check_words(s.f.stream, s.buffers[0], &(int){INT_MIN}, 1);
}

CASE(bounds, arguments_that_overlap_are_the_same_memory)
{
    const fixture f = open_emulator("");
    tonn_program *program =
        compiled(&f, "__kernel void k(__global int *high, __global const int *low) {\n"
                     "    high[0] = 5; high[1] = low[2] + 1; high[2] = high - low; }");
    const tonn_buffer buffer = new_zeroed_buffer(f.stream, 20);
    CHECK_OK(tonn_run(f.stream, program, "k", GRID(.global = {1}),
                      ARGS(tonn_arg_range(buffer, 8, 12), tonn_arg_range(buffer, 0, 12))));
    check_words(f.stream, buffer, (int[]){0, 0, 5, 6, 2}, 5);
}

CASE(bounds, a_buffer_out_of_reach_is_named_by_its_argument)
{
    const fixture f = open_emulator("emu.devices=2x1GiB");
    tonn_program *program = compiled(&f, "__kernel void k(int n, __global int *x) {}");
    const tonn_buffer far = new_buffer(default_stream(second_device(&f)), 4);
    CHECK_OK(tonn_stream_wait(f.stream, default_stream(second_device(&f))));
    CHECK_FAILS(
        tonn_run(f.stream, program, "k", GRID(.global = {1}), ARGS(VALUE(int, 0), BUFFER(far))),
        TONN_RACE);
    CHECK_SAYS("the buffer of argument 1");
}
