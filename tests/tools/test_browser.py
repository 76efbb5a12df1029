"""The report's page, as Chromium shows it."""

import os
import unittest
from urllib.parse import quote

from browser import Browser, find_browser
from command import MIB, ROOT, CommandTest
from test_recordings import recording
from test_report import LABELLED

HOSTILE = [
    b"<script>document.title='run'</script>",
    b"</title></svg></table><img src=x>",
    b"'\"><b id=made>&amp;<!--",
    "é漢字".encode() * 100,
]
ODD = {b"bad \xff\xc3 line\nend": "bad \\xFF\\xC3 line\\x0Aend", b"\xe2\x80\xae": "\\xE2\\x80\\xAE"}


def luminance(colour):
    """Of "rgb(R, G, B)", as WCAG defines it."""
    parts = [int(part) / 255 for part in colour[4:-1].split(",")]
    linear = [
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts
    ]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


class Page(CommandTest):
    @classmethod
    def setUpClass(cls):
        program = find_browser()
        if not program:
            missing = AssertionError if os.environ.get("TEST_NEED_BROWSER") else unittest.SkipTest
            raise missing("neither chromium nor google-chrome is installed, other than as a snap")
        cls.browser = Browser(program)
        cls.addClassCleanup(cls.browser.close)

    def show(self, trace, code=0, **view):
        """Opens the trace's page, which must fetch nothing and log nothing. Returns its JSON."""
        page = self.folder / "page.html"
        found = self.report("report", trace, "-o", page, code=code)
        self.browser.open(page, **view)
        asked = {each["request"]["url"] for each in self.browser.seen("Network.requestWillBeSent")}
        self.assertEqual(asked - {"data:,"}, {page.as_uri()})
        self.assertEqual(self.browser.seen("Log.entryAdded"), [])
        return found

    def each(self, selector, value="e.textContent"):
        return self.browser.evaluate(
            f"[...document.querySelectorAll('{selector}')].map(e=>{value})"
        )

    def boxes(self, selector):
        return self.each(selector, "e.getBoundingClientRect().toJSON()")

    def test_it_gives_the_refusal_the_figures_and_the_holders(self):
        found = self.show(self.write(LABELLED), code=1)
        self.assertEqual(self.each("#message"), [found["refusal"]["message"]])
        self.assertIn("Refused at line 10: logits", self.each("#refusal")[0])
        figures = dict(zip(self.each("dt"), self.each("dd")))
        self.assertEqual((figures["peak live"], figures["budget"]), ("40 MiB", "64 MiB"))
        rows = self.each("#holders tbody tr", "[...e.cells].slice(0,4).map(c=>c.textContent)")
        self.assertEqual(rows[0], ["weights", "1", "24 MiB", "85.7%"])
        self.assertEqual(rows[1:], [["unlabelled, 4 MiB each", "1", "4 MiB", "14.3%"]])

    def test_the_chart_is_to_the_scale_of_its_axis(self):
        found = self.show(self.write(LABELLED), code=1)
        ticks = dict(zip(self.each("#timeline .y"), self.boxes("#timeline .y")))
        zero, high = (ticks[text]["y"] + ticks[text]["height"] / 2 for text in ("0", "64 MiB"))
        self.assertGreater(zero - high, 150)
        for selector, level in {
            "svg .limit": 64 * MIB,
            ".band": 40 * MIB,
            ".reserved": found["peak_reserved_bytes"],
        }.items():
            top = min(box["top"] for box in self.boxes(selector))
            self.assertAlmostEqual(top, zero - (zero - high) * level / (64 * MIB), delta=1)

    def test_the_map_paints_each_address_in_its_holders_colour(self):
        self.show(self.write(LABELLED), code=1)
        weights, unlabelled = self.each("#holders i", "getComputedStyle(e).backgroundColor")
        self.assertNotEqual(weights, unlabelled)
        self.assertEqual(self.each("#map .y")[:2], ["0", "10 MiB"])
        rows, (strip,) = self.boxes("#map .y"), self.boxes("#map svg")

        def paint_at(mib):
            x, row = strip["x"] + strip["width"] * (mib % 10) / 10, rows[mib // 10]
            there = f"document.elementFromPoint({x},{row['y'] + row['height'] / 2})"
            return self.browser.evaluate(f"[{there}.classList[0],getComputedStyle({there}).fill]")

        self.assertEqual(paint_at(3), ["piece", unlabelled])
        for mib in (9, 31):
            self.assertEqual(paint_at(mib), ["piece", weights])
        kinds = [paint_at(mib)[0] for mib in (5, 7, 33, 79)]
        self.assertEqual(kinds, ["cache", "cache", "request", "request"])

    def test_users_text_stays_text_and_within_a_narrow_window(self):
        labels = [*HOSTILE, *ODD]
        lines = [f"a {i} {(20 - i) * MIB} 0 label={quote(label)}" for i, label in enumerate(labels)]
        refused = f"refused {1 << 40} 0 label={quote(HOSTILE[2])}"
        device = f"device 0 {1 << 30} none 0 name={quote(HOSTILE[1])}"
        name = "<img src=x>&lt;\udcff.trace"
        self.show(self.write(recording(*lines, refused, device=device), name), code=1, width=320)
        self.assertEqual(self.each("script,img,#made"), [])
        shown = [label.decode() for label in HOSTILE] + list(ODD.values())
        self.assertEqual(self.each("#holders bdi"), shown)
        self.assertIn(shown[1], self.each("#message")[0])
        self.assertIn(shown[2], self.each("#refusal")[0])
        self.assertIn(shown[1], "".join(self.each(".piece title")))
        for text in (*self.each("h1"), self.browser.evaluate("document.title")):
            self.assertIn("<img src=x>&lt;\\xFF.trace", text)
        self.assertEqual(self.each("html", "e.scrollWidth"), [320])

    def test_a_real_trace_fits_any_window(self):
        for width in (320, 1600):
            found = self.show(ROOT / "examples" / "gpt2-train.trace", width=width)
            self.assertEqual(len(self.each(".piece")), len(found["map"]))
            for box in self.boxes("svg,.plot span,td,li"):
                self.assertTrue(0 <= box["left"] <= box["right"] <= width, box)
            self.assertGreater(min(box["width"] for box in self.boxes("svg")), 200)

    def test_text_is_readable_in_light_and_in_dark(self):
        for scheme in ("light", "dark"):
            self.show(self.write(LABELLED), code=1, scheme=scheme)
            grounds = self.each("body,#refusal", "getComputedStyle(e).backgroundColor")
            self.assertEqual(luminance(grounds[0]) > 0.5, scheme == "light")
            for ink in set(self.each("h1,p,b,td,th,dt,span,li", "getComputedStyle(e).color")):
                for ground in grounds:
                    darker, lighter = sorted((luminance(ink), luminance(ground)))
                    self.assertGreater((lighter + 0.05) / (darker + 0.05), 4.5, (ink, ground))
