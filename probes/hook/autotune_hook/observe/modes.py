"""Finds settings that slow every step: debugging modes, and a precision that is only emulated.

To learn what they cost, autotune runs the command once more and has the hook switch them off.
"""

from __future__ import annotations

import os
import sys
import time
from typing import Any

import torch

from .. import probe
from ..faults import optional
from ..stack import users_line
from .wrapping import notify, replaces

_DEBUG_VARIABLES = {
    "CUDA_LAUNCH_BLOCKING": "1",
    "PYTORCH_NO_CUDA_MEMORY_CACHING": "1",
    "TORCH_DISTRIBUTED_DEBUG": "DETAIL",
}
_places: dict[str, str] = {}


def debug_modes() -> dict[str, str]:
    """Returns the facts about the modes that are on now."""
    names = [name for name, value in _DEBUG_VARIABLES.items() if os.environ.get(name) == value]
    if torch.is_anomaly_enabled():
        names.append("detect_anomaly")
    if torch.autograd._profiler_enabled():
        names.append("profiler")
    if "tracemalloc" in sys.modules and sys.modules["tracemalloc"].is_tracing():
        names.append("tracemalloc")
    place = next((_places[name] for name in names if _places.get(name)), "")
    return {"debug_modes": ",".join(names), "debug_line": place}


def switch_off_tracers() -> None:
    if "profiler" in probe.without and torch.autograd._profiler_enabled():
        torch.autograd._disable_profiler()
    if "tracemalloc" in probe.without and "tracemalloc" in sys.modules:
        sys.modules["tracemalloc"].stop()


def _product_seconds(dtype: Any, device: Any) -> float:
    width = 256 if device.type == "cpu" else 2048
    matrix = torch.ones(width, width, dtype=dtype, device=device)
    times = []
    for _ in range(4):
        began = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        times.append(time.perf_counter() - began)
    return min(times)


def emulation_slowdown(precision: str, device: Any) -> float | None:
    """Returns how many times longer a matrix product takes in this precision than in fp32."""
    dtype = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(precision)
    with optional:
        if probe.trace:
            return None
        if dtype is None or (device.type != "cpu" and _has_tensor_cores(dtype, device)):
            return None
        with torch.autocast(device.type, enabled=False):
            ratio = _product_seconds(dtype, device) / _product_seconds(torch.float32, device)
        return round(ratio, 1)
    return None


def _has_tensor_cores(dtype: Any, device: Any) -> bool:
    return bool(torch.cuda.get_device_properties(device).major >= 7 + (dtype is torch.bfloat16))


def _note_place(mode: str) -> None:
    if mode not in _places:
        _places[mode] = users_line()


def _watch_anomaly_mode() -> None:
    original = torch.set_anomaly_enabled

    @replaces(torch, "set_anomaly_enabled")
    def set_anomaly(enabled: bool, *args: Any) -> Any:
        if enabled:
            notify(_note_place, "detect_anomaly")
        return original(enabled and "detect_anomaly" not in probe.without, *args)


def _switch_off_autocast() -> None:
    original = torch.autocast.__init__

    @replaces(torch.autocast, "__init__")
    def construct(context: Any, *args: Any, **kwargs: Any) -> None:
        original(context, *args, **kwargs)
        context._enabled = False


def attach() -> None:
    _watch_anomaly_mode()
    if "autocast" in probe.without:
        _switch_off_autocast()
