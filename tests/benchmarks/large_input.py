"""What ten times the input costs, up to near each limit. The quickest of three runs counts."""

import itertools
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from common import ROOT, write_table

Arguments = list[str | Path]


def table(folder: Path, rows: int) -> Path:
    mixes = itertools.product(range(1, 1001), range(1, 101))
    return write_table(
        folder / "table.csv",
        [
            {"batch_size": batch, "accumulation": steps, "step_seconds": steps * (9 + batch) / 1e3}
            for batch, steps in itertools.islice(mixes, rows)
        ],
    )


def replay(folder: Path, rows: int) -> Arguments:
    return ["--replay", table(folder, rows), "--max-probes", "8"]


def predict(folder: Path, rows: int) -> Arguments:
    return ["predict", "--from", table(folder, rows), "--batch-size", "64"]


def job_file(folder: Path, words: int) -> Arguments:
    path = folder / "job.yaml"
    path.write_text("command:\n- echo\n" + "- word\n" * words)
    return ["--dry-run", "--job", path]


def space(_: Path, configs: int) -> Arguments:
    knobs = [f"k{n}" for n in range(round(math.log10(configs)))]
    values = [f"--set={knob}=0,1,2,3,4,5,6,7,8,9" for knob in knobs]
    pins = ["--threads", "1", "--allocator", "default"]
    return ["--dry-run", *values, *pins, "--", "echo", *(f"{{{knob}}}" for knob in knobs)]


def output(_: Path, lines: int) -> Arguments:
    script = f"seq -f 'step %020g of a long training run' {lines}; yes 'rate 5' | head -n 20"
    return ["measure", "--metric", r"rate (\d+)", "--", "sh", "-c", script]


CASES: dict[str, tuple[Callable[[Path, int], Arguments], int]] = {
    "rows replayed": (replay, 10_000),
    "rows fitted": (predict, 10_000),
    "values in a job file": (job_file, 40_000),
    "configs in the space": (space, 100_000),
    "lines of output": (output, 400_000),
}


def cost(folder: Path, arguments: Arguments) -> tuple[float, float]:
    """Seconds and MiB."""
    program = os.environ.get("AUTOTUNE", ROOT / "autotune")
    environment = os.environ | {"XDG_STATE_HOME": tempfile.mkdtemp(dir=folder)}
    start = time.perf_counter()
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([program, *arguments], env=environment, stdout=log, stderr=log) as run,
    ):
        _, status, usage = os.wait4(run.pid, 0)
    if status != 0:
        raise RuntimeError((folder / "log").read_text())
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    for name, (make, size) in CASES.items():
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            runs = [[cost(folder, make(folder, n)) for n in (size, 10 * size)] for _ in range(3)]
        small, large = map(min, zip(*runs, strict=True))
        print(
            f"{size} and {10 * size} {name}: {small[0]:.2f} and {large[0]:.2f} s "
            f"({large[0] / small[0]:.1f}x), {large[1]:.0f} MiB",
            flush=True,
        )


if __name__ == "__main__":
    main()
