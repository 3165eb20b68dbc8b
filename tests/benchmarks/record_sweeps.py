"""Times every config of the three jobs on this machine, and writes the tables in sweeps/."""

import itertools
import random
from collections.abc import Iterator

from common import JOBS, Job, Row, autotune, measure


def every_config(job: Job) -> Iterator[Row]:
    """The space that a tune would search, from the job's smallest batch up."""
    batches = f"{job.smallest_batch}..{job.global_batch}"
    limits = ["--global-batch", job.global_batch, "--batch-size", batches]
    plan = autotune(*job.flags, *limits, "--dry-run")
    space = plan["space"]
    for values in itertools.product(*space.values()):
        config = dict(zip(space, values, strict=True))
        replicas = config["replicas"]
        if (
            config["batch_size"] * config["accumulation"] * replicas == job.global_batch
            and replicas * config["threads"] <= plan["hardware"]["cpus"]
            and (replicas > 1 or config["strategy"] == "replicated")
        ):
            yield config


def main() -> None:
    for job in JOBS:
        configs = list(every_config(job))
        # In random order, so that a drift of the host is not taken for a knob's effect.
        random.Random(0).shuffle(configs)
        probes = measure(job.flags, configs, "--csv", job.table)
        minutes = sum(probe["wall_seconds"] for probe in probes) / 60
        print(f"{job.table.name}: {len(probes)} configs in {minutes:.1f} min", flush=True)


if __name__ == "__main__":
    main()
