"""What counts against the budget, and until when."""

from running import ALL_FREE, LARGEST, LIBRARY_STEPS, NONE_FREE, REFUSED, TOTAL, RunTest

from command import MIB

HALF = MIB // 2


class Counting(RunTest):
    def test_each_kind_counts_from_its_creation_to_its_last_release(self):
        script = []
        for kind in ("buffer", "with_properties", "on_host", "image", "old_image"):
            script += [f"{kind} 0 {MIB}", ("whole_size 0", MIB), (f"{kind} 1 4096", REFUSED)]
            script += ["retain 0", "release 0", *NONE_FREE, "release 0", *ALL_FREE]
        self.assertEqual(self.play(*script), "")

    def test_an_object_over_a_buffer_adds_nothing_and_keeps_it_counted(self):
        script = []
        for kind in ("sub_buffer", "image_over"):
            script += [f"buffer 0 {MIB}", f"{kind} 1 4096", "release 1", *NONE_FREE]
            script += [f"{kind} 1 4096", "release 0", *NONE_FREE, "release 1", *ALL_FREE]
        self.play(*script)

    def test_svm_counts_once_until_either_free(self):
        self.play(
            *(f"svm 0 {MIB}", ("svm 1 1", REFUSED), f"on_host 0 {HALF}", "release 0", *NONE_FREE),
            *("svm_free 0", *ALL_FREE),
            *(f"svm 0 {MIB}", ("svm_queue_free 0 1", -57), *NONE_FREE),
            *("svm_queue_free 0", *ALL_FREE),
        )

    def test_the_drivers_errors_stay_and_count_nothing(self):
        self.play(
            ("buffer 0 0", -61),
            (f"buffer 0 {2**64 - 1}", -61),
            (f"bad_flags 0 {MIB}", -37),
            (f"buffer 0 {MIB + 1}", REFUSED),
            *ALL_FREE,
        )

    def test_a_late_free_is_waited_for_but_causes_no_refusal(self):
        again = [f"buffer 0 {MIB}", f"fill 0 {MIB}", "release 0"]
        held = [f"slow_buffer 1 {MIB}", *NONE_FREE]
        self.play("close_gate", *again, *held, "open_gate", *NONE_FREE, "release 1", *ALL_FREE)

    def test_threads_that_fit_together_are_never_refused(self):
        self.play(f"threads 0 {MIB // 4}", f"buffer 0 {MIB}", *NONE_FREE)

    def test_each_device_has_a_budget_over_all_its_contexts_and_parts(self):
        self.play(
            *((f"info 0 {TOTAL}", MIB), (f"info 1 {TOTAL}", 2 * MIB), (f"info 0 {LARGEST}", MIB)),
            *(f"buffer 0 {HALF}", "on_parts 0", f"buffer 1 {HALF}", *NONE_FREE),
            *("on_device 1", f"buffer 2 {2 * MIB}", *NONE_FREE, "release 0", "release 1"),
            # The second device refuses, so the first must get its part back.
            *("on_both", (f"buffer 3 {MIB}", REFUSED), "release 2", f"buffer 3 {MIB}"),
            *("on_device 1", f"buffer 4 {MIB}", *NONE_FREE, "on_device 0", *NONE_FREE),
            options="budget=1MiB,2MiB",
        )

    def test_the_size_that_the_program_sees_fits(self):
        seen = 1000000 // 256 * 256
        self.play((f"info 0 {LARGEST}", seen), f"buffer 0 {seen}", options="budget=1000000")

    def test_a_program_that_uses_tonnage_too_has_one_budget_over_both(self):
        self.play(
            *(f"buffer 0 {32 * MIB}", (f"library_alloc 0 {48 * MIB}", 1), "release 0"),
            *(f"library_alloc 0 {48 * MIB}", (f"buffer 0 {32 * MIB}", REFUSED)),
            *("library_close", f"buffer 0 {64 * MIB}"),
            options="budget=64MiB",
            program=LIBRARY_STEPS,
        )
