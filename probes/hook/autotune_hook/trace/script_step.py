"""Traces an ordinary step of the script after the first, which makes the optimizer's state."""

from __future__ import annotations

from typing import Any

import torch

from .. import probe
from ..channel import channel
from ..observe.facts import uses_tf32
from ..observe.wrapping import replaces
from ..rehearse.agreement import has_peers
from . import gpu_kernels, pretence, sending
from .recorder import Recorder

_LAST_STEP = 3

_recorder = Recorder(is_hollow=probe.trace == "hollow")
_facts = {"is_compiled": False}
_samples_seen: set[int] = set()
_traced: list[int] = []


def _watch_compile() -> None:
    """A compiled model is traced as the plain one, and autotune says so."""
    original = torch.compile

    @replaces(torch, "compile")
    def compile_nothing(*args: Any, **kwargs: Any) -> Any:
        _facts["is_compiled"] |= bool(args) and isinstance(args[0], torch.nn.Module)
        return original(*args, **{**kwargs, "disable": True})


def attach() -> None:
    gpu_kernels.attach()
    if "cuda" not in probe.without:
        pretence.attach(_recorder.blocks)
    _watch_compile()
    _recorder.start()


def after_step(index: int, step: dict[str, Any]) -> None:
    """A step is ordinary if an earlier one had as many samples, unlike one after a preview."""
    if _traced:
        return
    is_ordinary = step["samples"] in _samples_seen
    _samples_seen.add(step["samples"])
    if index == 0 or not (is_ordinary or index == _LAST_STEP or has_peers()):
        _recorder.begin_step()
        return
    _traced.append(index)
    trace = _recorder.end_step()
    if not has_peers() or torch.distributed.get_rank() == 0:
        channel.send("facts", observed={"traced_step": index})
        facts = {"micro_steps": step["micro_steps"], "has_buckets": has_peers(), **_facts}
        sending.send({**trace, **facts, "allows_tf32": uses_tf32()})
