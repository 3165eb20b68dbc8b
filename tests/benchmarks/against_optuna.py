"""How soon autotune and Optuna try a config within 5% of the best, live. Run nothing beside it.

Optuna chooses among the knobs' values that the tune tried, and has a process for each trial. Each
side is charged only with the seconds of its own trials, and is taken at the word of one trial.
"""

import argparse
import itertools
import os
import shlex
import statistics
from collections.abc import Iterable
from typing import Any

import optuna
from common import Row, autotune, global_batch, measure
from methods import with_optuna

GOOD_ENOUGH = 0.95
# A trial is a start and a few seconds of steps, which is less than a start takes in a tune.
BRIEF = ["--probe-timeout", "3s", "--rehearse", "off"]
SAMPLERS = {"GP": optuna.samplers.GPSampler, "TPE": optuna.samplers.TPESampler}


def mixes(tuned: dict[str, Any]) -> list[Row]:
    """Returns each mix of the values that were tried, at a global batch that was tried."""
    tried = [probe["config"] for probe in tuned["probes"]]
    values = {knob: sorted({str(config[knob]) for config in tried}) for knob in tried[0]}
    every = (dict(zip(values, mix, strict=True)) for mix in itertools.product(*values.values()))
    batches = {global_batch(config) for config in tried}
    return [
        {knob: value for knob, value in mix.items() if len(values[knob]) > 1}
        for mix in every
        if global_batch(mix) in batches
        and (mix.get("workers") != "0" or mix.get("persistent_workers") != "on")
    ]


def speed(probe: Row) -> float:
    return float(probe.get("samples_per_second") or 0)


def seconds_to_reach(best: float, probes: Iterable[Row]) -> float:
    """Returns the seconds of all probes if none is good enough."""
    seconds = 0.0
    for count, probe in enumerate(probes, 1):
        seconds += float(probe["wall_seconds"])
        if speed(probe) >= GOOD_ENOUGH * best:
            print(f"  {seconds:.0f} s, in trial {count}", flush=True)
            return seconds
    print(f"  not in {seconds:.0f} s", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=shlex.split, help="as it runs today, in one argument")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--trials", type=int, default=16, help="the most for one seed")
    args = parser.parse_args()
    line, here = ["--", *args.command], os.getcwd()

    tuned = autotune("-o", os.devnull, *line, directory=here)
    rows = mixes(tuned)
    print(f"autotune, among {len(rows)} configs: {tuned['speedup']}")
    own = seconds_to_reach(speed(tuned["best"]), tuned["probes"])

    # The host may have drifted since the tune, so the winner is timed as Optuna's trials are.
    winner = {knob: tuned["best"]["config"][knob] for knob in rows[0]}
    best = speed(measure([*BRIEF, "--rounds", 3], [winner], *line, directory=here)[0])
    trials: list[Row] = []

    def run_trial(row: Row) -> float:
        trials.extend(measure(BRIEF, [row], *line, directory=here))
        return speed(trials[-1])

    for name, sampler in SAMPLERS.items():
        print(f"Optuna {name}")
        times = []
        for seed in range(args.seeds):
            study = itertools.islice(with_optuna(sampler, run_trial)(rows, seed), args.trials)
            times.append(seconds_to_reach(best, (trials[-1] for _ in study)))
        print(f"  {statistics.mean(times) / own:.1f} times as long in the mean")
    print(f"Optuna's best trial ran at {max(map(speed, trials)) / best:.2f} of the winner")


if __name__ == "__main__":
    main()
