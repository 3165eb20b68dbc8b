"""The worker beside the same training in Python, in interleaved rounds. Run nothing beside it.

All contestants of a model are alive at once, and all but one are stopped, so that a round takes
seconds and the host's drift falls on all alike.
"""

import argparse
import json
import math
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from common import Row

WORKER = [str(Path(os.environ["AUTOTUNE"]).with_name("autotune-probe"))]
PYTHON = [sys.executable, str(Path(__file__).with_name("python_training.py"))]
RETAIN = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 40)}
MODELS: dict[str, Row] = {
    "resnet18": {"image_size": 64, "batch_size": 16, "optimizer": "sgd"},
    "mobilenet_v2": {"image_size": 96, "batch_size": 16, "optimizer": "sgd"},
    "bert_tiny": {"batch_size": 8, "optimizer": "adamw"},
}
CONFIGS: dict[str, Row] = {
    "one process": {"replicas": 1, "threads": 2, "layout": "contiguous"},
    "two ranks": {"replicas": 2, "threads": 1, "layout": "contiguous"},
    "tuned": {"replicas": 1, "threads": 2, "layout": "channels_last", "allocator": "retain"},
}


class Training:
    def __init__(self, program: list[str], request: Row, stack: ExitStack) -> None:
        if request["replicas"] > 1:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            request = request | {"rendezvous": f"{folder}/r"}
        variables = {"OMP_NUM_THREADS": str(request["threads"])}
        variables |= RETAIN if request.get("allocator") == "retain" else {}
        self.ranks = [
            subprocess.Popen(
                [*program, json.dumps(request | {"rank": rank})],
                env=os.environ | variables,
                stdout=subprocess.DEVNULL if rank else subprocess.PIPE,
            )
            for rank in range(request["replicas"])
        ]
        stack.callback(self.signal, signal.SIGKILL)
        self.turn(4)

    def signal(self, number: int) -> None:
        for rank in self.ranks:
            rank.send_signal(number)

    def turn(self, steps: int) -> float:
        """The mean step. The first was cut in two by the stop."""
        self.signal(signal.SIGCONT)
        seconds = []
        for line in self.ranks[0].stdout or ():
            if (event := json.loads(line))["event"] == "step":
                seconds.append(event["step_seconds"])
            if len(seconds) > steps:
                break
        else:
            sys.exit(f"{self.ranks[0].args!r} ended with status {self.ranks[0].wait()}")
        self.signal(signal.SIGSTOP)
        return float(statistics.mean(seconds[1:]))


def ratio(these: list[float], those: list[float]) -> str:
    logs = [math.log(a / b) for a, b in zip(these, those, strict=True)]
    error = statistics.stdev(logs) / math.sqrt(len(logs))
    return f"{math.exp(statistics.mean(logs)):.2f} (standard error {error:.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=MODELS, nargs="+", default=list(MODELS))
    parser.add_argument("--rounds", type=int, default=10)
    args = parser.parse_args()
    for model in args.only:
        with ExitStack() as stack:
            runs = {
                (name, side): Training(program, {"model": model} | MODELS[model] | config, stack)
                for name, config in CONFIGS.items()
                for side, program in (("worker", WORKER), ("python", PYTHON))
            }
            times: dict[tuple[str, str], list[float]] = {key: [] for key in runs}
            for done in range(args.rounds):
                for key in list(runs)[:: -1 if done % 2 else 1]:
                    times[key].append(runs[key].turn(2))
        for name in CONFIGS:
            ours, theirs = times[name, "worker"], times[name, "python"]
            mean = f"{1000 * statistics.mean(ours):.0f} ms"
            print(f"{model}, {name}: {mean}; worker / Python {ratio(ours, theirs)}")
        for side in ("worker", "python"):
            gain = ratio(times["one process", side], times["tuned", side])
            print(f"{model}, gain of tuned in {side}: {gain}", flush=True)


if __name__ == "__main__":
    main()
