"""The reports that a notebook shows."""

import tempfile
from html.parser import HTMLParser
from pathlib import Path

import tonnage
from support import OnDevice

LABEL = '<script>"$a$"&amp;'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = {}, ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] = dict(attributes)

    def handle_data(self, data):
        self.text += data


class Reports(OnDevice):
    def test_it_lists_devices_budgets_arenas_and_labels(self):
        with self.device.budget("cache", "8MiB"), self.device.arena("model") as _arena:
            _kept = [self.stream.alloc("1MiB", label="keys") for _ in range(2)]
        text = str(self.context.report())
        self.assertRegex(text, r"0: .* 2 MiB +2 MiB .* 64 MiB +3%")
        self.assertRegex(text, r"cache +0 +2 MiB +2 MiB +8 MiB +0 +25%")
        self.assertRegex(text, r"model +0 +awake +2 MiB")
        self.assertRegex(text, r"keys +0 +2 +2 MiB")

    def test_many_labels_are_summed_up(self):
        _kept = [self.stream.alloc(100 - index, label=str(index)) for index in range(22)]
        self.assertRegex(str(self.context.report()), r"\(2 more\) +2 +159 B")

    def test_labels_stay_text(self):
        _kept = self.stream.alloc(1, label=LABEL), self.device.arena(LABEL)
        page = Page(self.context._repr_html_())
        self.assertNotIn("script", page.tags)
        self.assertEqual(page.text.count(LABEL), 2)

    def test_a_trace_shows_as_the_commands_page(self):
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder, "a run.trace")
            with tonnage.open(backend="emu", record=trace) as context:
                context.device().stream.alloc("3MiB", label="weights")
            report = tonnage.report(trace)
            self.assertEqual(Page(report._repr_html_()).tags["iframe"]["srcdoc"], report.html)
            self.assertIn("weights", report.html)
            self.assertRaisesRegex(ValueError, "missing", tonnage.report, Path(folder, "missing"))
