"""The wheel's size, and the seconds from `pip install` of it to a first measurement.

Each install goes into a new virtual environment, with an empty cache and an empty store. The clock
stops when `autotune measure` has ended, which is some steps after the first that it measured.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import ROOT

# The bare environment has no PyTorch, so this trains a line by gradient descent in plain Python.
TRAIN = """
import random, time
weight = 0.0
while True:
    began = time.perf_counter()
    batch = [random.random() for _ in range(50_000)]
    weight -= 0.1 * sum((weight * x - 3 * x) * x for x in batch) / len(batch)
    print(f"{len(batch) / (time.perf_counter() - began):.0f} samples/s", flush=True)
"""


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Environment:
    def __init__(self, folder: Path, variables: dict[str, str]) -> None:
        self.folder = folder
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        (folder / "train.py").write_text(TRAIN)
        self.variables = os.environ | variables
        self.variables |= {"XDG_CACHE_HOME": f"{folder}/cache", "XDG_STATE_HOME": f"{folder}/state"}

    def run(self, program: str, *words: str) -> str:
        command = [str(self.folder / "bin" / program), *words]
        return subprocess.check_output(command, cwd=self.folder, env=self.variables, text=True)

    def time(self, title: str, wheel: Path | None, workload: list[str]) -> None:
        began, cpu_before = time.monotonic(), cpu_seconds()
        if wheel:
            self.run("pip", "install", "--quiet", "--no-index", str(wheel))
        installing = time.monotonic() - began
        (probe,) = json.loads(self.run("autotune", "measure", "--json", *workload))["probes"]
        if probe["status"] != "ok":
            sys.exit(f"{title}: {probe}")
        seconds, cpu = time.monotonic() - began, cpu_seconds() - cpu_before
        print(f"{title}: {seconds:.1f} s ({installing:.1f} s in pip), {cpu:.1f} CPU s", flush=True)


def build_wheel(folder: Path) -> Path:
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "-w", folder, ROOT], check=True)
    return next(folder.glob("train_autotune-*.whl"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wheel", type=Path, help="by default it is built from the checkout")
    parser.add_argument("--torch", help="a Python with PyTorch; by default that of the tests")
    parser.add_argument("--model", default="mlp")
    options = parser.parse_args()
    torch = options.torch or subprocess.check_output([ROOT / "scripts/python"], text=True).strip()

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        wheel = (options.wheel or build_wheel(folder)).resolve()
        print(f"{wheel.name}: {wheel.stat().st_size / 2**20:.1f} MiB", flush=True)
        command = ["--metric", r"(\d+) samples/s", "--", "bin/python", "train.py"]
        Environment(folder / "bare", {}).time("a command", wheel, command)

        with_torch = Environment(folder / "torch", {"AUTOTUNE_TORCH": os.path.abspath(torch)})
        model = ["--model", options.model]
        with_torch.time(f"{options.model}, building the worker", wheel, model)
        with_torch.time(f"{options.model} again", None, model)


if __name__ == "__main__":
    main()
