"""Tunes of a command that does not behave as it did before. It prints its speed for --metric."""

import sys
import unittest

from cli import SCRIPTED_COMMAND, Cli, finding

SCRIPT = """
import os, pathlib, sys, time
way = sys.argv[1]
{}
while True:
    print("rate", rate, flush=True)
    time.sleep(0.05)
"""
TUNE = "--threads 1 --allocator default --watch 0.1s --confirm-rounds 3 --json"


class ChangedScript(Cli):
    def tune(self, flags="", status=0):
        line = f"{TUNE} {flags} --metric 'rate ([0-9.]+)' --set way=a,b"
        return self.run_json(f"{line} -- {sys.executable} s.py {{way}}", status)

    def write(self, text):
        (self.folder / "s.py").write_text(SCRIPT.format(text))

    def test_stored_probes_are_dropped_if_todays_config_disagrees_with_them(self):
        self.write("rate = dict(zip('ab', open('rates').read().split()))[way]")
        (self.folder / "rates").write_text("100.0 50.0")
        self.assertEqual(self.tune()["best"]["config"]["way"], "a")
        (self.folder / "rates").write_text("1000.0 2500.0")
        self.assertEqual(self.tune()["speedup"]["ratio"], 2.5)

    def test_a_setting_that_is_named_like_a_secret_still_tells_stores_apart(self):
        self.write("rate = 100.0 if way == 'a' else os.environ['MAX_TOKEN']")
        self.assertEqual(self.tune("--env MAX_TOKEN=50")["best"]["config"]["way"], "a")
        self.assertEqual(self.tune("--env MAX_TOKEN=300")["speedup"]["ratio"], 3)

    def test_a_probe_that_failed_is_tried_again(self):
        self.write("rate = 100.0 if way == 'a' else open('mended').read()")
        self.assertIn("FileNotFoundError", finding(self.tune(), "failed"))
        (self.folder / "mended").write_text("200.0")
        self.assertEqual(self.tune()["best"]["config"]["way"], "b")

    def test_a_script_that_fails_on_its_second_start_shows_its_traceback(self):
        self.write("os.mkdir('out' + way); rate = 100.0")
        document = self.tune("--allow-writes", status=1)
        self.assertIn("FileExistsError", finding(document, "failed"))
        self.assertEqual(finding(document, "nothing_fits"), "")

    def test_ranks_that_were_never_seen_still_get_a_split_that_fits(self):
        arguments = "--bs {batch_size=32} --accum {accumulation=1} --ranks 2"
        arguments += " --do out_of_memory --above 8"
        best = self.run_json(f"{TUNE} -- {sys.executable} {SCRIPTED_COMMAND} {arguments}")["best"]
        self.assertEqual(best["observed"]["global_batch"], 64)


if __name__ == "__main__":
    unittest.main()
