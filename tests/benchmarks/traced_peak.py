"""Holds the peak that `plan` traces for a script against that of a real run on this CPU.

Call it in the script's folder: traced_peak.py PYTHON SCRIPT ARGUMENTS... The real run writes its
files as usual. Its peak is that of PyTorch's CPU allocator in the second step, by the profiler.
Its optimizer updates all weights at once, as it does by default on a GPU and so in a trace.
"""

import itertools
import json
import os
import runpy
import subprocess
import sys
import tempfile
from typing import Any

MARK = "a step has ended"


def report_peak(profiler: Any) -> None:
    profiler.stop()
    events = sorted(profiler.profiler.kineto_results.events(), key=lambda event: event.start_ns())
    begin = next(place for place, event in enumerate(events) if event.name() == MARK)
    changes = (event.nbytes() if event.name() == "[memory]" else 0 for event in events)
    print("\npeak", max(itertools.islice(itertools.accumulate(changes), begin, None)), flush=True)


def run_really(script: list[str]) -> None:
    import torch

    activities = [torch.profiler.ProfilerActivity.CPU]
    profiler = torch.profiler.profile(activities=activities, profile_memory=True)
    stepped = []

    def after_update(optimizer: Any, *_: Any) -> None:
        if optimizer in stepped:
            report_peak(profiler)
            os._exit(0)
        stepped.append(optimizer)
        with torch.profiler.record_function(MARK):
            pass

    optimizers: Any = sys.modules["torch.optim.optimizer"]
    optimizers.register_optimizer_step_post_hook(after_update)
    optimizers._get_foreach_kernels_supported_devices = lambda: ["cpu"]
    sys.argv, sys.path[0] = script, os.path.dirname(os.path.abspath(script[0]))
    profiler.start()
    runpy.run_path(script[0], run_name="__main__")


def output_of(*command: str) -> str:
    """A file takes it, since a loader's workers may hold a pipe open after the script has gone."""
    with tempfile.TemporaryFile("w+") as file:
        subprocess.run(command, stdout=file, check=True)
        file.seek(0)
        return file.read()


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    python, *script = sys.argv[1:]
    if python == "--really":
        return run_really(script)
    with tempfile.TemporaryDirectory() as folder:
        line = [
            "plan",
            "--on",
            "h200",
            "--json",
            "-o",
            f"{folder}/plan.yaml",
            "--",
            python,
            *script,
        ]
        plan = json.loads(output_of(os.environ["AUTOTUNE"], *line))
    traced = plan["plans"][0]["baseline"]["peak_allocated_bytes"]
    real = int(output_of(python, __file__, "--really", *script).rpartition("\npeak ")[2].split()[0])
    print(f"traced {traced / 2**20:.0f} MiB, real {real / 2**20:.0f} MiB: {traced / real - 1:+.1%}")


if __name__ == "__main__":
    main()
