"""emu.topology: pastes of amd-smi topology, as amdsmi_cli writes it in each version."""

import json
import textwrap

from emulated import MachineTest, access, each_line, links

# They need not rise, and on some machines only the domain differs.
ADDRESSES = ["0002:0c:00.0", "0000:af:00.0", "0001:0c:00.0"]
TYPES = ["SELF XGMI N/A", "XGMI SELF PCIE", "UNKNOWN PCIE SELF"]
LINKS = ["self xgmi none", "xgmi self pcie", "none pcie self"]
ANSWERS = ["ENABLED ENABLED N/A", "ENABLED ENABLED DISABLED", "DISABLED ENABLED ENABLED"]
ACCESS = ["110", "110", "011"]


def table(title, rows, addresses=ADDRESSES):
    lines = [["", *addresses], *([label, *row.split()] for label, row in zip(addresses, rows))]
    text = "".join(" ".join(word.ljust(12) for word in line).rstrip() + "\n" for line in lines)
    return f"{title}:\n{text}" if title else text


def uniform(title, diagonal, word):
    rows = [" ".join(diagonal if a == b else word for b in range(3)) for a in range(3)]
    return table(title, rows)


ACCESS_TABLE = table("ACCESS TABLE", ANSWERS)
LINK_TABLE = table("LINK TYPE TABLE", TYPES)
OTHERS = [
    uniform("WEIGHT TABLE", "0", "15"),
    uniform("HOPS TABLE", "0", "N/A"),
    uniform("NUMA BW TABLE", "N/A", "50000-50000"),
    uniform("NUMA BW TABLE", "N/A", "AMDSMI_STATUS_NOT_SUPPORTED - Feature not supported"),
    uniform("CACHE COHERANCY TABLE", "SELF", "NC"),
    uniform("ATOMICS TABLE", "SELF", "64,32"),
    uniform("DMA TABLE", "SELF", "T"),
    uniform("BI-DIRECTIONAL TABLE", "SELF", "N/A"),
]
LEGEND = "\nLegend:\n  SELF = Current GPU\n  ENABLED / DISABLED = Link is enabled or disabled\n"
WHOLE = "".join([ACCESS_TABLE, *OTHERS[:2], LINK_TABLE, *OTHERS[2:], LEGEND])

NEIGHBOURS = f"""GPU: 0
    BDF: {ADDRESSES[0]}
    LINK_TYPE: XGMI
LINK METRIC TABLE:
       bdf           bit_rate  link_type  GPU0         GPU1
GPU0   {ADDRESSES[0]}  32 Gb/s   XGMI
GPU LINK PORT STATUS:
GPU0   {ADDRESSES[0]}  X  X  X  U
XGMI LINK STATUS:
        bdf            GPU0          GPU1
GPU0\t{ADDRESSES[0]}   SELF          N/A
NIC_LINK_TYPE_TABLE:
             {" ".join(ADDRESSES)}
0000:51:00.0 PCIE PCIE X_NUMA
"""


def pairs(row):
    return {f"gpu_{gpu}": word for gpu, word in enumerate(row.split())}


OLD_JSON = [
    {
        "gpu": gpu,
        "link_accessibility": pairs(ANSWERS[gpu]),
        "weight": pairs("0 15 40"),
        "link_type": pairs(TYPES[gpu]),
        "numa_bandwidth": pairs("N/A N/A N/A"),
    }
    for gpu in range(3)
]
NEW_JSON = [
    {
        "gpu": gpu,
        "bdf": ADDRESSES[gpu],
        "links": [
            {"gpu": to, "bdf": ADDRESSES[to], "weight": 0, "link_status": status, "link_type": kind}
            for to, (status, kind) in enumerate(zip(ANSWERS[gpu].split(), TYPES[gpu].split()))
        ],
    }
    for gpu in range(3)
]


def reversed_keys(objects):
    return [dict(reversed(each.items())) for each in objects]


def as_text(value, indent=""):
    if not isinstance(value, dict):
        return f" {value}"
    return "".join(f"\n{indent}{k.upper()}:{as_text(v, indent + '    ')}" for k, v in value.items())


OLD_TEXT = "\n".join(map(as_text, OLD_JSON)).lstrip()


