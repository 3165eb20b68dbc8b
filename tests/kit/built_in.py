"""Holds the tune of a built-in model against Python, and against the largest batch that fits."""

import json
import statistics
import sys

from part import ROOT, Document, Part
from tunes import TOLERANCE, tune

PYTHON_TRAINING = ROOT / "tests/benchmarks/python_training.py"
GPU_SEARCH = {"budget": "70s"}
# One thread is disturbed least by other work, and Python is not given an allocator's variables.
CPU_SEARCH = {
    "budget": "20s",
    "replicas": 1,
    "threads": 1,
    "precision": "fp32",
    "fused": "on",
    "allocator": "default",
}


def flags_of(values: Document) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]


def python_speed(part: Part, workload: Document, config: Document) -> float:
    request = json.dumps(workload | config | {"device": part.device})
    output = part.output(sys.executable, PYTHON_TRAINING, request, "--seconds", 4)
    steps = [json.loads(line)["step_seconds"] for line in output.splitlines()]
    return float(config["batch_size"] / statistics.mean(steps))


def compare_with_python(part: Part, tuned: Document) -> None:
    best, baseline = tuned["best"], tuned["baseline"]
    results = {"the winner": best}
    if part.gpus and baseline and baseline["status"] == "ok":
        results["the baseline"] = baseline
    for name, result in results.items():
        speed = python_speed(part, tuned["workload"], result["config"])
        part.compare(name, result["samples_per_second"], "in Python", speed, tolerance=TOLERANCE)


def measure_batch(part: Part, job: list[str], config: Document, size: int) -> Document | None:
    """Returns None if that batch does not fit."""
    knobs = flags_of(config | {"batch_size": size})
    probe: Document = part.autotune("measure", *job, *knobs)["probes"][0]
    if probe["status"] not in ("ok", "out_of_memory"):
        raise RuntimeError(f"a batch of {size} ended as {probe['status']}: {probe['message']}")
    return probe if probe["status"] == "ok" else None


def find_largest_batch(part: Part, job: list[str], best: Document) -> tuple[Document, int]:
    """Returns the largest probe that fitted, and the smallest batch that did not.

    It grows the winner's batch until that fails. On a GPU it then halves the gap twice.
    """
    growth, halvings = (2, 2) if part.gpus else (8, 0)
    config = best["config"]
    largest = best
    too_large = growth * config["batch_size"]
    while probe := measure_batch(part, job, config, too_large):
        largest = probe
        too_large *= growth
    for _ in range(halvings):
        middle = (largest["config"]["batch_size"] + too_large + 1) // 2
        if probe := measure_batch(part, job, config, middle):
            largest = probe
        else:
            too_large = middle
    return largest, too_large


def compare_with_largest_batch(part: Part, job: list[str], best: Document) -> None:
    largest, too_large = find_largest_batch(part, job, best)
    name = "at the largest batch"
    note = f"{largest['config']['batch_size']} fits and {too_large} does not"
    speed = "samples_per_second"
    part.compare("the winner", best[speed], name, largest[speed], note=note)
    memory = "memory_bytes"
    part.compare("its memory", best[memory] / 2**30, name, largest[memory] / 2**30, " GiB")


def examine_model(part: Part, model: str, on_cpu: Document) -> None:
    """`on_cpu` has the options that make the model and its memory small enough for two cores."""
    job = ["--model", model, "--device", part.device]
    job += ["--gpus", "1"] if part.gpus else flags_of(on_cpu)
    tuned = tune(part, "the winner", *job, *flags_of(GPU_SEARCH if part.gpus else CPU_SEARCH))
    compare_with_python(part, tuned)
    compare_with_largest_batch(part, job, tuned["best"])
