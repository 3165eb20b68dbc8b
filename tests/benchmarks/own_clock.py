"""Holds a tuned command's reported speed against three longer runs, by the script's own clock."""

import argparse
import json
import os
import re
import statistics
import subprocess
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tuned", type=Path, help="the output of a tune with --json")
    parser.add_argument("pattern", help="finds the script's figures; their mean is taken")
    parser.add_argument("unit", choices=("s/step", "ms/step", "steps/s", "samples/s"))
    parser.add_argument("--last", action="store_true", help="its last figure is the whole run's")
    parser.add_argument("--seconds", default="30", help="after which a run is ended")
    parser.add_argument("--more", default="", help="further arguments for the script")
    args = parser.parse_args()
    best = json.loads(args.tuned.read_text())["best"]
    samples = best["observed"]["samples_per_step"]

    rates = []
    for _ in range(3):
        run = [os.environ["AUTOTUNE"], "run", args.tuned, "--", *args.more.split()]
        output = subprocess.run(
            ["timeout", args.seconds, *run],
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        ).stdout
        figures = [float(figure) for figure in re.findall(args.pattern, output)]
        figure = figures[-1] if args.last else statistics.mean(figures[1:])
        steps = {"s/step": 1 / figure, "ms/step": 1000 / figure, "steps/s": figure}
        rates.append(samples * steps[args.unit] if args.unit in steps else figure)
    reported = best["samples_per_second"]
    own = ", ".join(f"{rate:.4g}" for rate in rates)
    print(f"{best['config']}: {samples} samples a step; reported {reported:.4g} samples/s")
    print(f"by its own clock {own}: {statistics.mean(rates) / reported - 1:+.1%}")


if __name__ == "__main__":
    main()
