"""Tunes a Keras script with the bare call, and holds the result against the script's own clock.

The script must print Keras's line for each validated epoch.
It then runs as it is, twice tuned, and again as it is.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from typing import Any


def own_clock(command: list[str]) -> tuple[float, float]:
    """Returns the seconds of the whole run, and the mean of its epochs after the first."""
    began, ends = time.perf_counter(), []
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as run:
        assert run.stdout is not None
        for line in run.stdout:
            if b"/step" in line and b"val_loss" in line:
                ends.append(time.perf_counter())
    assert run.returncode == 0 and len(ends) > 1, f"{command} did not print two validated epochs"
    return time.perf_counter() - began, (ends[-1] - ends[0]) / (len(ends) - 1)


def compare(name: str, result: dict[str, Any], runs: list[tuple[float, float]]) -> None:
    whole, epoch = (statistics.mean(each) for each in zip(*runs, strict=True))
    said = result["epoch_seconds"]
    print(f"{name}: {result['config']}")
    print(f"  an epoch: {said:.2f} s against {epoch:.2f} s, a speed of {epoch / said - 1:+.1%}")
    print(f"  the run: {result.get('run_seconds', 0):.1f} s against {whole:.1f} s; {runs}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="in quotes; KERAS_BACKEND chooses the back end")
    command = shlex.split(parser.parse_args().command)
    autotune = os.environ["AUTOTUNE"]
    with tempfile.TemporaryDirectory() as folder:
        file, began = f"{folder}/tuned.yaml", time.perf_counter()
        tune = [autotune, "--json", "--store", folder, "-o", file, "--", *command]
        tuned = json.loads(subprocess.run(tune, stdout=subprocess.PIPE, check=True).stdout)
        print(f"the tune took {time.perf_counter() - began:.0f} s: {tuned.get('speedup')}")
        for finding in tuned["findings"]:
            print(f"  {finding['message']}")
        today = [own_clock(command)]
        if tuned["best"]["config"] != tuned["baseline"]["config"]:
            compare("tuned", tuned["best"], [own_clock([autotune, "run", file]) for _ in range(2)])
        compare("as it is", tuned["baseline"], [*today, own_clock(command)])


if __name__ == "__main__":
    main()
