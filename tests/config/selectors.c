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
        "MIG-0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0",
        "MIG-GPU-0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0/1/0",
        "GPU-0",
        "gpu-0F1e2d3c-",
        "GPU-0f1e2d3c-4b5a-6978-8",
        "MIG-0f1e2",
        "0f1e2d3c",
    };
    for (size_t i = 0; i < TONN_COUNT_OF(names); i++)
        cr_expect(tonn_selector_is_valid(names[i]) && tonn_selector_matches(names[i], &card), "%s",
                  names[i]);
}

Test(selectors, do_not_match_a_neighbour)
{
    static const char *const names[] = {
        "1",
        "cuda:3",
        "cud:1",
        "hip:1",
        "3b:00.1",
        "3b:01.0",
        "3c:00.0",
        "0001:3b:00.0",
        "0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f1",
        "GPU-3",
        "GPU-f1e2",
        "0f1e2d3d",
        "0fff74a1", /* AMD's spellings of its start */
        "GPU-30663165",
        "0x0f1e2d3c4b5a6978",
    };
    for (size_t i = 0; i < TONN_COUNT_OF(names); i++)
        cr_expect(tonn_selector_is_valid(names[i]) && !tonn_selector_matches(names[i], &card), "%s",
                  names[i]);
}

Test(selectors, match_an_amd_card_as_each_tool_prints_its_unique_id)
{
    tonn_device_identity amd = {.backend = "hip", .uuid = "021544ce-4250-4164-0000-000000000000"};
    static const char *const names[][2] = {
        {"GPU-021544ce42504164", "GPU-021544ce42504165"}, /* rocminfo */
        {"GPU-0215", "GPU-215"},
        {"021544CE42504164", "121544CE42504164"}, /* sysfs */
        {"0x21544ce42504164", "0x021544ce"},      /* rocm-smi */
        /* amd-smi, of a card and of a partition */
        {"02ff74a1-0000-1000-8015-44ce42504164", "03ff74a1-0000-1000-8015-44ce42504164"},
        {"020174b5-0000-1000-8015-44ce42504164", "02ff74a1-0000-4000-8015-44ce42504164"},
        {"02ff74a1", "03ff74a1"},
        {"02FF74A1-", "GPU-02ff74a1"},
        {"02ff74a1-00", "02ff74a1-01"},
        {"02ff74a1-0000-1000-801", "02ff74a1-0000-1000-802"},
        {"02ff74a1-0000-1000-8015-44c", "02ff74a1-0000-1000-8015-44d"},
        {"020174b5-0000", "020174b5"},
        {"021544ce", "021544cf"}, /* a typo in the id is not a partition of the card */
        /* hipDeviceGetUuid */
        {"GPU-30323135", "GPU-303231"},
        {"30323135", "30323136"},
        {"30323135-3434-4345", "40323135-3434-4345"},
        {"30323135-3434-6", "30323135-3434-3"},
        {"30323135-3434-6365-3432-353034313634", "30323135-3434-6365-3432-353034313635"},
    };
    for (size_t i = 0; i < TONN_COUNT_OF(names); i++) {
        cr_expect(tonn_selector_matches(names[i][0], &amd), "%s", names[i][0]);
        cr_expect(tonn_selector_is_valid(names[i][1]) && !tonn_selector_matches(names[i][1], &amd),
                  "%s", names[i][1]);
    }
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
        "GPU-",
        "GPU-XX",
        "0f1e",
        "0x",
        "0x1-2",
        "0x10f1e2d3c4b5a6978",
        "GPU-0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f00",
        "MIG-GPU-0f1e2d3c/1",
        "18446744073709551619",
    };
    for (size_t i = 0; i < TONN_COUNT_OF(names); i++)
        cr_expect(!tonn_selector_is_valid(names[i]) && !tonn_selector_matches(names[i], &card),
                  "%s", names[i]);
}