class AmdSmi(MachineTest):
    KEY = "emu.topology"

    def shape(self, paste):
        report = self.read(paste)
        return links(report), access(report)

    def test_every_way_of_pasting_the_tables_reads_the_same(self):
        untitled = "".join(line for line in WHOLE.splitlines(True) if "TABLE" not in line)
        forms = [
            WHOLE,
            WHOLE.lower(),
            WHOLE.upper(),
            WHOLE.replace("\n", "\r\n\r\n"),
            WHOLE + WHOLE,
            untitled,
            " ".join(WHOLE.split()),
            *(textwrap.fill(WHOLE, width, break_on_hyphens=False) for width in (30, 40, 80)),
            each_line("> {}", WHOLE),
            each_line("[12:00:01.5] INFO {}", WHOLE),
            each_line("| {} |", WHOLE),
            json.dumps({"topology": WHOLE}),
            f"{ADDRESSES[0]} is slow; see this table:\n{untitled}",
            NEIGHBOURS + WHOLE + NEIGHBOURS,
        ]
        for number, form in enumerate(forms):
            with self.subTest(number):
                self.assertEqual(self.shape(form), (LINKS, ACCESS))

    def test_either_table_will_do_alone_with_or_without_its_title(self):
        pcie = ["self pcie pcie", "pcie self pcie", "pcie pcie self"]
        for paste in (LINK_TABLE, table("", TYPES)):
            self.assertEqual(self.shape(paste), (LINKS, ["110", "111", "011"]))
        for paste in (ACCESS_TABLE, table("", ANSWERS)):
            self.assertEqual(self.shape(paste), (pcie, ACCESS))
        apart = table("", ["SELF N/A N/A", "N/A SELF XGMI", "N/A XGMI SELF"])
        self.assertEqual(self.shape(apart)[1], ["100", "011", "011"])

    def test_each_other_table_alone_says_which_to_paste(self):
        self.assert_faults([(other, 2, '"Link Type" table of amd-smi') for other in OTHERS])

    def test_sharing_between_virtual_machines_is_not_access(self):
        host = table("LINK_TYPE_TABLE", TYPES) + uniform("FB_SHARING_TABLE", "ENABLED", "DISABLED")
        self.assertEqual(self.shape(host), (LINKS, ["110", "111", "011"]))

    def test_one_gpu_and_partitions_of_one(self):
        tables = [("ACCESS TABLE", "ENABLED"), ("HOPS TABLE", "0"), ("LINK TYPE TABLE", "SELF")]
        single = "".join(table(title, [word], ADDRESSES[:1]) for title, word in tables)
        for paste in (single, table("", ["SELF"], ADDRESSES[:1])):
            self.assertEqual(self.shape(paste), (["self"], ["1"]))
        same = WHOLE.replace(ADDRESSES[1], ADDRESSES[0]).replace(ADDRESSES[2], ADDRESSES[0])
        self.assertEqual(self.shape(same), (LINKS, ACCESS))

    def test_its_access_goes_with_the_links_of_rocm_smi(self):
        rocm = " GPU0 GPU1 GPU2\nGPU0 0 XGMI XXXX\nGPU1 XGMI 0 PCIE\nGPU2 XXXX PCIE 0\n"
        for paste in (rocm + ACCESS_TABLE, WHOLE + rocm):
            self.assertEqual(self.shape(paste), (LINKS, ACCESS))

    def test_its_json_and_its_first_versions_read_the_same(self):
        first = OLD_TEXT.replace("ENABLED", "True").replace("DISABLED", "False")
        forms = [OLD_TEXT, first.replace("SELF", "0"), f"{OLD_TEXT}\n{OLD_TEXT}"]
        forms += [" ".join(OLD_TEXT.split()), each_line("INFO {}", OLD_TEXT)]
        forms += [f"{OLD_TEXT}\n{NEIGHBOURS}"]
        for data in (OLD_JSON, NEW_JSON):
            forms += [json.dumps(data, indent=4), json.dumps(data, separators=(",", ":"))]
            forms += [json.dumps(data, sort_keys=True)]
        for number, form in enumerate(forms):
            with self.subTest(number):
                self.assertEqual(self.shape(form), (LINKS, ACCESS))
        self.assertEqual(self.shape("GPU: 0\n LINK_TYPE:\n  GPU_0: SELF\n")[0], ["self"])

    def test_a_mistake_is_refused_with_its_line_and_cause(self):
        lines = LINK_TABLE.splitlines(keepends=True)
        first, second, third = ADDRESSES
        late = reversed_keys(NEW_JSON[0]["links"])
        many = "".join(f"GPU_{i}: XGMI\n" for i in range(1025))
        self.assert_faults(
            [
                ("".join(lines[:2]), 2, "no rows"),
                (ACCESS_TABLE + "".join(lines[:2]), 7, "no rows"),
                ("".join(lines[:2]) + ACCESS_TABLE, 2, "no rows"),
                ("".join(lines[2:]), 1, f"row of {first} fits no table"),
                ("".join(ACCESS_TABLE.splitlines(True)[3:]), 1, f"row of {second} fits no table"),
                ("".join(lines[:4]), 2, f"no row for {third}"),
                ("".join(lines[:3] + lines[4:]), 4, f"needs the row of {second}"),
                (LINK_TABLE[: -len("SELF\n")], 5, "ends after 2 of its 3"),
                (LINK_TABLE.replace("XGMI", "WARP"), 3, f'{first} to {second} it has "WARP"'),
                (ACCESS_TABLE.replace("DISABLED", "XGMI"), 4, "needs ENABLED or DISABLED"),
                (LINK_TABLE + LINK_TABLE.replace("N/A", "PCIE"), 7, "differs from the one"),
                (LINK_TABLE + ACCESS_TABLE.replace("af", "bf"), 7, "other GPUs"),
                (OLD_TEXT[: OLD_TEXT.index("GPU: 2")], 11, "ends in the entries of GPU2"),
                (OLD_TEXT[OLD_TEXT.index("GPU: 1") :], 3, "GPU1 to GPU0 is out of place"),
                (json.dumps(NEW_JSON).replace("PCIE", "WARP"), 1, 'GPU1 to GPU2 it has "WARP"'),
                (json.dumps(reversed_keys(OLD_JSON)), 1, "does not follow the number"),
                (json.dumps([{"gpu": 0, "links": late}]), 1, "does not follow the number"),
                (json.dumps(reversed_keys(NEW_JSON)), None, "no table of GPUs"),
                (f"GPU: 0\nLINK_TYPE:\n{many}", 3, "limit of 1024 GPUs"),
            ]
        )
