"""What the benchmarks share: the three swept jobs, tables, and calling autotune."""

import csv
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SWEEPS = Path(__file__).resolve().parent / "sweeps"
RESULT_ENDINGS = ("_seconds", "_bytes", "_per_second", "status", "message")

Row = dict[str, Any]


@dataclass(frozen=True)
class Job:
    model: str
    size_flags: tuple[str, ...]
    global_batch: int
    smallest_batch: int

    @property
    def flags(self) -> list[str]:
        return ["--model", self.model, *self.size_flags]

    @property
    def table(self) -> Path:
        return SWEEPS / f"{self.model}.csv"


JOBS = (
    Job("resnet18", ("--image-size", "32"), 256, 8),
    Job("mobilenet_v2", ("--image-size", "96"), 64, 2),
    Job("bert_tiny", (), 32, 1),
)


def autotune(*arguments: object, store: Path | None = None, directory: str = "") -> dict[str, Any]:
    """Runs one command and returns its document. Without `store`, it starts from an empty one."""
    command = [os.environ.get("AUTOTUNE", str(ROOT / "autotune")), *map(str, arguments)]
    command.insert(command.index("--") if "--" in command else len(command), "--json")
    with tempfile.TemporaryDirectory() as folder:
        state = {"XDG_STATE_HOME": str(store or folder)}
        done = subprocess.run(
            command,
            cwd=directory or folder,
            env=os.environ | state,
            capture_output=True,
            text=True,
            check=False,
        )
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr}")
    document: dict[str, Any] = json.loads(done.stdout)
    return document


def measure(
    flags: Sequence[object], configs: Sequence[Row], *more: object, directory: str = ""
) -> list[Row]:
    """Times exactly these configs, in this order."""
    with tempfile.TemporaryDirectory() as folder:
        points = write_table(Path(folder, "points.csv"), configs)
        probes: list[Row] = autotune("measure", *flags, "--at", points, *more, directory=directory)[
            "probes"
        ]
    return probes


def read_table(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write_table(path: Path, rows: Sequence[Row]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def config_of(row: Row) -> Row:
    return {name: value for name, value in row.items() if not name.endswith(RESULT_ENDINGS)}


def global_batch(row: Row) -> int:
    return int(row["batch_size"]) * int(row.get("accumulation", 1)) * int(row.get("replicas", 1))


def throughput(row: Row) -> float:
    return global_batch(row) / float(row["step_seconds"]) if row["step_seconds"] else 0.0
