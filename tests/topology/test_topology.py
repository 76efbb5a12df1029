"""emu.topology: pastes of nvidia-smi and rocm-smi, as they reach a maintainer."""

import json
import textwrap

from emulated import MachineTest, access, each_line, emulating, links

from command import GIB, ROOT

PUBLIC = ROOT.parent / "shared" / "topologies"

NVIDIA = (
    "\t\x1b[4mGPU0\tGPU1\tGPU2\tNIC0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\x1b[0m\n"
    "GPU0\t X \tNV12\tSYS\tPIX\t0-7,16-23\t0\t\tN/A\n"
    "GPU1\tNV12\t X \tNODE\tPXB\t0-7,16-23\t0\t\tN/A\n"
    "GPU2\tSYS\tNODE\t X \tPHB\t8-15\t1\t\tN/A\n"
    "NIC0\tPIX\tPXB\tPHB\t X \n"
    "\nLegend:\n\n  X    = Self\n  NV#  = NVLinks\n\nNIC Legend:\n\n  NIC0: mlx5_0\n"
)
NVIDIA_LINKS = ["self nvlink pcie", "nvlink self pcie", "pcie pcie self"]
P2P = "  GPU0 GPU1 GPU2\n GPU0 X OK DR\n GPU1 GNS X U\n GPU2 OK TNS X\n"
NO_P2P = "  GPU0 GPU1 GPU2\n GPU0 X NS NS\n GPU1 NS X NS\n GPU2 NS NS X\n"
P2P_ACCESS = ["110", "010", "101"]
WEIGHTS = (
    "== Weight between two GPUs ==\n GPU2 GPU3 GPU5\nGPU2 0 15 N/A\nGPU3 15 0 9\nGPU5 N/A 9 0\n"
)
ROCM = (
    f"{WEIGHTS}\n== Link Type between two GPUs ==\n GPU2 GPU3 GPU5\n"
    "GPU2 0 XGMI XXXX\nGPU3 XGMI 0 PCIE\nGPU5 XXXX PCIE 0\n\nGPU[2] : (Topology) Numa Node: 0\n"
)


def table(count, word):
    """`word(row, column)` gives the entries off the diagonal."""
    rows = [" ".join("X" if a == b else word(a, b) for b in range(count)) for a in range(count)]
    heading = " ".join(f"GPU{i}" for i in range(count))
    return "\n".join([heading, *(f"GPU{i} {row}" for i, row in enumerate(rows))])


