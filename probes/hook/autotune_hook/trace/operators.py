"""Counts the calls of a step, by operator, shapes and phase."""

from __future__ import annotations

import json
from collections import Counter
from typing import Any

import torch

from .hollow import is_channels_last

_SETTINGS = ("groups", "transposed", "stride", "is_causal")
_MOST_CALLS_IN_PASS = 200_000
_TYPES = {torch.float16: "half", torch.bfloat16: "half", torch.float32: "single"}


def _describe(tensor: Any) -> dict[str, Any]:
    elements = 1
    for size, stride in zip(tensor.shape, tensor.stride()):
        elements *= size if stride else min(size, 1)
    described = {"shape": list(tensor.shape), "bytes": elements * tensor.element_size()}
    if tensor.dtype in _TYPES:
        described["type"] = _TYPES[tensor.dtype]
    if is_channels_last(tensor):
        described["order"] = "channels_last"
    elif not tensor.is_contiguous():
        described["order"] = "strided"
    return described


def _settings(operator: Any, args: Any, kwargs: Any) -> dict[str, int]:
    names = (argument.name for argument in operator._schema.arguments)
    found = {}
    for name, value in (*zip(names, args), *kwargs.items()):
        first = value[0] if isinstance(value, list) and value else value
        if name in _SETTINGS and isinstance(first, int):
            found[name] = int(first)
    return found


class Operators:
    def __init__(self) -> None:
        self._texts: dict[Any, str] = {}  # By signature. Unlike signatures may share a text.
        self._counts: Counter[tuple[str, str]] = Counter()
        self._unsettled: list[str] = []

    def add(self, signature: Any, call: Any, inputs: list[Any], outputs: list[Any]) -> None:
        """`call` has the operator, its arguments and its keywords."""
        if signature not in self._texts:
            described = {
                "name": call[0]._schema.name.replace("aten::", ""),
                "inputs": list(map(_describe, inputs)),
                "outputs": list(map(_describe, outputs)),
                "settings": _settings(*call),
            }
            self._texts[signature] = json.dumps(described)
        self._unsettled.append(self._texts[signature])
        if len(self._unsettled) > _MOST_CALLS_IN_PASS:
            raise RuntimeError(
                f"a pass has over {_MOST_CALLS_IN_PASS} calls, as when a loop over the positions "
                "stands in for a kernel that only GPUs have"
            )

    def settle(self, phase: str) -> None:
        """Books the calls since the last settling to this phase."""
        for text in self._unsettled:
            self._counts[text, phase] += 1
        self._unsettled.clear()

    def listed(self) -> list[dict[str, Any]]:
        return [
            {**json.loads(text), "phase": phase, "count": count}
            for (text, phase), count in self._counts.items()
        ]
