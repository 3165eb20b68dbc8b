import subprocess
import unittest

from cli import BIN, Cli


class Library(Cli):
    def output(self, program, *arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return self.finish(self.spawn([BIN / program, *arguments], **pipes))

    def assert_measured(self, program):
        flags = ["measure", "--json", "--allow-writes", "--batch-size", 8]
        for ranks in (1, 2):
            (run,) = self.run_json([*flags, "--", BIN / program, "{batch_size}", ranks])["probes"]
            self.assertEqual(run["status"], "ok", run)
            self.assertEqual(run["observed"]["steps_by"], "program")
            self.assertEqual(run["observed"]["samples_per_step"], 8 * ranks)
            # It sleeps for 1 ms and 2 ms. Of two ranks, only one reports its phases.
            self.assertGreaterEqual(run["step_seconds"], 0.002)
            if ranks == 1:
                self.assertGreaterEqual(run["input_seconds"], 0.001)
                self.assertGreaterEqual(run["compute_seconds"], 0.002)

    def test_the_search_finds_the_same_winner_and_gain(self):
        winner = "accumulation=2 batch_size=32 fused=Apex-v2 1000 3\n"
        self.assertEqual(self.output("released_api"), winner)

    def test_steps_go_unreported_outside_a_probe(self):
        self.assertEqual(self.output("released_api", "8", "2"), "50 steps\n")

    def test_a_program_built_with_todays_header_is_measured(self):
        self.assert_measured("released_api")

    def test_a_program_built_with_the_releases_header_is_measured(self):
        self.assert_measured("released_api_frozen")


if __name__ == "__main__":
    unittest.main()
