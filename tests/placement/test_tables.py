"""Tables of layers, as people and spreadsheets save them."""

from planning import PlanTest, rig

PLAIN = "name,bytes,cost\nembed,2101346304,0.5\nlayer.0,4096,1050.25\n"
LAYERS = [("embed", 2101346304), ("layer.0", 4096)]
SEMICOLONS = "name;bytes;cost\nembed;{};{}\nlayer.0;{};{}\n"


class Tables(PlanTest):
    def test_every_way_of_saving_it_reads_the_same(self):
        forms = {
            "Windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
            "old Mac, no last line end": PLAIN.strip().replace("\n", "\r"),
            "Unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
            "big-endian": ("\ufeff" + PLAIN).encode("utf-16-be"),
            "spaces and case": PLAIN.replace(",", " ,\u00a0").replace("name", "Name"),
            "title and gaps": "sep=,\nMy model,,\n\n" + PLAIN.replace("\n", ",,\n,,\n# note\n"),
            "other columns": "#,cost,Size (bytes),Layer\n1,.5,2101346304,embed\n"
            "2,1.05025e3,4KiB,layer.0",
            "quotes": PLAIN.replace("2101346304", '"2,101,346,304"').replace("embed", '"embed"'),
            "German": SEMICOLONS.format("2.101.346.304", "0,5", "4.096", "1.050,25"),
            "French": SEMICOLONS.format("2\u202f101\u202f346\u202f304", "0,5", "4 096", "1 050,25"),
            "floats": PLAIN.replace("2101346304", "2.101346304E+09").replace("4096", "4096.0"),
            "fenced": f"Here it is:\n\n```csv\n{PLAIN}```\n",
            "Markdown": "| name | bytes | cost |\n|:--|--:| --- |\n"
            "| embed | 2,101,346,304 | 0.5 |\n| layer.0 | 4 KiB | 1050.25 |\n",
            "no header": PLAIN.partition("\n")[2],
            "joined": PLAIN.replace("layer.0", "\ufeffname,bytes,cost\nlayer.0"),
            "units": PLAIN.replace("embed", ",(bytes),(ms)\nembed"),
            "total": PLAIN + "Total,2101350400,1050.75\n",
        }
        for form, content in forms.items():
            with self.subTest(form):
                report = self.plan(self.write(content, "model.csv"), "1TiB")
                self.assertEqual([(row["name"], row["bytes"]) for row in report["layers"]], LAYERS)
                self.assertEqual(report["devices"][0]["time"], 1050.75)

    def test_names_are_kept_as_written(self):
        name = 'a "b", ü\n👩'
        content = 'name,bytes\n"a ""b"", ü\n👩",7\n'
        for encoding in ("utf-8", "utf-16"):
            self.assertEqual(self.layers(self.write(content.encode(encoding), "t")), [(name, 7)])

    def test_no_row_vanishes(self):
        for names in (
            "вход середина выход",
            "#1 #2 #3",
            "a b ***",
            "``` --- ```b",
            "a b sum.0",
            "  ",
        ):
            with self.subTest(names):
                rows = list(zip(names.split(" "), (1, 1, 2)))
                self.assertEqual(self.layers(self.table(*rows)), rows)
        rows = [("a", 1), ("b", 1), ("", 2), ("c", 1)]
        self.assertEqual(self.layers(self.table(*rows)), rows)

    def test_a_layer_may_be_named_like_a_total_and_equal_the_rows_above(self):
        anywhere = ("residual sum", "sum pooling", "Summe der Experten", "sum (residual)")
        tables = [(f"a,b,{name}{rest}", (1, 1, 2, 1)) for name in anywhere for rest in ("", ",c")]
        tables += [(f"a,{name},c", (1, 1, 1)) for name in ("sum", "total variation", *anywhere)]
        tables += [("a,b,total variation,c", (1, 1, 5, 1)), ("a,weighted sum", (1, 1))]
        for names, sizes in tables:
            with self.subTest(names):
                rows = list(zip(names.split(","), sizes))
                self.assertEqual(self.layers(self.table(*rows)), rows)
        self.assertIn('Counted "weighted sum" as a layer', self.output("model.csv", "1G"))

    def test_a_total_does_not_count_and_is_reported(self):
        plain = ("Total bytes", "total_size", "Model total:", "SUM (all)", "Sum of layers", "Итого")
        rows = [("a", 1), ("b", 3)]
        for name in (*plain, "Llama 3 total", "Total (fp16)", ""):
            with self.subTest(name):
                table = self.table(*rows, (name, 4))
                self.assertEqual(self.layers(table), rows)
                found = self.passed_over(table, "kind", "line", "text", "bytes")
                self.assertEqual(found, [("total", 4, name, 4)])
        self.assertEqual(self.layers(self.table(("a", 1), ("Total", 1))), [("a", 1)])
        self.assertEqual(self.layers(self.table(*rows, ("Encoder total", 4), *rows)), rows * 2)

    def test_any_other_line_that_could_be_a_layer_is_reported(self):
        cases = {
            "a,1\n\nb,2\nname,bytes\nc,3\n": [("title", 1), ("title", 3)],
            "a;1\nname,bytes\nc,3\n": [("title", 1)],
            "# a,1\nb,2\n#c,.5K\nd,1\n## e,+1": [("comment", 1), ("comment", 3), ("comment", 5)],
            "bytes,name\n1,a\n#####,b\n# 2K,c\n": [("comment", 4)],
            'name,bytes\na,1\n",2\n",3\n': [("quoted", 3)],
            'name,bytes,note\na,1,"x\nb,2,y"\n# c,1\n': [("quoted", 2), ("comment", 4)],
            "Llama 3\n1,name,bytes\n# in 2 parts, or more\n2,a,1\n": [],
        }
        for content, expected in cases.items():
            with self.subTest(content):
                self.assertEqual(self.passed_over(self.write(content), "kind", "line"), expected)

    def test_every_output_format_says_what_was_passed_over(self):
        table = self.table(("a", 2048), *[("total", 2048)] * 12)
        said = 'assed over line 3, "total": it is the total of the rows above'
        self.assertIn(said, self.output(table, "1G"))
        self.assertIn("Passed over 2 more", self.output(table, "1G"))
        for flags, code in ((("--device-map",), 0), (("--tensor-split",), 0), (rig("1K"), 1)):
            self.assertIn(said, self.tonnage("plan", table, *rig("1G"), *flags, code=code).stderr)

    def test_a_long_table_comes_from_standard_input_and_needs_no_cost(self):
        content = "name,bytes\n" + "".join(f"layer.{i},256\n" for i in range(10000))
        self.assertEqual(self.counts("-", "2x1GiB", "--fastest", stdin=content), [5000, 5000])

    def test_what_is_wrong_or_doubtful_is_refused_with_its_line(self):
        mistakes = {
            "": "the file is empty",
            "name,bytes\n": "no layers",
            "name,megabytes\na,5\n": "no row has the headings",
            "name,bytes,bytes\na,1,2\n": ":1: two columns are headed bytes",
            "name,bytes\na,1\nb,-5\n": ':3: bytes "-5" of "b" is negative',
            "name,bytes\na,\n": "is empty",
            "name,bytes\na,1\nb,--\n": ':3: bytes "--" of "b" is not a number',
            "name,bytes\na,12 parsecs\n": "is not a number",
            "name,bytes\na,1.711\n": "is not a whole number",
            "name,bytes\na,2.10135E+09\n": "may have been rounded",
            f"name,bytes\na,{2**64}\n": "is too large",
            f"name,bytes\na,{2**60}\nb,1\n": ":3: the sizes add up to over 1 EiB",
            "name,bytes\na,1,000\n": ":2: the row has 3 cells",
            'name,bytes\n"a,1\nb,2\n': ":2: a quote is never closed",
            "name,bytes,cost\na,1,nan\n": 'cost "nan"',
            "name,bytes,cost\na,1,1e999\n": "is too large",
            "name;bytes;cost\na;1;1,500\n": ':2: cost "1,500" could have a decimal mark',
            "name,bytes\na,1\nb,1\ntotal,3\n": "is not the sum",
            "name,bytes\nTotal bytes,2\na,1\nb,1\n": "is not the sum",
            "name,bytes\na,1\nb,1\nLlama total,3\n": "is not the sum",
            "name,bytes\na,1\nb,bytes\n": ':3: bytes "bytes" of "b" is not a number',
            "name,bytes\n#a,1\nb,1\n": ":2: the row could be a comment",
            f"name,bytes\n{'n' * 1024},1\n": "over 1023 bytes",
            "name,bytes\na\0,1\n": "it has a zero byte",
            "PK\3\4": "zip archive",
        }
        for content, phrase in mistakes.items():
            with self.subTest(content[:40]):
                self.assert_unreadable(self.write(content, "model.csv"), phrase)
