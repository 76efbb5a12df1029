/* Options that give each device an amount. */
#include "config/loading.h"

LOADING_SUITE(amounts);

static const tonn_device_identity devices[] = {
    {"cuda", "0000:3b:00.0", NULL, 0, 0, 24 * GIB},
    {"cuda", "0000:af:00.0", NULL, 1, 1, 8 * GIB},
    {"opencl", NULL, NULL, 2, 0, 4 * GIB},
};
static uint64_t bytes[3];

static tonn_status resolve(const char *program)
{
    return tonn_options_amounts(load(program), "budget", devices, 3, bytes);
}

static void expect_amounts(const char *program, uint64_t first, uint64_t second, uint64_t third)
{
    cr_assert_eq(resolve(program), TONN_OK, "%s", tonn_last_error());
    cr_expect(bytes[0] == first && bytes[1] == second && bytes[2] == third, "%s", program);
}

Test(amounts, an_unset_option_gives_no_device_an_amount)
{
    expect_amounts("pool.reserve=1GiB", TONN_AMOUNT_UNSET, TONN_AMOUNT_UNSET, TONN_AMOUNT_UNSET);
}

Test(amounts, one_amount_serves_every_device)
{
    expect_amounts("budget=2GiB", 2 * GIB, 2 * GIB, 2 * GIB);
    expect_amounts("budget=50%", 12 * GIB, 4 * GIB, 2 * GIB);
    cr_expect_eq(tonn_options_amounts(load("budget=50%"), "budget", NULL, 0, NULL), TONN_OK);
}

Test(amounts, a_list_goes_device_by_device)
{
    expect_amounts("budget=6GiB, 25%,1G", 6 * GIB, 2 * GIB, GIB);
}

Test(amounts, a_list_of_another_length_is_refused)
{
    cr_expect_eq(resolve("budget=1GiB,2GiB"), TONN_BAD_CONFIG);
    EXPECT_WORDS("budget=\"1GiB,2GiB\"", "the program's options", "2 amounts for 3 devices");
    cr_expect_eq(resolve("budget=1G,1G,1G,1G"), TONN_BAD_CONFIG);
}

Test(amounts, entries_set_only_the_devices_they_name)
{
    expect_amounts("budget=cuda:1=6GiB", TONN_AMOUNT_UNSET, 6 * GIB, TONN_AMOUNT_UNSET);
    expect_amounts("budget=2 = 50%, 3B:00.0=1GiB", GIB, TONN_AMOUNT_UNSET, 2 * GIB);
}

Test(amounts, an_entry_for_no_device_or_a_second_for_one_is_refused)
{
    cr_expect_eq(resolve("budget=cuda:2=1GiB"), TONN_BAD_CONFIG);
    EXPECT_WORDS("\"cuda:2\" names none");
    cr_expect_eq(resolve("budget=cuda:1=1GiB,af:00.0=2GiB"), TONN_BAD_CONFIG);
    EXPECT_WORDS("\"af:00.0\"", "earlier entry");
}

Test(amounts, a_malformed_list_is_refused_at_load)
{
    EXPECT_REFUSAL("budget=1GiB,cuda:1=2GiB", "\"1GiB\" names no device");
    EXPECT_REFUSAL("budget=cuda=2GiB", "name a device");
    EXPECT_REFUSAL("budget=cuda:1=", "lacks an amount");
    EXPECT_REFUSAL("pool.reserve=cuda:1=200%", "pool.reserve", "100%");
    EXPECT_REFUSAL("budget=1GiB,,2GiB", "an item is empty");
    EXPECT_REFUSAL(repeated("budget=1G", ",1G", 1024), "more than 1024 items");
}
