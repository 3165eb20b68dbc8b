"""Works out how many samples a batch holds."""

from __future__ import annotations

import functools
import math
import time
from collections import deque
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, Callable, NamedTuple

import torch

from ..faults import optional
from .clock import Timestamp

_MOST_TENSORS = 16
_MOST_IN_FLIGHT = 1024


def _collect(item: Any, depth: int, found: list[Any]) -> None:
    if not isinstance(item, (tuple, list)):
        item = (item if isinstance(item, Mapping) else getattr(item, "__dict__", {})).values()
    for part in islice(item, _MOST_TENSORS):
        if not isinstance(part, torch.Tensor):
            if depth < 4 and len(found) < _MOST_TENSORS:
                _collect(part, depth + 1, found)
        elif part.ndim > 0 and not part.is_nested:
            found.append(part)


def tensors_in(batch: Any) -> list[Any]:
    """Returns the first few tensors, looking inside tuples, lists, dicts and other objects."""
    found: list[Any] = []
    _collect(batch if type(batch) in (tuple, list) else (batch,), 0, found)
    return found[:_MOST_TENSORS]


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


class Batch(NamedTuple):
    samples: int
    tokens: int = 0
    positions: int = 0


class Epoch:
    """One iteration over a DataLoader, whether for training or for anything else."""

    def __init__(self, loader: Any, iterator: Callable[[], Any] = lambda: None) -> None:
        self.loader = loader
        self.iterator = iterator  # It is a weak reference.
        self.began_at = time.perf_counter()
        self.is_training = False  # It becomes true when a batch is seen to be trained on.
        self.is_evaluation = False
        self.has_ended = False

        # These describe the batches that the script has got.
        self.fetched = 0
        self.samples = 0
        self.second_fetch: Timestamp | None = None
        self.shapes: list[Any] = []
        self.shapes_vary = False
        self.batch_bytes = 0

        # These are the sizes of the batches that the sampler drew and the script has yet to get.
        self.sampled_sizes: deque[int] = deque()
        # These are the batches that the script has got and no step has counted.
        self.uncounted: deque[Batch] = deque()
        self._prefetched: int | None = None  # The script stays this many batches ahead.
        self._batches_per_pass = math.inf

        # A probe may choose the epoch's batches, and end it early.
        self.order: Iterator[Any] | None = None
        self.drawn: list[Any] = []
        self.latest_drawn: deque[Any] = deque(maxlen=_MOST_IN_FLIGHT)
        self.unscattered = 0  # So many batches were drawn before the rest were reordered.
        self.is_cut = False
        self.has_been_ended = False

    @functools.cached_property
    def has_indices(self) -> bool:
        """True if a sampler draws each batch's indices."""
        is_stream = isinstance(self.loader.dataset, torch.utils.data.IterableDataset)
        return bool(self.loader._auto_collation) and not is_stream

    @functools.cached_property
    def length(self) -> int | None:
        with optional:
            told = self.loader._IterableDataset_len_called
            length = len(self.loader)
            self.loader._IterableDataset_len_called = told  # PyTorch would hold the epoch to it.
            return length
        return None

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

    def take_step_batches(self, backward_calls: int) -> tuple[list[Batch], int]:
        """Returns the batches that the step trained on, and how many more it skipped.

        Some frameworks fetch batches before the step that uses them. Whatever the first step has
        beyond one batch for each backward pass is taken to be prefetched, in every step. A backward
        pass trains on as many batches as the one that got the fewest. Any beyond were skipped.
        """
        passes = max(1, backward_calls)
        taken = min(len(self.uncounted), passes)
        if len(self.uncounted) == passes == self._batches_per_pass == 1:  # This is the usual step.
            return [self.uncounted.popleft()], 0
        if self._prefetched is None:
            self._prefetched = len(self.uncounted) - taken
        else:
            taken = max(taken, len(self.uncounted) - self._prefetched)
            if not self.has_ended:
                self._batches_per_pass = min(self._batches_per_pass, max(1, taken / passes))
        batches = [self.uncounted.popleft() for _ in range(taken)]
        skipped = taken - round(min(taken, passes * self._batches_per_pass))
        return batches[skipped:], skipped


def batches_waiting(iterator: Any) -> int | None:
    """Returns how many batches the DataLoader's workers have ready, or None without workers."""
    with optional:
        out_of_order = sum(len(task) == 2 for task in iterator._task_info.values())
        return int(iterator._data_queue.qsize() + out_of_order)
    return None
