"""Commands that end before a probe has seen enough, behind a wrapper that always exits with 0."""

import sys
import unittest

from cli import Cli, finding

TRAINER = """
import os, signal, sys, time, torch
batch, ending, samples = int(sys.argv[1]), sys.argv[2], int(sys.argv[3])
model = torch.nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for step in range(samples // batch):
    if batch >= 64 and step == 4:
        print("the last words", flush=True)
        exec(ending)
    time.sleep(0.02)
    model(torch.ones(batch, 4)).sum().backward()
    optimizer.step()
    print(f"speed {batch / 0.02}", flush=True)
"""


class EarlyEnd(Cli):
    def wrapped(self, ending, batch="{batch_size=16}", samples=10**6):
        (self.folder / "train.py").write_text(TRAINER)
        (self.folder / "run.sh").write_text(f'"{sys.executable}" train.py "$@" 2>&1 | tee log')
        return ["--", "sh", "run.sh", batch, ending, samples]

    def measured(self, ending, *flags):
        line = ["measure", "--json", *flags, *self.wrapped(ending, batch=64)]
        return self.run_json(line, status=1)["probes"][0]

    def test_a_death_is_a_failure_with_the_last_lines(self):
        for ending in ("1 / 0", "os.kill(os.getpid(), signal.SIGKILL)"):
            result = self.measured(ending)
            self.assertEqual(result["status"], "failed", ending)
            self.assertIn("| the last words", result["message"])

    def test_running_out_of_memory_keeps_its_name(self):
        self.assertEqual(self.measured("raise MemoryError")["status"], "out_of_memory")

    def test_a_traceback_shows_a_death_where_only_the_output_is_read(self):
        result = self.measured("1 / 0", "--metric", r"speed (\S+)")
        self.assertIn("ZeroDivisionError", result["message"])

    def test_a_config_that_gives_up_quietly_does_not_win(self):
        flags = ["--json", "--batch-size", "16,128", "--threads", "1", "--allocator", "default"]
        tuned = self.run_json([*flags, "--confirm-rounds", "3", *self.wrapped("sys.exit(0)")])
        self.assertEqual(tuned["best"]["config"]["batch_size"], 16)
        self.assertIn("ended by itself after 4 steps", finding(tuned, "failed"))

    def test_check_fails_a_run_that_ends_before_its_stated_length(self):
        line = ["check", "--json", "--steps", "100000", *self.wrapped("sys.exit(0)", batch=64)]
        checks = {check["name"]: check for check in self.run_json(line, status=1)["checks"]}
        self.assertIn("| the last words", checks["throughput"]["message"])

    def test_a_short_run_that_ends_as_it_should_is_measured(self):
        line = ["measure", "--json", *self.wrapped("pass", batch=64, samples=512)]
        self.assertEqual(self.run_json(line)["probes"][0]["steps_seen"], 8)


if __name__ == "__main__":
    unittest.main()
