"""Tells training from evaluation, and counts the samples that each step trained on.

A script does not say what a batch is for. That only shows in what follows the fetch: a forward pass
with gradients, a backward pass, or neither. Here "inference" is any forward pass that cannot be
learned from, and "evaluation" is a stretch of work that is left out of the step's time.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby
from typing import Any

import torch

from .batches import Epoch, size_from_shape, tensors_in
from .clock import Timestamp
from .facts import Facts
from .report import Step


@dataclass
class Fetch:
    """One wait for a DataLoader. The waits that start and end an epoch bring no samples."""

    epoch: Epoch
    begin: Timestamp
    end: Timestamp
    samples: int = 0
    shapes: Any = ()
    batch_bytes: int = 0


@dataclass
class Forward:
    """What matters of a forward pass. It keeps no tensor alive, since that costs GPU memory."""

    model_id: int
    in_training_mode: bool
    has_gradients: bool
    # These describe new data, which gives the batch size where there is no DataLoader.
    shape: tuple[int, ...] = ()
    samples: int = 0


def _non_training_epochs(fetches: list[Fetch]) -> list[Fetch]:
    """Returns the first fetch of each epoch that was read in one go, as for a data set's mean."""
    runs = [list(run) for _, run in groupby((f for f in fetches if f.samples), lambda f: f.epoch)]
    has_ended = {fetch.epoch: not fetch.samples for fetch in fetches}
    first_fetches = []
    for run in runs:
        epoch = run[0].epoch
        # A framework that fetches ahead may reach the end of a very short epoch.
        is_over = len(run) > 2 and has_ended[epoch] if run is runs[-1] else len(run) > 1
        if is_over and not epoch.is_training and sum(r[0].epoch is epoch for r in runs) == 1:
            first_fetches.append(run[0])
    return first_fetches


