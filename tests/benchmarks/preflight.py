"""How often `check` passes a healthy job, and how well it forecasts. Run nothing beside it."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from common import ROOT, autotune

SCRIPT = ROOT / "configs/examples/slow_input/train.py"


def call(folder: str, *arguments: object) -> float:
    """Returns the seconds that it took."""
    began = time.monotonic()
    command = [os.environ["AUTOTUNE"], *map(str, arguments)]
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return time.monotonic() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=20)
    parser.add_argument("--run-seconds", type=float, default=120)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tuned = Path(folder, "tuned.yaml")
        limits = ("--store", folder, "--workers", 4, "--max-probes", 1, "--confirm-rounds", 3)
        call(folder, "-o", tuned, *limits, "--", sys.executable, SCRIPT, "-j", "{workers=4}")
        steps = round(args.run_seconds / autotune("check", tuned)["soak"]["step_seconds"])
        flags = ("--steps", steps, "--time-limit", "1h", "--checkpoint-dir", folder)

        checks, runs = [], []
        for index in range(args.checks):
            checks.append(autotune("check", tuned, *flags))
            if index % 7 == 2:
                runs.append(call(folder, "run", tuned, "--", "--steps", steps))
    said = Counter((c["name"], c["status"]) for check in checks for c in check["checks"])
    print(f"{sum(check['passed'] for check in checks)} of {len(checks)} passed")
    print({key: count for key, count in said.items() if key[1] in ("warn", "fail")})
    print(f"a soak took at most {max(check['soak']['wall_seconds'] for check in checks):.0f} s")
    real = statistics.mean(runs)
    print(f"runs of {steps} steps took {', '.join(f'{seconds:.0f}' for seconds in runs)} s")
    print("forecasts:", ", ".join(f"{check['run_seconds'] / real - 1:+.0%}" for check in checks))


if __name__ == "__main__":
    main()
