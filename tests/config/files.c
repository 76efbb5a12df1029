/* Config files, as people save them. */
#include <stdlib.h>
#include <string.h>

#include "config/loading.h"

LOADING_SUITE(files);

Test(files, every_way_of_saving_a_file_reads_the_same)
{
    static const char *const texts[] = {
        "budget=6GiB\n[emu]\ndevices=2x8GiB\n",
        "budget = 6GiB\r\n\r\n[emu]\r\ndevices = 2x8GiB",
        "budget = 6GiB\r[emu]\rdevices = 2x8GiB\r",
        "\xEF\xBB\xBF# saved by Notepad\nbudget = 6GiB\n[emu]\ndevices = 2x8GiB\n",
        "version = 1\nbudget = 6GiB\n[emu]\ndevices = 2x8GiB\n",
        "BUDGET = 6GiB\n[ Emu ]\nDevices = 2x8GiB\n",
        "budget = \"6GiB\"\n[emu]\ndevices = '2x8GiB' ; it's \"two\"\n",
        "  budget = 6GiB\n    [emu]\n\tcheck = on\n\t\tdevices = 2x8GiB\n \t\n",
        "; a\nbudget = 6GiB # b\n[emu] ; c\n  # d\ndevices: 2x8GiB\t; e\n",
        "[emu]\ndevices = 2x8GiB\n[tonnage]\nbudget = 6GiB\n",
        "emu.devices = 1GiB\nbudget\302\240=\302\2406GiB\nemu.devices = 2x8GiB\n",
    };
    for (size_t i = 0; i < TONN_COUNT_OF(texts); i++) {
        use_config(texts[i]);
        const tonn_options *options = load(NULL);
        cr_expect_str_eq(tonn_options_text(options, "budget"), "6GiB", "%s", texts[i]);
        cr_expect_str_eq(tonn_options_text(options, "emu.devices"), "2x8GiB", "%s", texts[i]);
    }
}

Test(files, a_long_value_is_kept_whole)
{
    const char *text = repeated("emu.devices = 1GiB", ",24GiB", 500);
    use_config(text);
    cr_expect_str_eq(tonn_options_text(load(NULL), "emu.devices"), text + strlen("emu.devices = "));
}

Test(files, the_tail_of_a_long_comment_is_no_option)
{
    use_config(repeated("#", " budget=1GiB", 100));
    cr_expect_str_eq(tonn_options_text(load(NULL), "budget"), "");
}

Test(files, a_comment_mark_in_quotes_or_in_a_word_is_text)
{
    use_config("[backend]\npath = \"/a #1 ;b\" # mine\n");
    cr_expect_str_eq(tonn_options_text(load(NULL), "backend.path"), "/a #1 ;b");
    use_config("[backend]\npath = /bob's/c#;d # mine\n");
    cr_expect_str_eq(tonn_options_text(load(NULL), "backend.path"), "/bob's/c#;d");
}

Test(files, a_bad_line_is_refused_with_its_number)
{
    static const char *const cases[][3] = {
        {"\r\n\r\nbudget = lots\r\n", ":3", "budget=\"lots\""},
        {"budget =\n", ":1", "empty"},
        {"budget = 1GiB;backend=emu\n", ":1", "1GiB;backend=emu"},
        {"emu.devices = 1GiB\n  2GiB\n", ":2", "key = value"},
        {"= 1GiB\n", ":1", "key = value"},
        {"budget;x = 1GiB\n", ":1", "unknown option"},
        {"[emu\n", ":1", "brackets"},
        {"[emu] devices = 1GiB\n", ":1", "alone on its line"},
        {"[emu]\nbudget = 1GiB\n", ":2", "above the first section"},
        {"[e\x1Bu]\nbudget = 1GiB\n", ":2", "the section \"e\\x1Bu\" has no such option"},
        {"[pol]\nremap = off\n", ":2", "did you mean pool.remap?"},
        {"version = 2\nrack { budget 1GiB }\n", ":1", "up to version 1; use a newer tonnage"},
        {"[tonnage]\nVersion = \"10\"\n", ":2", "use a newer tonnage"},
        {"version = 0.1.0\n", ":1", "version of the file's format"},
        {"version = 0\n", ":1", "version of the file's format"},
        {"[emu]\nversion = 1\n", ":2", "above the first section"},
        {"environment = off\n", ":1", "only the program"},
    };
    for (size_t i = 0; i < TONN_COUNT_OF(cases); i++) {
        const char *origin = repeated(use_config(cases[i][0]), cases[i][1], 1);
        EXPECT_REFUSAL(NULL, origin, cases[i][2]);
    }
}

Test(files, utf16_is_read_in_either_byte_order)
{
    /* log=/, a pair of surrogates, and half of one */
    use_config_bytes("\xFF\xFEl\0o\0g\0=\0/\0\x3D\xD8\x80\xDE\x3D\xD8", 18);
    cr_expect_str_eq(tonn_options_text(load(NULL), "log"), "/\xF0\x9F\x9A\x80\xEF\xBF\xBD");
    use_config_bytes("\xFE\xFF\0l\0o\0g\0=\0/\0\xE9\0\r\0\n", 18);
    cr_expect_str_eq(tonn_options_text(load(NULL), "log"), "/\xC3\xA9");
}

Test(files, a_file_that_is_not_text_is_refused_as_such)
{
    use_config_bytes("budget=1G\0B\n", 12);
    EXPECT_REFUSAL(NULL, "binary");
}

Test(files, a_file_that_cannot_be_read_is_refused_with_the_cause)
{
    setenv("TONNAGE_CONFIG", "/no/such/file", 1);
    EXPECT_REFUSAL(NULL, "/no/such/file", "TONNAGE_CONFIG", "No such file");
    setenv("TONNAGE_CONFIG", "/", 1);
    EXPECT_REFUSAL(NULL, "directory");
}

Test(files, a_file_may_have_one_mebibyte)
{
    use_config(repeated("", "\n", MIB));
    load(NULL);
    use_config(repeated("", "\n", MIB + 1));
    EXPECT_REFUSAL(NULL, "limit of 1 MiB");
}
