"""Holds `check`'s forecast, or a tune's gain, against a command's own wall time.

The command runs for real in the working directory, so give it a folder that it may write to.
"""

import argparse
import os
import shlex
import subprocess
import tempfile
import time

from common import autotune


def wall_seconds(*command: str) -> float:
    began = time.monotonic()
    subprocess.run(command, capture_output=True, check=True)
    return time.monotonic() - began


def forecast(command: list[str]) -> None:
    began = time.monotonic()
    checked = autotune("check", "--", *command, directory=".")
    took = time.monotonic() - began
    said = ", ".join(c["name"] for c in checked["checks"] if c["status"] in ("warn", "fail"))
    real = wall_seconds(*command)
    print(
        f"check took {took:.0f} s and forecast {checked['run_seconds']:.0f} s; the run took "
        f"{real:.0f} s: {checked['run_seconds'] / real - 1:+.1%}. Remarks: {said or 'none'}"
    )


def gain(command: list[str], flags: list[str], today: list[str], pairs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/tuned.yaml"
        tuned = autotune("--store", folder, "-o", file, *flags, "--", *command, directory=".")
        if not tuned["speedup"]:
            print(f"no gain is claimed; confirmed: {tuned['confirmed']}")
            return
        run = os.environ["AUTOTUNE"], "run", file
        ratios = [f"{wall_seconds(*today) / wall_seconds(*run):.2f}x" for _ in range(pairs)]
    low, high = tuned["speedup"]["interval"]
    foreseen = tuned["baseline"]["run_seconds"] / tuned["best"]["run_seconds"]
    print(
        f"{tuned['best']['config']}: {tuned['speedup']['ratio']:.2f}x ({low:.2f} to {high:.2f}), "
        f"and {foreseen:.2f}x with the start-up; by the wall clock {', '.join(ratios)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=shlex.split, help="as it runs today, in one argument")
    parser.add_argument("--tune", type=shlex.split, help="the same with placeholders")
    parser.add_argument("--flags", type=shlex.split, default=[], help="for the tune")
    parser.add_argument("--pairs", type=int, default=3, help="of real runs, for a gain")
    args = parser.parse_args()
    if args.tune:
        gain(args.tune, args.flags, args.command, args.pairs)
    else:
        forecast(args.command)


if __name__ == "__main__":
    main()
