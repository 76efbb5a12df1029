"""When backend=auto takes Vulkan's devices, and what `tonnage info` says of the rest."""

import os

from command import CommandTest

# The driver lists them against the order of the bus.
HIGH, LOW = "0000:c2:00.0", "0000:3b:00.0"
NVIDIA = f"cards=10de@{HIGH},10de@{LOW}"
MODELS = f"cards=10de@{HIGH}/4090,10de@{LOW}/3060"
LAVAPIPE = {"VK_INSTANCE_LAYERS": ""}


class Choosing(CommandTest):
    def setUp(self):
        super().setUp()
        for name in ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"):
            os.environ.pop(name, None)

    def column(self, key, *options, part="devices", **variables):
        words = [word for option in options for word in ("-o", option)]
        return [row[key] for row in self.report("info", *words, **variables)[part]]

    def assert_keeps(self, cards, rows):
        for variables, kept in rows:
            with self.subTest(variables):
                self.assertEqual(self.column("pci_address", TEST_GPU=cards, **variables), kept)

    def test_gpus_are_taken_only_without_another_device_or_a_fallback(self):
        self.assertEqual(self.column("selector"), ["vulkan:0", "vulkan:1"])
        self.assertEqual(self.column("selector", "fallback=emu"), ["emu:0"])
        self.assertEqual(self.column("backend", STANDIN_CUDA_DEVICES="1GiB"), ["cuda"])

    def test_lavapipe_is_taken_only_when_it_is_named(self):
        self.assertEqual(self.column("type", **LAVAPIPE), [])
        self.assertEqual(self.column("type", "devices=vulkan:0", **LAVAPIPE), ["cpu"])
        self.assertIn("cpu", self.column("type", "backend=vulkan", **LAVAPIPE))

    def test_info_says_what_naming_it_would_add(self):
        cuda = {"STANDIN_CUDA_DEVICES": "1GiB", "STANDIN_CUDA_PCI_BUSES": "3b", "TEST_GPU": NVIDIA}
        for_cuda = ("devices=cuda:0", "budget=cuda:0=1GiB", "pool.remap=on")
        twins = self.column("same_card_as", *for_cuda, part="left_out", **cuda)
        self.assertEqual(twins, [None, "cuda:0"])
        text = self.tonnage("info", **cuda).stdout
        self.assertRegex(text, r"Left out by backend=auto\n.*\n +vulkan:0 +gpu .*Vulkan stand-in")
        self.assertIn("To add them, set backend=cuda,vulkan\n", text)
        self.assertEqual(self.column("selector", part="left_out"), [])
        self.assertEqual(self.column("selector", "backend=emu", part="left_out"), [])

    def test_nvidias_indexes_follow_the_bus(self):
        name = "CUDA_VISIBLE_DEVICES"
        rows = [("", []), ("-1", []), ("0", [LOW]), ("1,0", [HIGH, LOW]), ("GPU-c2c2", [HIGH])]
        self.assert_keeps(NVIDIA, [({name: value}, kept) for value, kept in rows])

    def test_index_that_could_mean_either_card_gives_neither(self):
        by_bus = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
        rows = [
            ({"CUDA_VISIBLE_DEVICES": "0"}, []),
            ({"CUDA_VISIBLE_DEVICES": "0", **by_bus}, [LOW]),
            ({"CUDA_VISIBLE_DEVICES": "0,1"}, [HIGH, LOW]),
            ({"CUDA_VISIBLE_DEVICES": "GPU-3b"}, [LOW]),
        ]
        self.assert_keeps(MODELS, rows)

    def test_each_variable_hides_only_its_vendors_cards(self):
        amd = (
            "ROCR_VISIBLE_DEVICES",
            "HIP_VISIBLE_DEVICES",
            "CUDA_VISIBLE_DEVICES",
            "GPU_DEVICE_ORDINAL",
        )
        rows = [({name: "-1"}, [LOW]) for name in amd]
        rows += [({"ZE_AFFINITY_MASK": "1"}, [HIGH]), ({"ZE_AFFINITY_MASK": ""}, [HIGH, LOW])]
        rows += [({"HIP_VISIBLE_DEVICES": "0", "CUDA_VISIBLE_DEVICES": "-1"}, [HIGH, LOW])]
        self.assert_keeps(f"cards=1002@{HIGH},8086@{LOW}", rows)

    def test_amds_indexes_follow_its_kernel_driver(self):
        for index, bus in enumerate((0xC2, 0x3B)):
            node = f"sys/class/kfd/kfd/topology/nodes/{index}"
            (self.folder / node).mkdir(parents=True)
            (self.folder / "dev/dri").mkdir(parents=True, exist_ok=True)
            self.write("", f"dev/dri/renderD{index}")
            self.write(
                f"simd_count 4\nlocation_id {bus << 8}\n"
                f"drm_render_minor {index}\nunique_id {bus}\n",
                f"{node}/properties",
            )
        kfd = {"LD_PRELOAD": os.environ["TEST_SHIM"], "SHIM_ROOT": str(self.folder)}
        rows = [
            ({"HIP_VISIBLE_DEVICES": "0"}, []),
            ({"HIP_VISIBLE_DEVICES": "0", **kfd}, [HIGH]),
            ({"ROCR_VISIBLE_DEVICES": "1,0", "HIP_VISIBLE_DEVICES": "0", **kfd}, [LOW]),
            ({"ROCR_VISIBLE_DEVICES": "GPU-000000000000003b", **kfd}, [LOW]),
        ]
        self.assert_keeps(f"cards=1002@{HIGH},1002@{LOW}", rows)

    def test_hidden_card_is_explained_and_can_be_named(self):
        hidden = {"TEST_GPU": NVIDIA, "CUDA_VISIBLE_DEVICES": "-1"}
        reasons = self.column("reason", part="backends", **hidden)
        self.assertIn("CUDA_VISIBLE_DEVICES hides its GPUs", str(reasons))
        self.assertEqual(self.column("pci_address", "backend=vulkan", **hidden), [HIGH, LOW])
        self.assert_refused(("info", "-o", f"devices={LOW}"), "hides others", **hidden)
