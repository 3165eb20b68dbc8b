"""The kit's own command, on parts that fail or hang on cue."""

import json
import shutil
import subprocess
import sys
import tarfile
import time
import unittest
from contextlib import suppress
from pathlib import Path

from cli import ROOT, Cli

PARTS = {
    "good": 'part.compare("speed", 150, "in theory", 100, tolerance=0.1)',
    "crashes": 'part.require("it began", True); part.output("false")',
    "refuted": 'part.require("it holds", False); part.require("it went on", True)',
    "silent": "pass",
    "hangs": 'part.require("it began", True); part.run("sh", "-c", "echo $$ >pid; exec sleep 600")',
}


def is_running(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    return False


class Run(Cli):
    def setUp(self):
        super().setUp()
        self.kit = self.folder / "tests/kit"
        shutil.copytree(ROOT / "tests/kit", self.kit, ignore=shutil.ignore_patterns("parts"))
        (self.folder / "version").write_text("1")
        (self.kit / "parts").mkdir()
        (self.kit / "build.py").write_text(f"def run(part): {PARTS['good']}")
        for name, body in PARTS.items():
            (self.kit / f"parts/{name}.py").write_text(f"def run(part): {body}")

    def start(self, line):
        command = [sys.executable, self.kit / "run.py", *line.split()]
        return self.spawn(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def parts(self, folder="results"):
        document = json.loads((self.folder / folder / "results.json").read_text())
        return {part["name"]: part for part in document["parts"] if part["name"] != "build"}

    def statuses(self, folder="results"):
        return {name: part["status"] for name, part in self.parts(folder).items()}

    def test_a_part_that_fails_stops_no_other_and_fails_the_command(self):
        summary = self.finish(self.start("crashes refuted silent good"), status=1)
        failed = dict.fromkeys(("crashes", "refuted", "silent"), "failed")
        self.assertEqual(self.statuses(), failed | {"good": "passed"})
        self.assertEqual(summary, (self.folder / "results/summary.txt").read_text())
        self.assertIn(
            "outside  speed: 150 samples/s against 100 samples/s in theory, +50.0%", summary
        )
        self.assertIn("These are CPU figures", summary)
        self.assertIn("passed   it went on", summary)
        with tarfile.open(self.folder / "results/logs.tar.gz") as logs:
            self.assertIn(b"false exited with 1", logs.extractfile("./crashes/log.txt").read())

    def test_a_part_that_hangs_is_ended_with_its_processes_and_keeps_its_figures(self):
        process = self.start("hangs")
        pid = self.folder / "work/runs/hangs/pid"
        while not (pid.exists() and pid.read_text()) and process.poll() is None:
            time.sleep(0.05)
        process.terminate()
        self.finish(process, status=130)
        self.assertEqual(self.statuses(), {"hangs": "unfinished"})
        self.assertEqual(self.parts()["hangs"]["figures"][0]["name"], "it began")
        while is_running(pid.read_text().strip()):
            time.sleep(0.05)

    def test_the_deadline_is_kept(self):
        self.finish(self.start("hangs good --seconds 2"), status=1)
        self.assertEqual(self.statuses(), {"hangs": "out of time", "good": "out of time"})

    def test_parts_that_were_run_apart_add_up_until_the_kit_changes(self):
        self.finish(self.start("refuted"), status=1)
        self.finish(self.start("good --results later"))
        self.assertEqual(self.statuses("later"), {"refuted": "failed", "good": "passed"})
        (self.folder / "version").write_text("2")
        self.finish(self.start("good"))
        self.assertEqual(self.statuses(), {"good": "passed"})

    def test_bad_arguments_are_refused_before_anything_runs(self):
        for line, cause in (("god", "no part 'god'"), ("--results version/x", "cannot write")):
            process = self.start(line)
            self.assertIn(cause, process.communicate()[1])
            self.assertEqual(process.returncode, 2)
        self.assertFalse((self.folder / "work").exists())


if __name__ == "__main__":
    unittest.main()
