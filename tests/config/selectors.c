/* The ways to name a device. */
#include "config/loading.h"

static const tonn_device_identity card = {
    "cuda", "0000:3b:00.0", "0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0", 3, 1, GIB};

Test(selectors, match_a_device_as_each_tool_prints_it)
{
    static const char *const names[] = {
        "3",
        "cuda:1",
        " CUDA:1 ",
        "0000:3b:00.0",
        "00000000:3B:00.0",
        "3b:00.0",
        "0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0",
        "GPU-0F1E2D3C-4B5A-6978-8796-A5B4C3D2E1F0",
        "0f1e2d3c4b5a69788796a5b4c3d2e1f0",
    };
    for (size_t i = 0; i < TONN_COUNT_OF(names); i++)
        cr_expect(tonn_selector_is_valid(names[i]) && tonn_selector_matches(names[i], &card), "%s",
                  names[i]);
}

Test(selectors, do_not_match_a_neighbour)
{
    static const char *const names[] = {
        "1",       "cuda:3",       "cud:1",
        "hip:1",   "3b:00.1",      "3b:01.0",
        "3c:00.0", "0001:3b:00.0", "0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f1",
    };
    for (size_t i = 0; i < TONN_COUNT_OF(names); i++)
        cr_expect(tonn_selector_is_valid(names[i]) && !tonn_selector_matches(names[i], &card), "%s",
                  names[i]);
}

Test(selectors, an_unknown_address_or_uuid_matches_nothing)
{
    tonn_device_identity bare = {.backend = "emu"};
    cr_expect_not(tonn_selector_matches("00:00.0", &bare));
    cr_expect_not(tonn_selector_matches("00000000-0000-0000-0000-000000000000", &bare));
}

Test(selectors, other_text_is_no_selector)
{
    static const char *const names[] = {
        "",
        "cuda",
        "cuda:",
        ":1",
        "cuda:-1",
        "cuda:1x",
        "-1",
        "0:0:3b:00.0",
        "3b:00.",
        "0000:3b:00",
        "a/b:1",
        "3b0:00.0",
        "GPU-0f1e2d3c",
        "18446744073709551619",
    };
    for (size_t i = 0; i < TONN_COUNT_OF(names); i++)
        cr_expect(!tonn_selector_is_valid(names[i]) && !tonn_selector_matches(names[i], &card),
                  "%s", names[i]);
}
