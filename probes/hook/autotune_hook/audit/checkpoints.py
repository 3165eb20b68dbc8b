"""Reports the names and shapes of the tensors that a script saves."""

from __future__ import annotations

import functools
import sys
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import torch

from ..faults import optional
from ..imports import after_import
from ..observe.wrapping import notify, replaces
from . import report


def _keys(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, torch.nn.Module):
        value = value.state_dict()
    # A single number may be a score, whose key is the path of this very run's folder.
    if isinstance(value, torch.Tensor) and value.dim() > 0:
        yield f"{path} {tuple(value.shape)} {value.dtype}"
    elif isinstance(value, Mapping):
        for key, member in value.items():
            yield from _keys(member, f"{path}/{key}")


def _send(saved: Any) -> None:
    with optional:
        if keys := sorted(_keys(saved)):
            report.send(saved=[zlib.crc32("\n".join(keys).encode())])


def _watch(module: str, name: str) -> None:
    original = getattr(sys.modules[module], name)

    @replaces(sys.modules[module], name)
    def save(*args: Any, **kwargs: Any) -> Any:
        notify(_send, args[0] if args else kwargs.get("obj", kwargs.get("tensors")))
        return original(*args, **kwargs)


def attach() -> None:
    for module, name in (("torch", "save"), ("safetensors.torch", "save_file")):
        after_import(module, functools.partial(_watch, module, name))
