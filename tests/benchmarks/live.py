"""Real tunes on this machine, each checked against later measurements. Run nothing beside it."""

import argparse
import subprocess
import sys
import time
from typing import Any

from common import JOBS, Row, autotune, config_of, measure, read_table, throughput


def tune(*flags: object) -> dict[str, Any]:
    start = time.monotonic()
    tuned = autotune(*flags)
    seconds = time.monotonic() - start
    print(
        f"autotune {' '.join(map(str, flags))}\n"
        f"  {seconds:.0f} s, {tuned['planning_seconds'] / seconds:.1%} of it fitting and planning; "
        f"{len(tuned['probes'])} probes; confirmed: {tuned['confirmed']}\n"
        f"  best {tuned['best']['config']}\n  speedup {tuned['speedup']}",
        flush=True,
    )
    return tuned


def ratio(flags: list[str], config: Row, reference: Row, rounds: int) -> float:
    ours, theirs = measure(flags, [config, reference], "--rounds", rounds)
    return float(ours["samples_per_second"] / theirs["samples_per_second"])


def one_minute() -> None:
    tune(*JOBS[0].flags, "--global-batch", JOBS[0].global_batch, "--budget", "1m")


def main_job() -> None:
    tune("--model", "vgg16", "--gpus", 2)


def main_job_beside_busy_loop() -> None:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as loop:
        try:
            main_job()
        finally:
            loop.kill()


def gain() -> None:
    flags = ["--model", "mobilenet_v2", "--image-size", "128"]
    tuned = tune(*flags, "--global-batch", 64, "--baseline", "batch_size=64", "--budget", "2m")
    later = ratio(flags, tuned["best"]["config"], tuned["baseline"]["config"], 5)
    print(f"  five later rounds: {later:.2f}x", flush=True)


def against_sweeps() -> None:
    for job in JOBS:
        tuned = tune(*job.flags, "--global-batch", job.global_batch, "--budget", "2m")
        swept = config_of(max(read_table(job.table), key=throughput))
        share = ratio(job.flags, tuned["best"]["config"], swept, 10)
        print(f"  ten rounds: {share:.2f}x the sweep's best, {swept}", flush=True)


def main() -> None:
    every = (one_minute, main_job, main_job_beside_busy_loop, gain, against_sweeps)
    runs = {run.__name__: run for run in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=runs, nargs="+", default=list(runs))
    for name in parser.parse_args().only:
        runs[name]()


if __name__ == "__main__":
    main()
