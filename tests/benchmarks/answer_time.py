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

from common import autotune, measure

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


def compare_winners(line: list[str], ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    """A knob that the other build lacks has the baseline's value there."""
    today = ours["baseline"]["config"]
    configs = [ours["best"]["config"], today | theirs["best"]["config"]]
    if configs[0] == configs[1]:
        print("  the winners are the same", flush=True)
        return
    if "--" in line:  # A command's config also shows knobs that nothing can set.
        changed = [knob for knob in today if any(each[knob] != today[knob] for each in configs)]
        configs = [{knob: each[knob] for knob in changed} for each in configs]
        line = line[line.index("--") :]  # `measure` would time every value that a flag lists.
    runs = measure(["--rounds", 3], configs, *line, directory=os.getcwd())
    own, others = (run["samples_per_second"] for run in runs)
    print(f"  in three more rounds, its winner is {own / others:.2f}x the other's", flush=True)


def beside(other: str, own_flags: str, lines: list[str]) -> None:
    program, shares = os.environ["AUTOTUNE"], []
    for line in lines:
        print(line, flush=True)
        own_line = shlex.split(f"{own_flags} {line}")
        ours = tune(*own_line)
        os.environ["AUTOTUNE"] = other
        theirs = tune(*shlex.split(line))
        os.environ["AUTOTUNE"] = program
        compare_winners(own_line, ours, theirs)
        shares.append(ours["seconds"] / theirs["seconds"])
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
