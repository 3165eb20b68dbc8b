"""Looks at each batch that a DataLoader gives, and at how far ahead the loader is."""

from __future__ import annotations

import time
from typing import Any

import torch

from .. import probe
from ..faults import optional
from ..rehearse.agreement import has_peers
from ..rehearse.order import is_shuffled, scattered
from .batches import Epoch, batches_waiting, tensors_in
from .classifier import Fetch, WorkClassifier
from .clock import Clock, Timestamp
from .facts import Facts, bytes_of
from .marks import Marks
from .text import TokenCounter

_MOST_DRAWN = 20_000
_TIMED_FETCHES = 64
_LOOKS_FOR_TEXT = 16
_LEARNT_AFTER = 64
_LOOK_EVERY = 7
_LONG_EPOCH = 4  # A shorter one, in multiples of what is drawn already, is soon seen whole.


def note_indices(iterator: Any, indices: Any) -> None:
    """Notes the batch that a DataLoader's sampler has just drawn."""
    epoch = iterator._autotune_epoch
    if epoch.has_indices and hasattr(indices, "__len__"):
        epoch.sampled_sizes.append(len(indices))
        if probe.takes_turns:
            epoch.latest_drawn.append(list(indices))
        if probe.rehearses and len(epoch.drawn) < _MOST_DRAWN:
            epoch.drawn.append(list(indices))


class Loading:
    def __init__(self, facts: Facts, clock: Clock, marks: Marks, work: WorkClassifier) -> None:
        self._facts = facts
        self._clock = clock
        self._marks = marks
        self._work = work
        self._tokens = TokenCounter()
        self._waiting: int | None = None
        self._timed_fetches = 0
        self._cpu_seconds = 0.0
        self._wall_seconds = 0.0
        # Another thread reads this epoch, and the steps have used so many of its batches.
        self._background: Epoch | None = None
        self._used_of_background = 0

    def before_fetch(self) -> tuple[Timestamp, float]:
        is_timed = self._timed_fetches < _TIMED_FETCHES
        return self._clock.now(), time.thread_time() if is_timed else 0

    def after_fetch(self, iterator: Any, batch: Any, begin: Timestamp, cpu_begin: float) -> Fetch:
        """`batch` is None if the wait began or ended an epoch."""
        epoch: Epoch = iterator._autotune_epoch
        fetch = Fetch(epoch, begin, self._clock.now())
        if batch is None:
            epoch.has_ended = epoch.fetched > 0
            return fetch
        if epoch.is_training:
            self._waiting = batches_waiting(iterator) if iterator._num_workers else None
            if self._waiting is None and cpu_begin:  # Without workers, this thread did the loading.
                self._note_cpu_share(fetch, time.thread_time() - cpu_begin)
        # Once batches are known to be alike, a few are enough to notice that they no longer are.
        is_learnt = epoch.fetched > _LEARNT_AFTER and not (
            epoch.shapes_vary or self._tokens.has_seen_text
        )
        if is_learnt and epoch.sampled_sizes and epoch.fetched % _LOOK_EVERY:
            fetch.samples = epoch.sampled_sizes.popleft()
        else:
            self._describe(fetch, batch)
        epoch.fetched += 1
        epoch.samples += fetch.samples
        if epoch.is_training and epoch.shapes_vary and epoch.order is None and probe.scatters:
            self._scatter(iterator, epoch)
        return fetch

    def after_background_fetch(self, iterator: Any) -> None:
        if (epoch := getattr(iterator, "_autotune_epoch", None)) is not None:
            epoch.fetched += 1
            if epoch is not self._background:
                self._background, self._used_of_background = epoch, 0

    def batches_waiting(self, used_by_step: int) -> int | None:
        """It is asked once for each step."""
        if self._waiting is not None or self._background is None:
            return self._waiting
        self._used_of_background += used_by_step
        return max(0, self._background.fetched - self._used_of_background)

    def _describe(self, fetch: Fetch, batch: Any) -> None:
        epoch, tensors = fetch.epoch, tensors_in(batch)
        fetch.samples = epoch.next_batch_size(tensors, self._work.likely_sizes)
        fetch.shapes = [tensor.shape for tensor in tensors]
        if fetch.shapes != epoch.shapes:
            # A short last batch is no sign of samples that vary.
            epoch.shapes_vary |= fetch.samples * epoch.fetched == epoch.samples > 0
            epoch.shapes_vary |= epoch.loader.batch_size is None and epoch.fetched > 0
            epoch.shapes = fetch.shapes
            epoch.batch_bytes = max(epoch.batch_bytes, bytes_of(tensors))
        if epoch.fetched == 1:
            epoch.second_fetch = fetch.begin
        if not epoch.is_evaluation:
            if epoch.fetched < _LOOKS_FOR_TEXT or self._tokens.has_seen_text:
                with optional:
                    fetch.tokens = self._tokens.count(batch, tensors)
                epoch.shapes_vary |= fetch.tokens[0] < fetch.tokens[1] and epoch.fetched > 2
            if self._work.epoch is None or (self._work.epochs == 1 and epoch is self._work.epoch):
                self._mark(fetch, tensors)

    def _mark(self, fetch: Fetch, tensors: list[Any]) -> None:
        loader = fetch.epoch.loader
        if loader.num_workers > 1 and isinstance(loader.dataset, torch.utils.data.IterableDataset):
            fetch.worker = fetch.epoch.fetched % loader.num_workers  # They take turns.
        elif not (self._work.has_peers if self._work.epoch else has_peers()):
            return
        fetch.marks = self._marks.of(tensors, fetch.samples, fetch.worker)

    def _note_cpu_share(self, fetch: Fetch, cpu_seconds: float) -> None:
        self._timed_fetches += 1
        self._cpu_seconds += cpu_seconds
        self._wall_seconds += fetch.end.host_seconds - fetch.begin.host_seconds
        self._facts.note(input_cpu_share=round(self._cpu_seconds / self._wall_seconds, 1))

    def _scatter(self, iterator: Any, epoch: Epoch) -> None:
        """An epoch may be sorted by length, and then its first batches say little of the rest."""
        epoch.order = iterator._sampler_iter
        in_order = epoch.fetched + len(epoch.sampled_sizes)
        is_long = (epoch.length or 0) > _LONG_EPOCH * in_order
        if is_long and epoch.has_indices and not is_shuffled(epoch.loader):
            self._work.pause_from(self._clock.now(), "scatter")
            epoch.order, epoch.unscattered = scattered(iterator._sampler_iter), in_order
