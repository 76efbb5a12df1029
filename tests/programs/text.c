/* The defines and the source, as a plugin gets them. */
#include <string.h>

#include "scene.h"

SCENE_CASE(text, defines_come_first_and_lines_count_from_the_source)
{
    (void)new_program(&s.f, "\xEF\xBB\xBFone\r\ntwo\rthree", " -DA\t-D B=x=1\n-DC= ");
    CHECK_CONTAINS(mock.source, "#undef A\n#define A 1\n#undef B\n#define B x=1\n#undef C\n"
                                "#define C \n#line 1 \"source\"\none\ntwo\nthree\n");
}

SCENE_CASE(text, bad_defines_are_named)
{
    static const char *const cases[][2] = {{"-O3", "\"-O3\" is not a define"},
                                           {"N=4", "\"N=4\" is not a define"},
                                           {"-DT=unsigned int", "\"int\" is not"},
                                           {"-D", "not by a name"},
                                           {"-D=4", "not by a name"},
                                           {"-D2D", "\"2D\", not by a name"},
                                           {"-DF(x)=x", "\"F(x)\", not by a name"},
                                           {"-DA=/*", "opens a comment"},
                                           {"-DA=\\", "ends in a backslash"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        CHECK_FAILS(tonn_program_create(s.f.context, "", cases[i][0], &s.program),
                    TONN_INVALID_ARGUMENT);
        CHECK_SAYS(cases[i][1]);
        CHECK(!s.program);
    }
}

SCENE_CASE(text, is_limited_to_16_mib)
{
    char *source = memset(case_memory(16 * MIB + 1), ' ', 16 * MIB);
    CHECK_OK(tonn_program_create(s.f.context, source, NULL, &s.program));
    CHECK_FAILS(tonn_program_create(s.f.context, source, "-DA", &s.program), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("16 MiB");
}
