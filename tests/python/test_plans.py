"""Plans."""

import tonnage
from support import MIB, OnDevice
from tonnage import Layer, Plan, Stage


class Plans(OnDevice):
    def test_capacities_alone_are_enough(self):
        plan = Plan(["1GiB"] * 6, ["8GiB", 4 << 30])
        self.assertEqual(plan.layer_stages, (0, 0, 0, 0, 1, 1))
        self.assertEqual((plan.stages[1].layers, plan.stages[1].nbytes), ((4, 5), 2 << 30))
        self.assertRegex(str(plan), r"1 +4 to 5 +2 GiB +4 GiB +50%")
        self.assertRaisesRegex(ValueError, "no device", plan.apply)

    def test_each_goal_changes_the_plan(self):
        def stages(**options):
            stages = [Stage(capacity="8GiB"), Stage(capacity="8GiB", speed=5)]
            return Plan(["1GiB"] * 6, stages, **options).layer_stages

        self.assertEqual(stages(), (0, 0, 0, 1, 1, 1))
        self.assertEqual(stages(fastest=True), (0, 1, 1, 1, 1, 1))
        self.assertEqual(len(set(stages(fewest_stages=True))), 1)
        self.assertEqual(stages(strategy="single"), (0,) * 6)
        self.assertEqual(stages(strategy="fixed"), (0, 0, 0, 0, 1, 1))

    def test_a_model_that_does_not_fit_is_refused_or_spills(self):
        self.assertRaises(tonnage.OutOfMemoryError, Plan, ["1GiB"] * 3, ["2GiB"])
        self.assertEqual(Plan(["1GiB"] * 3, ["2GiB"], spill=True).layer_stages, (0, 0, None))

    def test_applying_allocates_each_buffer_on_its_device(self):
        layers = [Layer("30MiB", "first", cache="1MiB"), Layer("40MiB", "second"), "1GiB"]
        stages = [Stage(self.device, scratch="2MiB"), self.context.device(1)]
        buffers = Plan(layers, stages, spill=True).apply()
        where = [
            [each and (each.stream.device.index, each.nbytes // MIB) for each in kind]
            for kind in buffers
        ]
        self.assertEqual(where, [[(0, 30), (1, 40), None], [(0, 1), None, None], [(0, 2), None]])
        del buffers
        self.assertEqual(self.live(), 0)
