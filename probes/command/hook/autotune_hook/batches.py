"""How many samples a batch holds."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import torch


def tensors_in(batch: Any) -> list[Any]:
    """The first few, of tuples, dicts and objects such as dataclasses."""

    def walk(item: Any, depth: int) -> Iterator[Any]:
        if isinstance(item, torch.Tensor):
            if item.dim() > 0 and not item.is_nested:
                yield item
        elif depth < 4:
            if isinstance(item, Mapping):
                item = item.values()
            elif not isinstance(item, (tuple, list)):
                item = getattr(item, "__dict__", {}).values()
            for part in islice(item, 16):
                yield from walk(part, depth + 1)

    return list(islice(walk(batch, 0), 16))


def size_from_shape(tensor: Any, likely_sizes: set[int]) -> int:
    """The first axis, unless it can be [sequence, batch] and only the second has a likely size."""
    may_be_sequence = tensor.dim() == 3 or (tensor.dim() == 2 and not tensor.is_floating_point())
    second = (
        may_be_sequence and tensor.shape[0] not in likely_sizes and tensor.shape[1] in likely_sizes
    )
    return int(tensor.shape[1 if second else 0])


class Source:
    """One pass over a DataLoader."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader
        self.drawn: deque[int] = deque()  # The sizes of the index lists given to the fetchers.
        self.unused: deque[int] = deque()  # Those of the batches that the script has, but no step.
        self.trains = False
        self._ahead: int | None = None

    def size_of(self, tensors: list[Any], likely_sizes: set[int]) -> int:
        """0 where it cannot be told."""
        if self.drawn:
            return self.drawn.popleft()
        full = self.loader.batch_size
        if not tensors:
            return int(full or 0)
        if full is None:
            return size_from_shape(tensors[0], likely_sizes)
        # A stream's last batch may be short.
        return int(min(full, size_from_shape(tensors[0], {full})))

    def use(self, backward_calls: int) -> list[int]:
        """The batches of the step that just ended. Frameworks fetch ahead of the step."""
        count = min(len(self.unused), max(1, backward_calls))
        if self._ahead is None:
            self._ahead = len(self.unused) - count
        count = max(count, len(self.unused) - self._ahead)
        return [self.unused.popleft() for _ in range(count)]


def batches_waiting(iterator: Any) -> int | None:
    """How many the loader's workers have ready. None without workers."""
    try:
        out_of_order = sum(len(task) == 2 for task in iterator._task_info.values())
        return int(iterator._data_queue.qsize() + out_of_order)
    except (AttributeError, NotImplementedError):
        return None
