"""What the pool holds on traces of real workloads, with no budget and in a tight one."""

from command import MIB, ROOT, CommandTest

SHARED = ROOT.parent / "shared" / "traces"
REMAP, SLABS = "pool.remap=on", "pool.remap=off"


class Checks:
    """A subclass gives the `traces`."""

    def replay(self, trace, *options, passes=1):
        # A slow run would otherwise last long enough for cache to decay.
        words = [word for option in ("pool.decay=1h", *options) for word in ("-o", option)]
        return self.report("replay", trace, "--passes", passes, *words)

    def test_with_no_budget_it_holds_little_and_a_third_pass_makes_no_driver_call(self):
        for trace in self.traces:
            for mode, ratio, slack in ((REMAP, 1.35, 128 * MIB), (SLABS, 1.6, 0)):
                with self.subTest(trace=trace.name, mode=mode):
                    report = self.replay(trace, mode, passes=3)
                    most = ratio * report["peak_live_bytes"] + slack
                    self.assertLessEqual(report["peak_reserved_bytes"], most)
                    self.assertEqual(report["last_pass_driver_calls"], 0)

    def test_a_tight_budget_is_enough_and_no_larger_one_fails(self):
        for trace in self.traces:
            peak = self.replay(trace)["peak_live_bytes"]
            for mode, ratios in ((REMAP, (1.02, 1.1)), (SLABS, self.slab_ratios)):
                for ratio in ratios:
                    with self.subTest(trace=trace.name, mode=mode, ratio=ratio):
                        budget = int(ratio * peak)
                        options = (mode, "emu.devices=256GiB", f"budget={budget}")
                        report = self.replay(trace, *options)
                        self.assertLessEqual(report["peak_reserved_bytes"], budget)


class Example(Checks, CommandTest):
    traces = (ROOT / "examples" / "gpt2-train.trace",)
    slab_ratios = (1.1, 1.11, 1.13, 1.16, 1.2, 1.25, 1.3, 1.4, 1.5, 1.6, 1.8, 2, 3, 4.1)


class Shared(Checks, CommandTest):
    # minimalloc's trace is a packing puzzle, not a real workload.
    traces = tuple(p for p in sorted(SHARED.glob("*.trace")) if "minimalloc" not in p.name)
    slab_ratios = (1.1, 1.14, 1.2, 1.35, 1.6, 2.2)

    def setUp(self):
        if not self.traces:
            self.skipTest(f"there are no traces in {SHARED}")
        super().setUp()
