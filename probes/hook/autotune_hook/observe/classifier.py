"""Tells training from evaluation, and counts the samples that each step trained on.

A script does not say what a batch is for. That only shows in what follows the fetch: a forward pass
with gradients, a backward pass, or neither. Here "inference" is any forward pass that cannot be
learned from, and "evaluation" is a stretch of work that is left out of the step's time.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Callable
from weakref import ref

import torch

from ..faults import optional
from ..plan.planner import Planner
from .batches import Batch, Epoch, size_from_shape, tensors_in
from .clock import Timestamp
from .facts import Facts
from .marks import Marks
from .report import Pause, Step
from .text import TokenCounter

_KNOWN_INPUTS = 4

Now = Callable[[], Timestamp]  # An ordinary step needs no timestamp here, and so takes none.


@dataclass
class Fetch:
    """One wait for a DataLoader. The waits that start and end an epoch bring no samples."""

    epoch: Epoch
    begin: Timestamp
    end: Timestamp
    samples: int = 0
    shapes: Any = ()
    tokens: tuple[int, int] = (0, 0)
    marks: Any = ()
    worker: int = 0


@dataclass
class Forward:
    """What matters of a forward pass. It keeps no tensor alive, since that costs GPU memory."""

    model_id: int
    in_training_mode: bool
    has_gradients: bool
    # These describe new data, which gives the batch size where there is no DataLoader.
    shape: tuple[int, ...] = ()
    samples: int = 0
    is_repeat: bool = False  # An earlier pass of this step had the very same data.
    tokens: tuple[int, int] = (0, 0)
    marks: Any = ()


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

    def __init__(
        self, facts: Facts, marks: Marks, planner: Planner, likely_sizes: set[int]
    ) -> None:
        self.likely_sizes = likely_sizes
        self.epoch: Epoch | None = None  # Of the longest loader that is trained on.
        self.epochs = 0
        self.has_peers = False
        self.pauses: list[Pause] = []  # Those since training last ran.
        self._facts = facts
        self._marks = marks
        self._planner = planner
        self._tokens = TokenCounter()
        self._pending: list[Fetch] = []
        self._inference_followed = False  # Inference has run since the last fetch.
        self._inference_starts: list[Timestamp] = []  # Only trained models count here.
        self._evaluation_epochs: set[Epoch] = set()
        self._has_loader = False
        self._uncounted_epochs: list[Epoch] = []
        self._trained_layers: set[int] = set()
        self._evaluated_before_training: set[int] = set()
        # Each backward pass clears these three.
        self._has_forward = False
        self._first_forward: Forward | None = None
        self._forward_in_eval_mode: Forward | None = None
        self._step_forwards: list[Forward] = []
        self._step_inputs: list[tuple[Any, int]] = []
        self._last_step_inputs: list[tuple[Any, int]] = []

    def on_fetch(self, fetch: Fetch, step: Step) -> None:
        unused = self._pending and any(earlier.samples for earlier in self._pending)
        # A script may fetch its training batch without gradients, but then uses it.
        if unused and (self._inference_followed or not torch.is_grad_enabled()):
            self._mark_evaluation(self._pending[0].begin, step)
        self._inference_followed = False
        self._pending.append(fetch)

    def describe(self, model: Any, inputs: Any) -> Forward:
        """Looks at a forward pass, which a CUDA graph may run much later and many times."""
        forward = Forward(id(model), model.training, torch.is_grad_enabled())
        if forward.has_gradients and id(model) not in self._trained_layers:
            self._register_model(model)
        if self._has_loader and (self._pending or self._uncounted_epochs):
            return forward  # The loader tells all about the data.
        tensors = tensors_in(inputs[0]) or tensors_in(inputs[1])
        # An input that has a history is another model's output, and no new data.
        if tensors and tensors[0].grad_fn is None:
            forward.shape = tuple(tensors[0].shape)
            forward.samples = size_from_shape(tensors[0], self.likely_sizes)
            if forward.has_gradients and self._first_forward is None and not self._pending:
                forward.is_repeat = self._is_repeat(tensors[0])
                forward.tokens = self._tokens.count(inputs[1] or inputs[0], tensors)
                if self.has_peers:
                    forward.marks = self._marks.of(tensors, forward.samples)
        return forward

    def _is_repeat(self, data: Any) -> bool:
        """A benchmark feeds one tensor for ever, which stands for new data each time."""

        def is_among(inputs: list[tuple[Any, int]]) -> bool:
            return any(known() is data and version == data._version for known, version in inputs)

        with optional:  # A tensor made in inference mode has no version.
            is_repeat = is_among(self._step_inputs) and not is_among(self._last_step_inputs)
            self._step_inputs = [*self._step_inputs[-_KNOWN_INPUTS:], (ref(data), data._version)]
            return is_repeat
        return False

    def on_forward(self, forward: Forward, now: Now, step: Step) -> bool:
        """Returns true if this forward pass is training, and false if it is inference."""
        is_trained = forward.model_id in self._trained_layers
        in_eval_mode = is_trained and not forward.in_training_mode
        if forward.has_gradients and not in_eval_mode:
            self._mark_training(now, step)
            self._has_forward = True
            if self._first_forward is None and forward.shape:
                self._first_forward = forward
            return True
        if forward.has_gradients and forward.shape:
            self._forward_in_eval_mode = forward  # A backward pass may yet make training of it.
        self._inference_followed = True
        if not self._trained_layers and not forward.in_training_mode:
            self._evaluated_before_training.add(forward.model_id)
        # Inference while a training batch is at hand is part of the step, as for pseudo-labels.
        is_mid_step = self._has_forward or any(
            f.samples and f.epoch.is_training for f in self._pending
        )
        if is_trained and not is_mid_step:
            self._inference_starts.append(self._pending[0].begin if self._pending else now())
            # In training mode, one or two passes without gradients belong to the step, as in a GAN.
            if (in_eval_mode and not forward.has_gradients) or len(self._inference_starts) > 2:
                self._mark_evaluation(self._inference_starts[0], step, forward.samples)
        return False

    def on_gradient(self) -> None:
        """torch.autograd.grad has used the passes so far, as to make adversarial examples."""
        self._inference_starts.clear()

    def on_sequence_layer(self, layer: Any, inputs: Any) -> None:
        """Corrects the batch size: a recurrent or attention layer knows which axis is the batch."""
        first = self._first_forward
        if first is not None and inputs and torch.is_tensor(inputs[0]) and inputs[0].dim() == 3:
            size = inputs[0].shape[0 if layer.batch_first else 1]
            if size in first.shape[:2]:
                first.samples = size
                self.likely_sizes = {size}

    def on_backward(self, now: Now, step: Step) -> None:
        self._mark_training(now, step)
        first = self._first_forward or self._forward_in_eval_mode
        self._has_forward, self._first_forward, self._forward_in_eval_mode = False, None, None
        # Gradient accumulation runs the same model again on new samples. A different model, as in a
        # GAN, works on samples that are already counted.
        earlier = self._step_forwards
        if first and (
            not earlier or (first.model_id == earlier[0].model_id and not first.is_repeat)
        ):
            earlier.append(first)

    def pause_from(self, since: Timestamp, kind: str) -> None:
        """Leaves the time from `since` until training resumes out of the step."""
        last = self.pauses[-1] if self.pauses else None
        if last is not None and last.kind == kind:
            return
        if last is not None and since.host_seconds < last.begin.host_seconds:
            since = last.begin
        self.pauses.append(Pause(kind, since, self._planner.plan.running_schedule(kind)))
        if last is not None:
            last.end = since

    def skip_in_pause(self, seconds: float) -> None:
        if self.pauses:
            self.pauses[-1].skipped_seconds += seconds

    def _mark_training(self, now: Now, step: Step) -> None:
        """Training is under way: this settles the pending fetches and ends any pause."""
        fetches = self._pending
        if not (fetches or self.pauses or self._inference_followed or self._evaluation_epochs):
            return
        if len(fetches) > 1 or self._evaluation_epochs:
            for first in _non_training_epochs(fetches):
                self._evaluation_epochs.add(first.epoch)
                self.pause_from(first.begin, "evaluation")
            fetches = [fetch for fetch in fetches if fetch.epoch not in self._evaluation_epochs]
            self._evaluation_epochs.clear()
        if self.pauses:
            self._end_pauses(fetches, now(), step)
        for fetch in fetches:
            self._count_as_training(fetch, step)
        self._pending = []
        self._inference_starts = []
        self._inference_followed = False

    def _end_pauses(self, fetches: list[Fetch], now: Timestamp, step: Step) -> None:
        last = self.pauses[-1]
        later = (f.begin for f in fetches if f.begin.host_seconds > last.begin.host_seconds)
        last.end = next(later, now)
        step.spans.append(("excluded", self.pauses[0].begin, last.end))
        step.pauses += tuple(self.pauses)
        self.pauses = []
        if self._facts.get("doing") != "worst_batch":
            self._facts.note(doing="")

    def take_batches(self, step: Step) -> tuple[list[Batch], str]:
        """Returns the step's micro-batches, and the value of `counted_by`."""
        epochs, used, skipped = self._uncounted_epochs, [], 0
        for epoch in epochs:
            batches, left_out = epoch.take_step_batches(step.backward_calls)
            used.append(batches)
            skipped += left_out
        self._uncounted_epochs = [epoch for epoch in epochs if epoch.uncounted]
        counted, self._step_forwards = self._step_forwards, []
        self._last_step_inputs, self._step_inputs = self._step_inputs, []
        if self._has_loader:
            step.measured_phases.add("input")
        if skipped:
            step.fields["skipped_batches"] = skipped
        if used:
            if self.epoch is None or epochs != [self.epoch]:
                self._follow_longest(epochs)
            batches = max(used, key=len)
            # DataLoaders that are read side by side add samples, but no micro-batches.
            for others in used:
                if others is not batches:
                    batches[0] = Batch(*map(sum, zip(batches[0], *others)))
            return batches, "dataloader"
        for forward in counted:
            self._facts.note_batch([forward.shape], forward.samples)
            if forward.marks:
                self._marks.send(forward.marks)
        return [Batch(forward.samples, *forward.tokens) for forward in counted], "forward"

    def _follow_longest(self, epochs: list[Epoch]) -> None:
        longest = max(epochs, key=lambda epoch: (epoch.length or math.inf, epoch.began_at))
        if self.epoch is None or longest.began_at > self.epoch.began_at:
            self.epoch = longest
            self.epochs += 1

    def _count_as_training(self, fetch: Fetch, step: Step) -> None:
        step.spans.append(("input", fetch.begin, fetch.end))
        if not fetch.samples:
            return
        epoch = fetch.epoch
        if not epoch.is_training:
            epoch.is_training = self._has_loader = True
            # A preview from a small loader, made with gradients, looks like training too.
            if self.epoch is None or (epoch.length or math.inf) >= (self.epoch.length or 0):
                self._facts.note_loader(epoch.loader)
        if not epoch.uncounted:
            self._uncounted_epochs.append(epoch)
        epoch.uncounted.append(Batch(fetch.samples, *fetch.tokens))
        if fetch.shapes:
            self._facts.note_batch(fetch.shapes, fetch.samples, epoch.batch_bytes)
        if fetch.marks:
            self._marks.send(fetch.marks, fetch.worker)

    def _mark_evaluation(self, since: Timestamp, step: Step, samples: int = 0) -> None:
        """Evaluation is under way: this settles the pending fetches and starts a pause."""
        for fetch in self._pending:
            if fetch.samples and fetch.epoch.is_training:
                self._count_as_training(fetch, step)  # This training batch was prefetched.
                since = max(since, fetch.end, key=lambda timestamp: timestamp.host_seconds)
            elif fetch.samples:
                self._evaluation_epochs.add(fetch.epoch)
                fetch.epoch.is_evaluation = True
                samples = fetch.samples
        self._pending = []
        if not self.pauses or self.pauses[-1].kind != "evaluation":
            self._facts.add("evaluations")
            self.pause_from(since, "evaluation")
            self._facts.announce(doing="evaluation", evaluation_batch=samples)

    def _register_model(self, model: Any) -> None:
        if id(model) in self._trained_layers or not model.training:
            return
        layers = [layer for layer in model.modules() if id(layer) not in self._trained_layers]
        self._trained_layers.update(map(id, layers))
        self._facts.note_model(layers)
        if self._evaluated_before_training & self._trained_layers:
            self._evaluated_before_training.clear()
            self._facts.note(evaluations=1)
