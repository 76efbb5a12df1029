/* Options where no emulator is installed. Unlike the other suites, this one registers none. */
#include <stdlib.h>

#include "config/loading.h"

TestSuite(without_emulator, .init = loading_clear_environment, .fini = loading_end);

Test(without_emulator, its_keys_are_accepted_and_other_unknown_keys_are_not)
{
    const tonn_options *options = load("emu.devices=2x8GiB;emu.check=off");
    cr_expect_null(tonn_options_text(options, "emu.devices"));
    cr_expect_str_eq(tonn_options_text(options, "emu.check"), "off");
    EXPECT_REFUSAL("emu.devices=2x8GiB;pol.remap=on", "did you mean pool.remap?");
    EXPECT_REFUSAL("cuda.seed=1", "unknown option");
}
