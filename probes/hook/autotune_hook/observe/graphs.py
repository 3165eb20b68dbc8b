"""Remembers the training work in a CUDA graph, which runs at each replay and not at capture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Union

from .classifier import Forward


@dataclass
class Backward:
    loss: Any  # This is a scalar, to which each replay writes, or else None.
    device: Any


@dataclass
class Update:
    optimizer_id: int
    device: Any


Work = Union[Forward, Backward, Update]


def on_host(loss: Any) -> Any:
    """Starts a copy of a GPU's loss, which has arrived once a later timestamp is reached."""
    if loss is None:
        return None
    if not loss.is_cuda:
        return loss.item()
    return loss.detach().to("cpu", non_blocking=True, copy=True)


def trains(work: list[Work]) -> bool:
    return not all(isinstance(item, Forward) for item in work)


def hidden_phases(work: list[Work], world_size: int) -> set[str]:
    """Returns the phases that a replay mixes with compute, since nothing inside it is timed."""
    kinds = set(map(type, work))
    hidden = set()
    if Update in kinds and len(kinds) > 1:
        hidden.add("update")
    if Backward in kinds and world_size > 1:
        hidden.add("sync")
    return hidden
