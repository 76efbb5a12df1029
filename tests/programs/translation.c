/* What the translation decides by itself, and a compiler would not show. */
#include <stdlib.h>
#include <string.h>

#include "source/log.h"
#include "source/translate.h"
#include "support/check.h"

static const char *in_cxx(const char *source)
{
    char *text = tonn_source_translate("", source, TONN_DIALECT_CXX);
    CHECK(text);
    case_defer(free, text);
    case_note("%.200s", source);
    return text;
}

/* A pointer that became shared among the work-items would compile, and give wrong results. */
CASE(translation, only_arrays_and_variables_become_shared)
{
    static const char *const cases[][2] = {
        {"{ __local float a[4], b; }", "{ TONN_LOCAL float a[4], b; TONN_NO_POINTER(a); }"},
        {"{ local VECTOR(2 * 2, int) a[4]; }", "{ TONN_LOCAL VECTOR(2 * 2, int) a[4];"},
        {"{ __local float *p, *q = f(1, 2); }", "{  float *p, *q = f(1, 2); }"},
        {"{ __local float (*rows)[4]; }", "{  float (*rows)[4]; }"},
        {"{ f((volatile __local int *)p); }", "{ f((volatile  int *)p); }"},
        {"void f(__local int a[4][4]) {", "void f( int a[4][4]) {"},
        {"__constant int a[2] = {1, 2};", "TONN_CONSTANT const int a[2] = {1, 2};"},
        {"void f(const constant int *a, constant int *b)", "void f(const  int *a, const int *b)"},
        {"/* local */ \"local\" 'l' locals // global",
         "/* local */ \"local\" 'l' locals // global"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_CONTAINS(in_cxx(cases[i][0]), cases[i][1]);
}

CASE(translation, what_cannot_be_rewritten_is_refused)
{
    static const char *const sources[] = {
        "{ __local float a[4], *p; }",
        "{ __global float *__local p; }",
        "__constant int *const __constant rows[] = {a, b};",
        "typedef __local float shared;",
        "{ DECLARE(__local float a[4]); }",
        "#define SHARED __local\n",
        "#define KERNEL __kernel\n",
        "__kernel int k(int a) {}",
        "__kernel void k(PARAMETERS) {}",
        "__kernel void k(INPUT(float, x)) {}",
        "__kernel void k(__local float *scratch) {}",
        "__kernel void k(int a]) {}",
        "#define SIZE __attribute__((reqd_work_group_size(8, 1, 1)))\n",
    };
    for (size_t i = 0; i < COUNT(sources); i++)
        CHECK_CONTAINS(in_cxx(sources[i]), "TONN_REFUSE");
}

/* The grid of a kernel that is alone may be padded or split, which any other would notice. */
CASE(translation, a_kernel_is_alone_only_if_it_cannot_see_its_group)
{
    static const struct {
        const char *source;
        bool is_alone;
    } cases[] = {
        {"__kernel void k(__global int *a) { a[get_global_id(0)] = 1; }", true},
        {"kernel void j(void) { barrier(0); } kernel void k(void) {}", true},
        {"kernel void k(void) { get_global_size(0); }", false},
        {"kernel void k(void) { if (1) {} __shfl_down_sync(); }", false},
        {"int f(void) { return get_local_id(0); } kernel void k(void) {}", false},
        {"#define ME get_group_id(0)\nkernel void k(void) {}", false},
        {"kernel void j(void) {\n#define ME threadIdx.x\n}\nkernel void k(void) {}", false},
        {"kernel void j(void) {\n#if A\n{\n#else\n{\n#endif\n}}\n"
         "void f(void) { barrier(0); } kernel void k(void) {}",
         false},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_CONTAINS(in_cxx(cases[i].source),
                       cases[i].is_alone ? "TONN_DESCRIBE(k, 1," : "TONN_DESCRIBE(k, 0,");
}

/* Looking ahead from each piece to the end would take this case hours. */
CASE(translation, unfinished_constructs_are_read_in_linear_time)
{
    static const char *const pieces[] = {"__local ",
                                         "__kernel void ",
                                         "kernel void k(",
                                         "__attribute__(()) ",
                                         "__attribute__((",
                                         "local int a, ",
                                         "kernel void k(){",
                                         "/* ",
                                         "\"\\"};
    enum {
        REPEATS = 30000
    };
    for (size_t i = 0; i < COUNT(pieces); i++) {
        const size_t length = strlen(pieces[i]);
        char *source = case_memory(REPEATS * length + 1);
        for (size_t n = 0; n < REPEATS; n++)
            memcpy(source + n * length, pieces[i], length);
        CHECK_AT_MOST(strlen(in_cxx(source)), REPEATS * 400);
    }
}

CASE(translation, a_drivers_log_has_only_the_users_places)
{
    char *log = tonn_source_renumber("error: source:2:1 <Spelling=<scratch space>:10:6>: why\n"
                                     "input.cl:3:7: error: a <b>: c\n",
                                     "prelude\n#line 9\nsource\n");
    CHECK(log);
    case_defer(free, log);
    CHECK_TEXT(log, "error: source:2:1: why\nsource:9:7: error: a <b>: c\n");
}
