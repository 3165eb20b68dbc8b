"""Works out how many samples a batch holds."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import torch

from ..faults import optional


def tensors_in(batch: Any) -> list[Any]:
    """Returns the first few tensors, looking inside tuples, lists, dicts and other objects."""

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
    """Guesses the batch size from a tensor's shape.

    The batch is taken to be axis 0, unless the tensor could be laid out as [sequence, batch] and
    only axis 1 has one of the likely sizes.
    """
    may_be_sequence = tensor.dim() == 3 or (tensor.dim() == 2 and not tensor.is_floating_point())
    is_sequence_first = (
        may_be_sequence and tensor.shape[0] not in likely_sizes and tensor.shape[1] in likely_sizes
    )
    return int(tensor.shape[1 if is_sequence_first else 0])


class Epoch:
    """One iteration over a DataLoader, whether for training or for anything else."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader
        # These are the sizes of the batches that the sampler drew and the script has yet to get.
        self.sampled_sizes: deque[int] = deque()
        # These are the sizes of the batches that the script has got and no step has counted.
        self.uncounted_sizes: deque[int] = deque()
        self.is_training = False  # It becomes true when a batch is seen to be trained on.
        self._prefetched: int | None = None  # The script stays this many batches ahead.

    def next_batch_size(self, tensors: list[Any], likely_sizes: set[int]) -> int:
        """Returns the size of the batch that was just fetched, or 0 if it cannot be told."""
        if self.sampled_sizes:
            return self.sampled_sizes.popleft()
        full = self.loader.batch_size
        if not tensors:
            return int(full or 0)
        if full is None:
            return size_from_shape(tensors[0], likely_sizes)
        # An IterableDataset's last batch may be short.
        return int(min(full, size_from_shape(tensors[0], {full})))

    def take_step_batches(self, backward_calls: int) -> list[int]:
        """Returns the sizes of the batches that belong to the step that just ended.

        Some frameworks fetch batches before the step that uses them. Whatever the first step has
        beyond one batch for each backward pass is taken to be prefetched, in every step.
        """
        count = min(len(self.uncounted_sizes), max(1, backward_calls))
        if self._prefetched is None:
            self._prefetched = len(self.uncounted_sizes) - count
        count = max(count, len(self.uncounted_sizes) - self._prefetched)
        return [self.uncounted_sizes.popleft() for _ in range(count)]


def note_indices(iterator: Any, indices: Any) -> None:
    """Notes the size of the batch that a DataLoader's sampler has just drawn."""
    is_iterable_dataset = isinstance(iterator._dataset, torch.utils.data.IterableDataset)
    if iterator._auto_collation and not is_iterable_dataset and hasattr(indices, "__len__"):
        iterator._autotune_epoch.sampled_sizes.append(len(indices))


def batches_waiting(iterator: Any) -> int | None:
    """Returns how many batches the DataLoader's workers have ready, or None without workers."""
    with optional:
        out_of_order = sum(len(task) == 2 for task in iterator._task_info.values())
        return int(iterator._data_queue.qsize() + out_of_order)
    return None