class WorkClassifier:
    """Keeps each fetch pending until later work shows whether it was for training."""

    def __init__(self, facts: Facts, likely_sizes: set[int]) -> None:
        self.likely_sizes = likely_sizes
        self._facts = facts
        self._pending: list[Fetch] = []
        self._inference_followed = False  # Inference has run since the last fetch.
        self._inference_starts: list[Timestamp] = []  # Only trained models count here.
        self._evaluation_epochs: set[Epoch] = set()
        self._excluded_since: Timestamp | None = None
        self._has_loader = False
        self._uncounted_epochs: list[Epoch] = []
        self._trained_layers: set[int] = set()
        self._evaluated_before_training: set[int] = set()
        self._first_forward: Forward | None = None  # Each backward pass clears it.
        self._step_forwards: list[Forward] = []

    def on_fetch(self, fetch: Fetch, step: Step) -> None:
        if self._inference_followed and any(earlier.samples for earlier in self._pending):
            self._mark_evaluation(self._pending[0].begin, step)
        self._inference_followed = False
        if torch.is_grad_enabled():
            self._pending.append(fetch)
        else:
            self._mark_evaluation((self._pending or [fetch])[0].begin, step)

    def describe(self, model: Any, inputs: Any) -> Forward:
        """Looks at a forward pass, which a CUDA graph may run much later and many times."""
        forward = Forward(id(model), bool(model.training), torch.is_grad_enabled())
        if forward.has_gradients:
            self._register_model(model)
            tensors = tensors_in(inputs)
            # An input that has a history is another model's output, and no new data.
            if tensors and tensors[0].grad_fn is None:
                forward.shape = tuple(tensors[0].shape)
                forward.samples = size_from_shape(tensors[0], self.likely_sizes)
        return forward

    def on_forward(self, forward: Forward, now: Timestamp, step: Step) -> bool:
        """Returns true if this forward pass is training, and false if it is inference."""
        is_trained = forward.model_id in self._trained_layers
        in_eval_mode = is_trained and not forward.in_training_mode
        if forward.has_gradients and not in_eval_mode:
            self._mark_training(now, step)
            if self._first_forward is None and forward.shape:
                self._first_forward = forward
            return True
        self._inference_followed = True
        if not self._trained_layers and not forward.in_training_mode:
            self._evaluated_before_training.add(forward.model_id)
        # Inference while a training batch is at hand is part of the step, as for pseudo-labels.
        is_mid_step = self._first_forward is not None or any(
            f.samples and f.epoch.is_training for f in self._pending
        )
        if is_trained and not is_mid_step:
            self._inference_starts.append(self._pending[0].begin if self._pending else now)
            # In training mode, one or two passes without gradients belong to the step, as in a GAN.
            if in_eval_mode or len(self._inference_starts) > 2:
                self._mark_evaluation(self._inference_starts[0], step)
        return False

    def on_sequence_layer(self, layer: Any, inputs: Any) -> None:
        """Corrects the batch size: a recurrent or attention layer knows which axis is the batch."""
        first = self._first_forward
        if first is not None and inputs and torch.is_tensor(inputs[0]) and inputs[0].dim() == 3:
            size = inputs[0].shape[0 if layer.batch_first else 1]
            if size in first.shape[:2]:
                first.samples = size
                self.likely_sizes = {size}

    def on_backward(self, now: Timestamp, step: Step) -> None:
        self._mark_training(now, step)
        first, self._first_forward = self._first_forward, None
        # Gradient accumulation runs the same model again on new samples. A different model, as in a
        # GAN, works on samples that are already counted.
        if first is not None and first.model_id == (self._step_forwards or [first])[0].model_id:
            self._step_forwards.append(first)

    def exclude_from(self, since: Timestamp) -> None:
        """Leaves the time from `since` until training resumes out of the step."""
        self._excluded_since = self._excluded_since or since

    def _mark_training(self, now: Timestamp, step: Step) -> None:
        """Training is under way: this settles the pending fetches and ends any excluded span."""
        for first in _non_training_epochs(self._pending):
            self._evaluation_epochs.add(first.epoch)
            self.exclude_from(first.begin)
        fetches = [fetch for fetch in self._pending if fetch.epoch not in self._evaluation_epochs]
        if self._excluded_since is not None:
            since = self._excluded_since
            until = next(
                (f.begin for f in fetches if f.begin.host_seconds > since.host_seconds), now
            )
            step.spans.append(("excluded", since, until))
        for fetch in fetches:
            self._count_as_training(fetch, step)
        self._pending.clear()
        self._evaluation_epochs.clear()
        self._inference_starts.clear()
        self._excluded_since = None
        self._inference_followed = False

    def take_batch_sizes(self, step: Step) -> tuple[list[int], str]:
        """Returns the sizes of the step's micro-batches, and the value of `counted_by`."""
        used = [epoch.take_step_batches(step.backward_calls) for epoch in self._uncounted_epochs]
        self._uncounted_epochs = [
            epoch for epoch in self._uncounted_epochs if epoch.uncounted_sizes
        ]
        counted, self._step_forwards = self._step_forwards, []
        if self._has_loader:
            step.measured_phases.add("input")
        if used:
            sizes = max(used, key=len)
            # DataLoaders that are read side by side add samples, but no micro-batches.
            sizes[0] += sum(map(sum, used)) - sum(sizes)
            return sizes, "dataloader"
        for forward in counted:
            self._facts.note_batch([forward.shape], forward.samples)
        return [forward.samples for forward in counted], "forward"

    def _count_as_training(self, fetch: Fetch, step: Step) -> None:
        step.spans.append(("input", fetch.begin, fetch.end))
        if not fetch.samples:
            return
        epoch = fetch.epoch
        if not epoch.is_training:
            epoch.is_training = self._has_loader = True
            self._facts.note_loader(epoch.loader)
        if not epoch.uncounted_sizes:
            self._uncounted_epochs.append(epoch)
        epoch.uncounted_sizes.append(fetch.samples)
        self._facts.note_batch(fetch.shapes, fetch.samples, fetch.batch_bytes)

    def _mark_evaluation(self, since: Timestamp, step: Step) -> None:
        """Evaluation is under way: this settles the pending fetches and starts an excluded span."""
        for fetch in self._pending:
            if fetch.samples and fetch.epoch.is_training:
                self._count_as_training(fetch, step)  # This training batch was prefetched.
                since = max(since, fetch.end, key=lambda timestamp: timestamp.host_seconds)
            elif fetch.samples:
                self._evaluation_epochs.add(fetch.epoch)
        self._pending.clear()
        if self._excluded_since is None:
            self._facts.add("evaluations")
        self.exclude_from(since)

    def _register_model(self, model: Any) -> None:
        if id(model) in self._trained_layers or not model.training:
            return
        layers = [layer for layer in model.modules() if id(layer) not in self._trained_layers]
        self._trained_layers.update(map(id, layers))
        self._facts.note_model(layers)
        if self._evaluated_before_training & self._trained_layers:
            self._evaluated_before_training.clear()
            self._facts.note(evaluations=1)
