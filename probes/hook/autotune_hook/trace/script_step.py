"""Traces the second step of the user's script. By then the optimizer has made its state."""

from __future__ import annotations

from typing import Any

import torch

from .. import probe
from ..observe.facts import uses_tf32
from ..observe.wrapping import replaces
from ..rehearse.agreement import has_peers
from . import gpu_kernels, pretence, sending
from .recorder import Recorder

_recorder = Recorder(is_hollow=probe.trace == "hollow")
_facts = {"is_compiled": False}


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


def after_step(index: int, micro_steps: int) -> None:
    if index == 0:
        _recorder.begin_step()
    elif index == 1:
        trace = _recorder.end_step()
        if not has_peers() or torch.distributed.get_rank() == 0:
            facts = {"micro_steps": micro_steps, "has_buckets": has_peers(), **_facts}
            sending.send({**trace, **facts, "allows_tf32": uses_tf32()})
