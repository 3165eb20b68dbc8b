"""Follows each block of tensor memory from its allocation to its release."""

from __future__ import annotations

import weakref
from typing import Any


class Block:
    """One storage. Its `role` is what docs/formats.md lists for a trace."""

    __slots__ = ("born", "bytes", "died", "is_from_weights", "on_device", "role", "watch")

    def __init__(self, size: int, born: int) -> None:
        self.bytes = size
        self.born = born
        self.died: int | None = None
        self.role = "activations"
        self.on_device = False  # It would be on the GPU, unlike a data set.
        self.is_from_weights = False  # In a hollow trace its values then mean nothing.
        self.watch: Any = None


class Blocks:
    def __init__(self) -> None:
        self._live: dict[int, Block] = {}
        self._of_step: list[Block] | None = None
        self._time = 0  # It counts allocations and releases.

    def of(self, tensor: Any) -> Block:
        """A block that has not been seen before is taken to be allocated now."""
        storage = tensor.untyped_storage()
        key = storage._cdata
        block = self._live.get(key)
        if block is None:
            self._time += 1
            block = self._live[key] = Block(storage.nbytes(), self._time)
            block.watch = weakref.ref(storage, lambda _: self._release(key))
            if self._of_step is not None:
                self._of_step.append(block)
        return block

    def _release(self, key: int) -> None:
        self._time += 1
        self._live.pop(key).died = self._time

    def label(self, tensors: Any, role: str) -> None:
        for tensor in tensors:
            if getattr(tensor, "is_sparse", True) is False and not hasattr(tensor, "to_local"):
                self.of(tensor).role = role

    def begin_step(self) -> None:
        self._time = 0
        self._of_step = list(self._live.values())
        for block in self._of_step:
            block.born = 0

    def end_step(self) -> list[dict[str, Any]]:
        blocks, self._of_step = self._of_step or [], None
        return [
            {
                "bytes": block.bytes,
                "role": block.role,
                "born": block.born,
                "died": block.died or self._time + 1,
            }
            for block in blocks
            if block.on_device and block.bytes
        ]
