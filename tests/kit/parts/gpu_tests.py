"""The tests that `scripts/test -L gpu` runs, each in a process of its own as under CTest."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from part import BIN, ROOT, Part
from records import Figure

SKIPPED = 77
TEST_SECONDS = 150  # A test that hangs leaves time for the others.


def tests_in(file: Path) -> Iterator[str]:
    suite = ""
    for kind, name in re.findall(r"^(class|    def) (\w+)", file.read_text(), re.M):
        if kind == "class":
            suite = name
        elif name.startswith("test_"):
            yield f"{suite}.{name}"


def run(part: Part) -> None:
    variables = {"AUTOTUNE_TEST_BIN": str(BIN), "PYTHONPATH": str(ROOT / "tests/support")}
    for file in sorted(ROOT.glob("tests/kit/gpu/*_test.py"), reverse=True):
        for test in tests_in(file):
            done = part.run("timeout", TEST_SECONDS, sys.executable, file, test, **variables)
            needed = 2 if test.startswith("TwoGpus.") else 1
            if done.returncode == SKIPPED and part.gpus < needed:
                part.add(
                    Figure(test, "skipped", "needs two GPUs" if needed == 2 else "needs a GPU")
                )
            else:
                causes = {0: "", SKIPPED: "skipped in spite of the GPU", 124: "out of time"}
                part.require(test, done.returncode == 0, causes.get(done.returncode, "see the log"))
