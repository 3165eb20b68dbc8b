"""Holds `plan` against a measurement table: plan_table.py TABLE FLAGS_OF_PLAN...

The table's knobs are given to each call. Rows with a parameter server are left out.
"""

import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile

KNOBS = ("batch_size", "replicas", "precision")


def estimate_of(row: dict[str, str], flags: list[str], folder: str) -> list[float]:
    knobs = [f"--{knob}={row[knob]}" for knob in KNOBS if knob in row]
    line = [os.environ["AUTOTUNE"], "plan", "--json", "-o", f"{folder}/plan.yaml", *flags, *knobs]
    given = json.loads(subprocess.run(line, capture_output=True).stdout)["plans"][0]["baseline"]
    return [given["step_seconds"], *given["step_interval"]]


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with open(sys.argv[1], newline="") as file:
        rows = [row for row in csv.DictReader(file) if row.get("strategy") != "parameter_server"]
    ratios, covered = [], 0
    with tempfile.TemporaryDirectory() as folder:
        for row in rows:
            seconds, low, high = estimate_of(row, sys.argv[2:], folder)
            ratios.append(seconds / float(row["step_seconds"]))
            covered += low <= float(row["step_seconds"]) <= high
    error = statistics.mean(abs(ratio - 1) for ratio in ratios)
    print(f"mean error {error:.0%}, bias {statistics.median(ratios) - 1:+.0%}", end=", ")
    print(f"{covered} of {len(rows)} within the interval")


if __name__ == "__main__":
    main()
