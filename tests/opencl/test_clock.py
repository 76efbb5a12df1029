"""`tonnage check` names the driver, and blames it for a clock that does not run."""

from shimmed import ShimTest

TIMED = ("check", "-o", "backend=opencl", "--device", "0", "--cases", "events/elapsed_*")


class Clock(ShimTest):
    def test_working_clock_is_believed_and_its_driver_is_named(self):
        report = self.report(*TIMED)
        self.assertEqual((report["passed"], report["skipped"]), (2, 0))
        driver = report["devices"][0]["driver"]
        self.assertRegex(driver, r"^Portable Computing Language \d+\.\d+")
        self.assertIn(driver, self.tonnage(*TIMED).stdout)
        self.assertEqual(self.report("info")["devices"][0]["driver"], driver)

    def test_clock_that_stands_still_gives_an_error_that_names_the_driver(self):
        for time in ("0", "3", "81985529216486895"):
            with self.subTest(time=time):
                report = self.report(*TIMED, code=1, SHIM_CLOCK=time)  # for nothing passed
                self.assertEqual((report["failed"], report["skipped"]), (0, 2))
                (skip,) = report["skips"]
                driver = report["devices"][0]["driver"]
                self.assertIn(f'the clock of the driver "{driver}"', skip["reason"])

    def test_failure_names_the_driver_of_its_device(self):
        full_device = {"SHIM_DRIVER": "amd", "SHIM_FREE_KIB": "1", "code": 1}
        report = self.report(*TIMED, **full_device)
        driver = report["devices"][0]["driver"]
        self.assertEqual([failure["driver"] for failure in report["failures"]], [driver])
        self.assertIn(f"(slabs), driver {driver}\n", self.tonnage(*TIMED, **full_device).stdout)
