"""What a part is given to work with. `python part.py FILE` runs the part in that file."""

import json
import os
import runpy
import shlex
import subprocess
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from gpu.driver import gpu_names
from records import Figure, append_figure, figure_line

ROOT = Path(__file__).resolve().parents[2]
INSTALL = ROOT / "install"
WORK = ROOT / "work"
BIN = WORK / "bin"

Document = dict[str, Any]


class Part:
    """A part runs in a folder of its own, and all that it prints or leaves there is kept."""

    def __init__(self) -> None:
        self.folder = Path.cwd()
        self.gpus = len(gpu_names())
        self.device = "cuda" if self.gpus else "cpu"

    def run(self, *command: object, **variables: str) -> subprocess.CompletedProcess[str]:
        """Logs the command and all of its output, and returns what it printed to stdout."""
        words = [str(word) for word in command]
        print(f"\n$ {shlex.join(words)}", flush=True)
        began = time.monotonic()
        done = subprocess.run(words, env=os.environ | variables, stdout=subprocess.PIPE, text=True)
        print(f"{done.stdout}[status {done.returncode}, {time.monotonic() - began:.1f} s]")
        return done

    def output(self, *command: object, **variables: str) -> str:
        """The same for a command that must succeed."""
        done = self.run(*command, **variables)
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(done.args[:2])} exited with {done.returncode}")
        return done.stdout

    def autotune(self, subcommand: str, *arguments: object) -> Document:
        """Returns the command's document, also if it says that nothing fits or a check failed."""
        done = self.run(INSTALL / "bin/autotune", subcommand, "--json", *arguments)
        if done.returncode not in (0, 1) or not done.stdout:
            raise RuntimeError(f"autotune {subcommand} exited with {done.returncode}")
        document: Document = json.loads(done.stdout)
        return document

    def add(self, figure: Figure) -> None:
        print(figure_line(figure), flush=True)
        append_figure(self.folder, figure)

    def require(self, claim: str, holds: bool, note: str = "") -> None:
        """The part goes on if the claim does not hold, and fails in the end."""
        self.add(Figure(claim, "passed" if holds else "failed", note))

    def compare(
        self,
        name: str,
        value: float,
        reference_name: str,
        reference: float | None,
        unit: str = " samples/s",
        tolerance: float | None = None,
        note: str = "",
    ) -> None:
        """A measurement outside its tolerance is marked, but fails nothing, as hosts are noisy."""
        status = "measured"
        if tolerance and reference:
            status = "within" if abs(value / reference - 1) <= tolerance else "outside"
            note = "; ".join(filter(None, [f"tolerance {tolerance:.0%}", note]))
        self.add(Figure(name, status, note, value, unit, reference_name, reference))


def main() -> None:
    part = Part()
    try:
        runpy.run_path(sys.argv[1])["run"](part)
    except Exception as error:
        traceback.print_exc()
        part.require("it runs to its end", False, f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
