"""Changes settings for which a script has no flag, in probes and in the real training alike.

AUTOTUNE_SWITCHES holds the values that are wanted, by knob. Each knob has a file, and switch.py
says what they have in common. The files import torch, and so wait until the script has.
"""

from __future__ import annotations

import os

from ..imports import after_import

TYPE_CHECKING = False  # To import typing would slow the start of every Python.
if TYPE_CHECKING:
    from .switch import Switch

turned: list[Switch] = []


def all_kinds() -> list[type[Switch]]:
    """Returns the switches in the order in which they must be applied to a model."""
    from .compile import Compile
    from .cudnn_benchmark import CudnnBenchmark
    from .fused import Fused
    from .gpu_allocator import GpuAllocator
    from .layout import Layout
    from .persistent_workers import PersistentWorkers
    from .pin_memory import PinMemory
    from .precision import Precision
    from .prefetch import Prefetch
    from .recompute import Recompute
    from .threads import Threads
    from .workers import Workers

    # A wrapper that comes later is called first, so the loader's switches see its new workers.
    loader = [Prefetch, PersistentWorkers, PinMemory, Workers]
    step = [Threads, GpuAllocator, CudnnBenchmark, Layout, Fused, Recompute, Compile, Precision]
    return [*loader, *step]


def turn_on(switch: Switch) -> None:
    turned.append(switch)
    with switch.attempt():
        switch.apply()
    switch.running = None


def _turn_all() -> None:
    import json

    wanted = json.loads(os.environ["AUTOTUNE_SWITCHES"])
    for kind in all_kinds():
        if kind.knob in wanted:
            turn_on(kind(wanted[kind.knob], wanted.get("dataset", "")))


def install() -> None:
    after_import("torch", _turn_all)
