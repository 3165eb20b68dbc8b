"""Tunes one job on two hosts of one CPU each, over a fast link and over one of 200 Mbit/s.

The hosts are network namespaces, and Open MPI starts the ranks. Run nothing beside it.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from common import ROOT, Row, autotune, measure

sys.path.insert(0, str(ROOT / "tests/support"))

from hosts import SHARED, Hosts, isolate

WORKLOAD = ["--model", "resnet18", "--image-size", "32", "--hosts", "ant,bee"]
PLAIN = {"precision": "fp32", "layout": "channels_last", "allocator": "retain"}
BATCHES = (32, 64, 128, 256)
GLOBAL_BATCH = 256
PINNED = [word for knob, value in PLAIN.items() for word in (f"--{knob}", value)]
STRATEGIES = ("replicated", "parameter_server", "sharded")


def layout(nodes: int, batch: int, accumulation: int, strategy: str = STRATEGIES[0]) -> Row:
    sizes = {"batch_size": batch, "accumulation": accumulation, "replicas": nodes, "nodes": nodes}
    return {**sizes, "threads": 1, "strategy": strategy, **PLAIN}


def brief(config: Row) -> str:
    knobs = ("nodes", "batch_size", "accumulation", "strategy")
    return " ".join(f"{knob}={config[knob]}" for knob in knobs)


def advice(rounds: int) -> None:
    batches = ",".join(map(str, BATCHES))
    limits = ["--global-batch", GLOBAL_BATCH, "--batch-size", batches, "--budget", "150s"]
    tuned = autotune(*WORKLOAD, *PINNED, *limits, "--nodes", 2)
    best = tuned["best"]["config"]
    print(f"  advice after {tuned['wall_seconds']:.0f} s: {brief(best)}")
    for row in tuned["scaling"]["nodes"]:
        print(f"    {row['nodes']} nodes: {row['samples_per_second']:.0f} samples/s")

    every = [
        layout(nodes, batch, GLOBAL_BATCH // batch // nodes, strategy)
        for nodes in (1, 2)
        for batch in BATCHES
        for strategy in STRATEGIES[: 1 if nodes == 1 else None]
        if batch * nodes <= GLOBAL_BATCH
    ]
    swept = max(measure(WORKLOAD, every), key=lambda probe: probe["samples_per_second"])["config"]
    print(f"  best of a sweep of {len(every)}: {brief(swept)}", flush=True)
    if swept != best:
        ours, theirs = measure(WORKLOAD, [best, swept], "--rounds", rounds)
        share = ours["samples_per_second"] / theirs["samples_per_second"]
        print(f"  in {rounds} later rounds the advice gives {share:.2f}x of that", flush=True)


def prediction(rounds: int) -> None:
    fitted = [layout(1, 64, 1), layout(1, 32, 2), layout(2, 64, 1), layout(2, 32, 2)]
    asked = [layout(2, 64, 4), layout(2, 64, 8)]
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.csv")
        measure(WORKLOAD, fitted, "--csv", table)
        for result in measure(WORKLOAD, asked, "--rounds", rounds):
            flags = [f"--set={knob}={value}" for knob, value in result["config"].items()]
            guess = autotune("predict", "--from", table, *flags)["predictions"][0]["step_seconds"]
            print(
                f"  {brief(result['config'])}: predicted {guess:.2f} s, measured "
                f"{result['step_seconds']:.2f} s ({guess / result['step_seconds'] - 1:+.1%})"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=4)
    rounds = parser.parse_args().rounds
    isolate()
    hosts = Hosts(pinned=True)
    on_first_host = SHARED / "autotune"
    on_first_host.write_text('#!/bin/sh\nexec /run/shared/on-ant "$PROGRAM" "$@"\n')
    on_first_host.chmod(0o755)
    os.environ.update(
        hosts.environment, PROGRAM=os.environ["AUTOTUNE"], AUTOTUNE=str(on_first_host)
    )
    for rate in (None, "200mbit"):
        print(f"link: {rate or 'not limited'}", flush=True)
        hosts.limit(rate)
        advice(rounds)
    prediction(2)
    hosts.close()


if __name__ == "__main__":
    main()