class Topology(MachineTest):
    KEY = "emu.topology"

    def test_published_outputs_give_what_is_expected(self):
        files = sorted(PUBLIC.rglob("*.expected"))
        if not files:
            self.skipTest(f"the published outputs are not in {PUBLIC}")
        for expected in files:
            with self.subTest(expected.stem):
                report = self.read(expected.with_suffix(".txt").read_bytes())
                rows = expected.read_text().splitlines()
                if expected.parent.name == "p2p":
                    wanted = ["".join("01"[word != "no"] for word in row.split()) for row in rows]
                    self.assertEqual(access(report), wanted)
                else:
                    self.assertEqual(links(report), rows)

    def test_every_way_of_pasting_reads_the_same(self):
        forms = [
            NVIDIA,
            NVIDIA.expandtabs(),
            NVIDIA.lower(),
            NVIDIA.replace("\n", "\r\n"),
            NVIDIA.replace("\n", "\r"),
            NVIDIA.replace("\n", "\n\n"),
            NVIDIA.replace("\t", "\u00a0"),
            NVIDIA.replace("\t", ";"),
            *(NVIDIA.replace("\x1b", escape) for escape in ("", "\ufffd", "^[", "\\033")),
            "\ufeff" + NVIDIA.lstrip(),
            ("\ufeff" + NVIDIA).encode("utf-16-le"),
            ("\ufeff" + NVIDIA).encode("utf-16-be"),
            "me@gpu0 ~ $ nvidia-smi topo -m\n\x1b[?2004l" + NVIDIA + "me@gpu0 ~ $ ",
            f"GPU0, GPU1 are slow, and GPU2 is not.\n```\n{NVIDIA}```\nWhy is GPU0 OK?",
            each_line("> {}", NVIDIA),
            each_line("[12:00:01] INFO {}", NVIDIA),
            each_line("| {} |", NVIDIA.replace("\t", " | ")),
            " ".join(NVIDIA.split()),
            textwrap.fill(NVIDIA.replace("\t", " "), 20),
            json.dumps({"topology": NVIDIA}),
            NVIDIA + NVIDIA,
        ]
        for form in forms:
            with self.subTest(form[:40]):
                report = self.read(form)
                self.assertEqual((links(report), access(report)), (NVIDIA_LINKS, ["111"] * 3))

    def test_prose_that_starts_like_a_row_is_ignored(self):
        sentences = [
            "GPU0 X server runs here",
            "GPU0 is slow. GPU0 X server runs here",
            "GPU0 GPU1 hang. GPU0 X server runs here, GPU1 is idle",
            "GPU0 is OK, GPU1 OK OK",
            "GPU1 x16, GPU0 x 8",
            "GPU0 PCIe 4, GPU1 PCIe x 16",
        ]
        for sentence in sentences:
            for paste in (f"{sentence}\n{NVIDIA}", f"{NVIDIA}{sentence}\n"):
                with self.subTest(sentence):
                    self.assertEqual(links(self.read(paste)), NVIDIA_LINKS)

    def test_of_rocm_only_the_link_types_count(self):
        report = self.read(ROCM)
        self.assertEqual(links(report), ["self xgmi none", "xgmi self pcie", "none pcie self"])
        self.assertEqual(access(report), ["110", "111", "011"])

    def test_a_single_gpu_of_either_tool(self):
        for paste in ("GPU0 CPU Affinity\nGPU0 X 0-7", "Weight\n GPU0\nGPU0 0\n" * 3):
            self.assertEqual(links(self.read(paste)), ["self"])

    def test_a_table_of_access_is_directed_and_leaves_the_links(self):
        for paste in (NVIDIA + P2P, P2P + NVIDIA):
            report = self.read(paste)
            self.assertEqual((links(report), access(report)), (NVIDIA_LINKS, P2P_ACCESS))
        alone = self.read(" GPU0 GPU1\nGPU0 True False\nGPU1 True True\n")
        self.assertEqual((links(alone), access(alone)), (["self pcie", "pcie self"], ["10", "11"]))

    def test_a_table_that_is_not_about_access_is_ignored(self):
        questions = ["a", "n", "p", "N", "nvl", "NVLink", "atomics", "pci", "prop", "n:", "\nn"]
        commands = [f"-p2p {question}" for question in questions]
        for command in [*commands, "--p2pstatus=n", "--p2pstatus nvl -i 0,1", "\u2013p2p n"]:
            with self.subTest(command):
                report = self.read(f"{NVIDIA}$ nvidia-smi topo {command}\n{NO_P2P}")
                self.assertEqual(access(report), ["111"] * 3)
        self.assertEqual(access(self.read(f"topo -p2p a\n{NO_P2P}{P2P}")), P2P_ACCESS)

    def test_reads_writes_and_prose_after_the_flag_mean_access(self):
        for question in ("r", "w", "rw", "read", "write", "now says", "and got", "prints:"):
            with self.subTest(question):
                self.assertEqual(access(self.read(f"topo -p2p {question}\n{P2P}")), P2P_ACCESS)

    def test_commands_in_a_row_go_with_their_tables_in_order(self):
        for paste in (
            f"topo -p2p r; topo -p2p n\n{P2P}{NO_P2P}",
            f"topo -m\ntopo -p2p n\ntopo -p2p r\ntopo -p2p a\n{NVIDIA}{NO_P2P}{P2P}{NO_P2P}",
            f"{'Not -p2p n. ' * 20}But topo -p2p r says:\n{P2P}",
            f"-p2p n says NS.\n{NVIDIA}{P2P}",
        ):
            with self.subTest(paste[:40]):
                self.assertEqual(access(self.read(paste)), P2P_ACCESS)

    def test_sizes_are_one_for_all_or_one_for_each(self):
        for sizes, wanted in (("80GiB", [80] * 3), ("2x24GiB,8GiB", [24, 24, 8])):
            devices = self.read(NVIDIA, f"emu.devices={sizes}")["devices"]
            self.assertEqual([device["total_bytes"] / GIB for device in devices], wanted)
        for count in (2, 4):
            words = self.words(NVIDIA, f"emu.devices={count}x8GiB")
            self.assert_refused(words, f"machine.txt has 3 GPUs, but emu.devices lists {count}")

    def test_a_mistake_is_refused_with_its_line_and_cause(self):
        lines = NVIDIA.splitlines(keepends=True)
        self.assert_faults(
            [
                (" \n", None, "it is empty"),
                (b"\x89PNG\0", None, "not plain text"),
                ("bash: nvidia-smi: command not found", None, "no table of GPUs"),
                (lines[0], 1, "no rows"),
                ("".join(lines[1:]), 1, "row of GPU0 fits no table"),
                ("".join(lines[:3]), 1, "no row for GPU2"),
                ("".join(lines[:3]) + "GPU2 SYS\n", 4, "ends after 1 of its 3"),
                ("".join(lines[:2] + lines[3:]), 3, "needs the row of GPU1"),
                (NVIDIA.replace("GPU2\tNIC0", "NIC0"), 4, "row of GPU2 fits no table"),
                (NVIDIA.replace("\tNODE\tPXB", "\tWARP\tPXB"), 3, 'GPU1 to GPU2 it has "WARP"'),
                (NVIDIA.replace("\tNODE\tPXB", "\tOK\tPXB"), 3, '"OK", and needs a link'),
                (NVIDIA.replace("GPU1\tNV12\t X", "GPU1\tNV12"), 3, "needs the diagonal"),
                (NVIDIA.replace(" X \tNV12", " X \tWARP"), 2, 'GPU0 to GPU1 it has "WARP"'),
                (WEIGHTS, 2, '"Link Type"'),
                (P2P + P2P.replace("DR", "OK"), 5, "differs from the one at line 1"),
                (P2P + table(2, lambda a, b: "SYS"), 5, "other GPUs than the one at line 1"),
                (" ".join(f"GPU{i}" for i in range(1025)), 1, "limit of 1024 GPUs"),
            ]
        )

    def test_a_file_that_cannot_be_read_is_refused(self):
        with (self.folder / "huge").open("wb") as huge:
            huge.truncate((64 << 20) + 1)
        for path, cause in (("absent", "No such file"), (".", "directory"), ("huge", "64 MiB")):
            self.assert_refused(emulating(f"emu.topology={path}"), f": {path}: ", cause)

    def peer_lines(self, words):
        text = self.tonnage(*words).stdout.split("\nPeers\n")[1].split("\n\n")[0]
        return [" ".join(line.split()) for line in text.splitlines()]

    def test_a_few_devices_show_as_a_grid_with_notes(self):
        self.assertEqual(
            self.peer_lines(self.words(NVIDIA + P2P))[:5],
            [
                "from \\ to 0 1 2",
                "0 self nvlink pcie[1]",
                "1 nvlink[2] self pcie[1]",
                "2 pcie pcie[1] self",
                "[1] No access: the driver offers no access in this direction.",
            ],
        )

    def test_many_devices_show_as_bands(self):
        islands = table(17, lambda a, b: "NV4" if a // 8 == b // 8 else "SYS")
        self.assertEqual(
            self.peer_lines(self.words(islands)),
            [
                "nvlink from 0-7 to 0-7",
                "pcie from 0-7 to 8-16",
                "nvlink from 8-15 to 8-15",
                "pcie from 8-15 to 0-7, 16",
                "pcie from 16 to 0-15",
            ],
        )
        most = self.peer_lines(emulating("emu.devices=1024x1GiB"))
        self.assertEqual(most, ["pcie from 0-1023 to 0-1023"])
