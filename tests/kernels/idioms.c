/* The rewriting of C's idioms for NVRTC, as text. */
#include <stdlib.h>

#include "source/idioms.h"
#include "support/check.h"

static void check_rewrite(const char *source, bool signs_char, const char *expected)
{
    char *text = tonn_source_rewrite_idioms(source, signs_char);
    case_defer(free, text);
    CHECK_TEXT(text, expected ? expected : source);
}

CASE(idioms, compound_literals_are_told_from_the_heads_of_blocks)
{
    check_rewrite("f((P){1}); return(struct s) {2};", false,
                  "f( tonn_literal<P>{1}); return tonn_literal<struct s> {2};");
    check_rewrite("#define A (P){1}\n#define B(x) (P){x}\n", false,
                  "#define A  tonn_literal<P>{1}\n#define B(x)  tonn_literal<P>{x}\n");
    check_rewrite("#define F(x) { x }\nint f(int x) { if (x) {} } NAME(g)(void) {}", false, NULL);
}

CASE(idioms, attributes_move_from_the_end_of_a_struct_to_its_start)
{
    check_rewrite("struct s{int a;}__attribute__((packed))x;", false,
                  "struct __attribute__((packed))  s{int a;}x;");
    check_rewrite("#define AL(n) __attribute__((aligned(n)))\nunion{struct{}AL(2)a;}AL(4);", false,
                  "#define AL(n) __attribute__((aligned(n)))\nunion AL(4) {struct AL(2) {}a;};");
    check_rewrite("struct s f(void) {} __attribute__((pure)) int g(void); }}", false, NULL);
}

CASE(idioms, plain_char_gets_a_sign_only_on_request)
{
    check_rewrite("char a; (char)uchar", true, "signed char a; (signed char)uchar");
    check_rewrite("unsigned const char a; char unsigned b; signed char c = 'char';", true, NULL);
    check_rewrite("char a;", false, NULL);
}
