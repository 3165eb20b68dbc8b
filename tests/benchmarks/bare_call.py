"""Times a command as it is, compiled, tuned by hand, tuned by the bare call, and with its offers.

The runs are real and take turns, so give the command a working directory that it may write to.
Each round has a seed of its own, which shows how far the loss differs from run to run.
"""

import argparse
import itertools
import json
import math
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from common import ROOT, autotune
from whole_run import wall_seconds

WATCHING = Path(__file__).resolve().parent / "losses"
CHECKPOINTS = (".pt", ".pth", ".ckpt", ".safetensors", ".tar")
PRINT_TENSORS = """
import sys, torch, safetensors.torch
def show(value, path=""):
    if isinstance(value, torch.nn.Module): value = value.state_dict()
    if torch.is_tensor(value) and value.dim(): print(path, value.shape, value.dtype)
    for key in value if isinstance(value, dict) else (): show(value[key], f"{path}/{key}")
for name in sys.argv[1:]:
    safe = name.endswith("safetensors")
    show(safetensors.torch.load_file(name) if safe else torch.load(name, weights_only=False))
"""


@dataclass
class Run:
    seconds: float
    losses: list[float]
    tensors: set[str]  # Those of its checkpoints, as a Python without autotune loads them.


def run(command: list[str], seed: int, python: str | None) -> Run:
    began = time.time()
    with tempfile.NamedTemporaryFile("r") as file:
        variables = f"LOSS_SEED={seed}", f"LOSS_FILE={file.name}"
        seconds = wall_seconds("env", f"PYTHONPATH={WATCHING}", *variables, *command)
        losses = [float(line) for line in file]
    saved = [p for p in Path().rglob("*") if p.suffix in CHECKPOINTS and p.stat().st_mtime > began]
    shown = subprocess.check_output([python, "-c", PRINT_TENSORS, *saved]) if python else b""
    return Run(seconds, losses, set(shown.decode().splitlines()))


def switched(switches: dict[str, object], command: list[str]) -> list[str]:
    path = f"PYTHONPATH={ROOT}/probes/hook:{WATCHING}"
    return ["env", f"AUTOTUNE_SWITCHES={json.dumps(switches)}", path, *command]


def distance(one: Run, other: Run) -> float:
    """Returns the root mean square of the steps' differences, as a share of the mean loss."""
    apart = math.dist(one.losses, other.losses) / math.sqrt(len(one.losses))
    return apart / statistics.mean(one.losses)


def distances(pairs: Iterable[tuple[Run, Run]]) -> str:
    return ", ".join(f"{distance(*pair):.2%}" for pair in pairs)


def print_sameness(today: list[Run], tuned: list[Run]) -> None:
    same_seed, two_seeds = zip(today, tuned, strict=False), itertools.combinations(today, 2)
    print(
        f"over {len(tuned[0].losses)} steps the loss differs by {distances(same_seed)}, "
        f"and by {distances(two_seeds)} between two seeds"
    )
    others = len(tuned[0].tensors ^ today[0].tensors)
    print(f"its checkpoints hold {len(tuned[0].tensors)} kinds of tensor, and {others} differ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=shlex.split, help="as it runs today, in one argument")
    parser.add_argument("--by-hand", type=shlex.split, help="the same with flags chosen by hand")
    parser.add_argument("--switches", type=json.loads, default={}, help="those chosen by hand")
    parser.add_argument("--compiled", action="store_true", help="also time torch.compile alone")
    parser.add_argument("--tuned", help="the file of an earlier bare call")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        file = args.tuned or f"{folder}/tuned.yaml"
        if not args.tuned:
            autotune("--store", folder, "-o", file, "--", *args.command, directory=".")
        tuned = [os.environ["AUTOTUNE"], "run", file]
        commands = {"as it is": args.command, "bare call": tuned}
        if "offers: []" not in Path(file).read_text():
            commands["with offers"] = [*tuned, "--allow", "precision,batch,order"]
        if args.by_hand:
            commands["by hand"] = switched(args.switches, args.by_hand)
        if args.compiled:
            commands["compiled"] = switched({"compile": "on"}, args.command)
        # The command as it is runs first and last, so that a drift of the host favours nobody.
        order = [*list(commands) * args.rounds, "as it is"]
        runs: dict[str, list[Run]] = {name: [] for name in commands}
        for name in order:
            is_compared = name in ("as it is", "bare call") and not runs[name]
            python = args.command[0] if is_compared else None
            runs[name].append(run(commands[name], len(runs[name]), python))
            print(f"{name}: {runs[name][-1].seconds:.1f} s", file=sys.stderr)
    seconds = {
        name: statistics.geometric_mean(r.seconds for r in own) for name, own in runs.items()
    }
    for name, own in seconds.items():
        print(f"{name}: {seconds['as it is'] / own:.2f}x ({own:.0f} s)")
    print_sameness(runs["as it is"], runs["bare call"])


if __name__ == "__main__":
    main()
