/* The constructs that docs/kernel-language.md lists as refused. */
#include "emulated_kernels/sources.h"

/* The first is on line 1, and the second in a kernel on line 2. */
#define SOURCE(before, body) before "\n__kernel void k(__global int *x, int n) { " body " }"
#define BODY(body) SOURCE("", body)

typedef struct {
    const char *source, *message;
} refusal;

static void check_refused(const refusal *refusals, size_t count)
{
    const fixture f = open_emulator("");
    for (size_t i = 0; i < count; i++) {
        case_note("%s", refusals[i].source);
        CHECK_FAILS(compile_status(&f, refusals[i].source), TONN_INVALID_ARGUMENT);
        CHECK_SAYS(refusals[i].message);
    }
}

/* One source shows several at once, since a compiler goes on after an error. */
static void check_all_refused(const char *source, const char *const *messages, size_t count)
{
    const fixture f = open_emulator("");
    CHECK_FAILS(compile_status(&f, source), TONN_INVALID_ARGUMENT);
    for (size_t i = 0; i < count; i++)
        CHECK_SAYS(messages[i]);
}

#define CHECK_ALL_REFUSED(source, ...)                                                             \
    check_all_refused(source, (const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__})))

CASE(refusals, what_only_opencl_has)
{
    CHECK_ALL_REFUSED("float4 a(void);\n"
                      "void b(image2d_t picture);\n"
                      "void c(void) { printf(\"%d\", 1); }\n"
                      "__kernel void d(__local int *tile) {}\n"
                      "__kernel void e(int n) {}\n"
                      "__kernel void f(int n) { e(n); }\n"
                      "#include <math.h>\n",
                      "source:1: error: 'float4' is unavailable: vector types",
                      "source:2: error: images", "source:3: error: printf is not portable",
                      "source:4: error: a kernel cannot have a __local parameter",
                      "source:6: error: a kernel cannot be called",
                      "source:7: error: a program is one text");
    CHECK_ALL_REFUSED("float a(float x) { return length(x); }\n"
                      "void b(void) { event_t e; }\n",
                      "source:1: error: use of undeclared identifier 'length'",
                      "source:2: error: unknown type name 'event_t'");
}

CASE(refusals, what_opencl_forbids)
{
    CHECK_ALL_REFUSED("int counter;\n"
                      "void a(void) { static int calls; }\n"
                      "void b(int n) { int v[n]; }\n"
                      "void c(void) { void (*p)(int); }\n"
                      "struct d { int bit : 1; };\n"
                      "void e(void) { __local int tile[4]; }\n"
                      "void f(void) { return 1; }\n",
                      "source:1: error: program scope variable", "source:2: error: variables in",
                      "source:3: error: variable length", "source:4: error: pointers to functions",
                      "source:5: error: bit-fields", "source:6: error: non-kernel function",
                      "source:7: error: void function");
    CHECK_ALL_REFUSED("__kernel void a(size_t n) {}\n"
                      "__kernel void b(bool n) {}\n"
                      "__kernel void c(__global int *__global *p) {}\n",
                      "source:1: error: '__private size_t'", "source:2: error: '__private bool'",
                      "source:3: error:");
}

CASE(refusals, what_is_not_also_cxx)
{
    CHECK_ALL_REFUSED("void a(void *p) { int *q = p; }\n"
                      "void b(void) { int namespace; }\n"
                      "enum e { A }; void c(void) { enum e v = 0; }\n"
                      "void d(void) { goto end; int v = 1; end:; }\n"
                      "void f(void) { int v[2] = {[1] = 1}; }\n",
                      "source:1: error: cannot initialize",
                      "source:2: error:", "source:3: error:", "source:4: error: cannot jump",
                      "source:5: error: array designators", "in C++, which CUDA and HIP compile");
    CHECK_ALL_REFUSED("struct a { int n, v[]; };\n"
                      "struct b { int x, y; }; void c(void) { struct b v = {.y = 1, .x = 2}; }\n"
                      "__constant int t = 1; __constant int *__constant p = &t;\n",
                      "source:1: error: flexible array",
                      "source:2: error:", "source:3: error: a pointer cannot itself be");
    CHECK_ALL_REFUSED("#define POINTER(type) type *\n"
                      "kernel void k(void) { local int a[2]; local POINTER(int) p; p = a; }\n",
                      "source:2: error:", "write the * of a __local pointer itself");
}

