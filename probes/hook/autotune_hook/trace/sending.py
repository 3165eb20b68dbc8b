"""Sends a trace in `trace` events, each short enough for a line of the protocol."""

from __future__ import annotations

from typing import Any

from ..channel import channel

_TENSORS_IN_EVENT = 4000


def send(trace: dict[str, Any]) -> None:
    operators, tensors = [], 0
    for operator in trace.pop("operators"):
        operators.append(operator)
        tensors += 1 + len(operator["inputs"]) + len(operator["outputs"])
        if tensors > _TENSORS_IN_EVENT // 2:
            channel.send("trace", operators=operators)
            operators, tensors = [], 0
    blocks = trace.pop("blocks")
    for first in range(0, len(blocks), _TENSORS_IN_EVENT):
        channel.send("trace", blocks=blocks[first : first + _TENSORS_IN_EVENT])
    channel.send("trace", operators=operators, is_whole=True, **trace)
