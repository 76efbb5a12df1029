"""The command on the CUDA stand-in, set up as machines of other kinds."""

from command import CommandTest

CUDA = ("-o", "backend=cuda")
ONE_WAY = {"STANDIN_PEERS": "0-1", "STANDIN_FAST_LINKS": "0-1,1-0"}


class Gpus(CommandTest):
    def test_info_gives_the_directed_matrix(self):
        peers = self.report("info", *CUDA, **ONE_WAY)["peers"]
        access = [[peer["access"] for peer in row] for row in peers]
        self.assertEqual(access, [[True, True], [False, True]])
        self.assertIn("no access", peers[1][0]["reason"])
        text = self.tonnage("info", *CUDA, **ONE_WAY).stdout
        self.assertRegex(text, rf"0 +self +{peers[0][1]['link']}\n +1 +\w+\[1\] +self\n")
        self.assertIn(f"[1] No access: {peers[1][0]['reason']}.", text)

    def test_check_passes_around_a_corrupt_link_and_reports_it(self):
        words = ("check", *CUDA, "-o", "pool.remap=on", "--cases", "peers/*")
        report = self.report(*words, STANDIN_CORRUPT_LINKS="1-0")
        self.assertEqual([link["access"] for link in report["links"]], [True, True])
        reasons = "\n".join(skip["reason"] for skip in report["skips"])
        self.assertRegex(reasons, "from cuda:1 to cuda:0: .*wrong bytes")

    def test_check_suits_any_page_size_and_never_fills_a_gpu(self):
        words = ("check", *CUDA, "-o", "pool.remap=on", "--cases", "pool/*,refusals/*")
        for page in ("64KiB", "32MiB"):
            with self.subTest(page):
                report = self.report(*words, STANDIN_DEVICES="2GiB", STANDIN_PAGE=page)
                reasons = "\n".join(skip["reason"] for skip in report["skips"])
                self.assertIn("other programs may need the memory", reasons)
                self.assertEqual("too large for the sizes" in reasons, page == "32MiB")

    def test_check_runs_only_slabs_without_virtual_memory(self):
        words = ("check", *CUDA, "--device", 0, "--cases", "devices/each*")
        report = self.report(*words, STANDIN_PAGE="0")
        self.assertEqual([run["pool"] for run in report["runs"]], ["slabs"])
