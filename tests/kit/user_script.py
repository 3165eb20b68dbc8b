"""Tunes and checks one of the kit's training scripts, and holds it against its own clock."""

import re
import sys
import textwrap
from pathlib import Path

from part import INSTALL, Document, Part
from tunes import TOLERANCE, tune

SCRIPTS = Path(__file__).resolve().parent / "scripts"


def compare_with_own_clock(part: Part, best: Document) -> None:
    seconds = 10 if part.gpus else 4
    output = part.output(INSTALL / "bin/autotune", "run", "tuned.yaml", "--", "--seconds", seconds)
    (own,) = re.findall(r"([\d.]+) samples/s", output)
    reported = best["samples_per_second"]
    part.compare("the winner", reported, "by the script's clock", float(own), tolerance=TOLERANCE)
    counted, given = best["observed"]["samples_per_step"], best["config"]["batch_size"]
    part.require("a step's samples are counted", counted == given, f"{counted} of {given}")
    device = best["observed"]["device"]
    part.require(f"it trains on {part.device}", device == part.device, f"seen on {device}")


def check(part: Part) -> None:
    checked = part.autotune("check", "tuned.yaml", "--soak", "10s" if part.gpus else "3s")
    checks = checked["checks"]
    remarks = [found["message"] for found in checks if found["status"] == "fail"]
    remarks += [f"{found['name']} warns" for found in checks if found["status"] == "warn"]
    part.require("`check` passes", checked["passed"], "; ".join(remarks))


def tune_from_too_large(part: Part, search: list[object], size: int) -> Document:
    """A search avoids what it expects not to fit, so the batch that cannot is made its baseline."""
    budget = "45s" if part.gpus else "70s"
    name = "the winner after a baseline that is too large"
    tuned = tune(part, name, "--budget", budget, "--baseline", f"batch_size={size}", *search)
    first = tuned["probes"][0]
    cause = textwrap.shorten(first.get("message", ""), 100)
    part.require(f"a batch of {size} runs out of memory", first["status"] == "out_of_memory", cause)
    return tuned


def examine_script(part: Part, script: str, arguments: str, sizes: list[int]) -> None:
    """The last of the batch sizes is one that cannot fit."""
    on_cpu = "--memory-limit 1500MiB --threads 1 --allocator default"
    search: list[object] = [*("--gpus 1" if part.gpus else on_cpu).split()]
    search += ["--batch-size", ",".join(map(str, sizes))]
    search += ["--", sys.executable, SCRIPTS / script, "--device", part.device, *arguments.split()]
    tuned = tune_from_too_large(part, search, sizes[-1])
    if part.gpus:
        tuned = tune(part, "the winner", "--budget", "2m", *search)
    compare_with_own_clock(part, tuned["best"])
    check(part)
