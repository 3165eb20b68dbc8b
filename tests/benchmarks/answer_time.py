"""How soon a tune of a command has a confirmed answer. Run nothing beside it.

With commands, each is tuned by this build and by another. Without, scripts whose truth is known are
tuned.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from common import autotune

SCRIPT = [sys.executable, str(Path(__file__).with_name("known_gain.py"))]
ONLY_LAYOUT = ["--threads", 1, "--allocator", "default", "--precision", "fp32"]


def tune(*arguments: object) -> dict[str, Any]:
    start = time.monotonic()
    tuned = autotune("-o", os.devnull, *arguments, directory=os.getcwd())
    tuned["seconds"] = time.monotonic() - start
    best, today = tuned["best"]["config"], tuned["baseline"]["config"]
    changes = {knob: value for knob, value in best.items() if value != today[knob]}
    print(
        f"  {tuned['seconds']:.0f} s, {len(tuned['probes'])} probes: {changes} {tuned['speedup']}",
        flush=True,
    )
    return tuned


def claims_gain(tuned: dict[str, Any]) -> bool:
    return bool(tuned["speedup"] and tuned["speedup"]["interval"][0] > 1)


def in_starts(script: list[str], flags: list[object], placeholders: list[str]) -> None:
    start = time.monotonic()
    subprocess.run([*script, "--steps", "1"], check=True)
    startup = time.monotonic() - start
    tuned = tune(*flags, "--", *script, *placeholders)
    print(f"  {tuned['seconds'] / startup:.1f} times its start of {startup:.1f} s", flush=True)


def five_batch_sizes(_: int) -> None:
    flags = [*ONLY_LAYOUT, "--batch-size", "4,8,16,32,64", "--layout", "contiguous"]
    script = [*SCRIPT, "--best-batch", "16", "--load-seconds", "5"]
    in_starts(script, flags, ["--batch-size", "{batch_size=8}"])


def slow_start(_: int) -> None:
    in_starts([*SCRIPT, "--gain", "1.5", "--load-seconds", "20"], [], [])


def count_claims(gain: float, tunes: int) -> None:
    line = [*ONLY_LAYOUT, "--batch-size", 8, "--budget", "2m", "--", *SCRIPT, "--gain", gain]
    print(f"  {sum(claims_gain(tune(*line)) for _ in range(tunes))} of {tunes} claim a gain")


def small_gain(tunes: int) -> None:
    count_claims(1.1, tunes)


def no_gain(tunes: int) -> None:
    count_claims(1, 2 * tunes)


def beside(other: str, own_flags: str, lines: list[str]) -> None:
    ours, shares = os.environ["AUTOTUNE"], []
    for line in lines:
        print(line, flush=True)
        seconds = []
        for program, flags in ((ours, own_flags), (other, "")):
            os.environ["AUTOTUNE"] = program
            seconds.append(tune(*shlex.split(f"{flags} {line}"))["seconds"])
        shares.append(seconds[0] / seconds[1])
    print(f"this build took {statistics.geometric_mean(shares):.2f} of the other's time")


def main() -> None:
    cases = {case.__name__: case for case in (five_batch_sizes, slow_start, small_gain, no_gain)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lines", nargs="*", metavar="'[FLAGS] -- COMMAND'")
    parser.add_argument("--other", help="the program of the other build")
    parser.add_argument("--own-flags", default="", help="those that only this build gets")
    parser.add_argument("--only", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--tunes", type=int, default=10, help="with a gain; twice as many without")
    options = parser.parse_args()
    if bool(options.lines) != bool(options.other):
        parser.error("commands and --other go together")
    if options.lines:
        beside(options.other, options.own_flags, options.lines)
        return
    os.environ["OMP_NUM_THREADS"] = "1"
    for name in options.only:
        print(name, flush=True)
        cases[name](options.tunes)


if __name__ == "__main__":
    main()