CASE(refusals, what_only_clang_has)
{
    CHECK_ALL_REFUSED("int a(int n) { return ({ n; }); }\n"
                      "void b(int n) { switch (n) { case 1 ... 3:; } }\n"
                      "int c(int n) { return n ?: 1; }\n"
                      "struct d { int v[0]; };\n",
                      "source:1: error: use of GNU statement", "source:2: error: use of GNU case",
                      "source:3: error: use of GNU ?:", "source:4: error: zero size");
    CHECK_ALL_REFUSED("int a(int n) { return __builtin_popcount(n); }\n"
                      "int b(int n) { return _Generic(n, int: 1); }\n"
                      "void c(void) { __asm__(\"\"); }\n"
                      "struct d {};\n"
                      "struct e { int n; }; void f(void) { struct e v = {n : 1}; }\n"
                      "float g(void) { return 1e50f; }\n"
                      "void h\xC3\xA9(void);\n"
                      "void i$(void);\n",
                      "source:1: error: '__builtin_popcount' is not portable",
                      "source:2: error: '_Generic'", "source:3: error: '__asm__'",
                      "source:4: error: empty struct", "source:5: error: use of GNU old-style",
                      "source:6: error: magnitude", "source:7: error: only comments and strings",
                      "source:8: error:");
}

CASE(refusals, what_shows_only_in_the_compiled_code)
{
    static const refusal refusals[] = {
        {SOURCE("int f(int n) { return n ? f(n - 1) : 0; }", "x[0] = f(n);"),
         "recursion is not portable: \"f\" calls \"f\""},
        {SOURCE("int g(int n); inline int f(int n) { return g(n); } int g(int n) { return f(n); }",
                "x[0] = f(n);"),
         "recursion is not portable"},
        {SOURCE("int puts(int n);", "puts(n);"), "\"k\" calls \"puts\", which the source does not"},
        {BODY("x[0] = n * 3ULL >> 32;"), "\"k\" uses long long"},
        {SOURCE("typedef int pair __attribute__((ext_vector_type(2)));", "pair p = n; x[0] = p.x;"),
         "\"k\" uses a vector type"},
        {BODY("__local int a[8192]; __local char b[1];"), "has 32769 bytes of __local memory"},
        {SOURCE("__constant int t[16385] = {1, 2};", "x[0] = t[n];"), "65540 bytes of __constant"},
        {BODY("int v[32768]; v[x[0]] = 1; x[0] = v[n];"), "of private variables"}};
    check_refused(refusals, COUNT(refusals));
}

CASE(refusals, nothing_counts_in_a_comment_or_a_branch_for_another_backend)
{
    const fixture f = open_emulator("");
    compiled(&f,
             "/* float4 \xC3\xA9 #include __asm__ */\n"
             "#if !defined TONN_EMU || defined __cplusplus || defined __clang__ || "
             "defined __x86_64__ || defined __SPIR__ || !defined cl_khr_fp64\n"
             "#include <cuda_fp16.h>\n"
             "float4 \xC3\xA9(void) { __builtin_trap(); printf(\"\"); }\n"
             "#endif\n"
             "#define __UNUSED(x) __builtin_abs(x)\n"
             "inline int twice(int _N) { return 2 * _N; }\n"
             "__kernel void a(__global int *x) { __local int t[8192]; x[0] = twice(twice(1)); }\n"
             "__kernel void b(__global int *x) { __local int t[8192]; int class = 1; }\n"
             "__kernel void c(__global half *h, __global int *n) { h[0] *= h[1]; atom_inc(n); }");
}
