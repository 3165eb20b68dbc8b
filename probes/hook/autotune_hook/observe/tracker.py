"""Divides a script's work into training steps, and each step into its phases."""

from __future__ import annotations

import json
import os
from typing import Any

import torch

from ..channel import Channel
from .batches import Epoch, batches_waiting, tensors_in
from .classifier import Fetch, WorkClassifier
from .clock import Clock, Timestamp
from .facts import Facts, bytes_of
from .report import Reporter, Step

_SEQUENCE_LAYERS = (torch.nn.RNNBase, torch.nn.MultiheadAttention)
_INSPECTED_STEPS = 2  # Looking at every layer is slow, so only the first steps do it.


class Tracker:
    """Receives the calls of patches.py, and hands each finished step to the reporter.

    A step runs from one update by the main optimizer to the next. The main optimizer is the one
    that steps most often. In a script without an optimizer, each backward pass ends a step.
    """

    def __init__(self, channel: Channel) -> None:
        config = json.loads(os.environ.get("AUTOTUNE_CONFIG", "{}"))
        self._batch_size = int(config.get("batch_size", 1))
        self._accumulation = int(config.get("accumulation", 1))
        likely_sizes = {self._batch_size, self._batch_size // int(config.get("replicas", 1))}

        self.clock = Clock()
        self.facts = Facts()
        self.has_optimizer = False
        self.inspects_layers = False
        self._classifier = WorkClassifier(
            self.facts, likely_sizes if "batch_size" in config else set()
        )
        self._reporter = Reporter(channel, self.clock, self.facts)
        self._step = Step(self.clock.now())
        # Optimizers are known by their ids, so that the hook keeps none of them alive.
        self._main_optimizer: int | None = None
        self._stepped_since_main: set[int] = set()
        self._seen_optimizers: set[int] = set()
        self._update_start: Timestamp | None = None
        self._gradients_done: Timestamp | None = None
        self._syncs_in_backward = False
        self._waiting_batches: int | None = None
        self._has_counted_samples = False
        self._loading_cpu_seconds = 0.0
        self._loading_wall_seconds = 0.0

    def on_fetch(
        self, epoch: Epoch, iterator: Any, batch: Any, begin: Timestamp, cpu_seconds: float
    ) -> None:
        """Records a wait for a DataLoader. `batch` is None if the wait began or ended an epoch."""
        fetch = Fetch(epoch, begin, self.clock.now())
        if batch is not None:
            tensors = tensors_in(batch)
            fetch.samples = epoch.next_batch_size(tensors, self._classifier.likely_sizes)
            fetch.shapes = [tensor.shape for tensor in tensors]
            fetch.batch_bytes = bytes_of(tensors)
        if batch is not None and epoch.is_training:
            self._waiting_batches = batches_waiting(iterator)
            if self._waiting_batches is None:  # Without workers, this thread did the loading.
                self._loading_cpu_seconds += cpu_seconds
                self._loading_wall_seconds += fetch.end.host_seconds - fetch.begin.host_seconds
                cpu_share = self._loading_cpu_seconds / self._loading_wall_seconds
                self.facts.note(input_cpu_share=round(cpu_share, 1))
        self._classifier.on_fetch(fetch, self._step)

    def on_forward(self, model: Any, inputs: Any) -> None:
        self.inspects_layers = False
        if next(model.parameters(), None) is None:
            return  # A module without parameters is a loss, a metric or an augmentation.
        if self._classifier.on_forward(model, inputs, self.clock.now(), self._step):
            self.inspects_layers = self._reporter.steps_done < _INSPECTED_STEPS
            self.on_layer(model, inputs[0])

    def on_layer(self, layer: Any, inputs: Any) -> None:
        if self.inspects_layers:
            self.facts.note_layer(layer)
            self._syncs_in_backward |= type(layer).__name__ == "DistributedDataParallel"
            if isinstance(layer, _SEQUENCE_LAYERS):
                self._classifier.on_sequence_layer(layer, inputs)

    def before_backward(self, outputs: Any) -> None:
        self.inspects_layers = False
        loss = outputs[0] if isinstance(outputs, (tuple, list)) else outputs
        if not self._reporter.has_begun:
            self._reporter.begin(getattr(loss, "device", torch.device("cpu")))
        self._classifier.on_backward(self.clock.now(), self._step)
        if type(loss) is not torch.Tensor or not loss.requires_grad:
            return
        if loss.numel() == 1:
            self._step.losses.append(loss.detach().to("cpu", non_blocking=loss.is_cuda, copy=True))
        if self._syncs_in_backward:
            # The engine runs its callbacks in order, so this one runs before the one in which
            # DistributedDataParallel waits for the all-reduce.
            engine = torch.autograd.Variable._execution_engine
            loss.register_hook(lambda _: engine.queue_callback(self._note_gradients_done))

    def _note_gradients_done(self) -> None:
        self._gradients_done = self.clock.now()

    def after_backward(self) -> None:
        now = self.clock.now()
        step = self._step
        step.backward_calls += 1
        if self._gradients_done is not None:
            step.spans.append(("sync", self._gradients_done, now))
            self._gradients_done = None
        if self._update_start is not None:
            self._update_start = now  # The optimizer ran this backward pass in a closure.
        if step.backward_calls >= max(256, 4 * self._accumulation):
            self.has_optimizer = False  # The script made an optimizer but never steps it.
        if not self.has_optimizer:
            self._end_step(now, "backward")

    def before_update(self) -> None:
        self._update_start = self._update_start or self.clock.now()

    def after_update(self, optimizer: Any) -> None:
        now = self.clock.now()
        self.has_optimizer = True
        if not self._reporter.has_begun:
            self._reporter.begin(optimizer.param_groups[0]["params"][0].device)
        if self._update_start is not None:
            self._step.spans.append(("update", self._update_start, now))
            self._update_start = None
        key = id(optimizer)
        if key not in self._seen_optimizers:
            self._seen_optimizers.add(key)
            self.facts.note_optimizer(optimizer)
        if self._main_optimizer is None or key in self._stepped_since_main:
            self._main_optimizer = key  # It stepped twice while the main one did not.
        self._stepped_since_main.add(key)
        if key == self._main_optimizer:
            self._stepped_since_main.clear()
            self._step.measured_phases.add("update")
            self._end_step(now, "optimizer")

    def before_scaled_update(self, scaler: Any) -> None:
        if scaler.is_enabled():
            self._step.uses_grad_scaler = True
            self.before_update()

    def after_scaled_update(self, optimizer: Any) -> None:
        if self._update_start is not None:
            # GradScaler skipped the update after an overflow, which still ends a step.
            # Frameworks hand it a wrapper, and the tracker knows the optimizer inside.
            while hasattr(optimizer, "optimizer") or hasattr(optimizer, "_optimizer"):
                optimizer = getattr(optimizer, "optimizer", None) or optimizer._optimizer
            self.after_update(optimizer)

    def after_save(self, begin: Timestamp) -> None:
        if self._reporter.has_begun:
            self.facts.add("checkpoints")
            self._classifier.exclude_from(begin)

    def _end_step(self, now: Timestamp, ended_by: str) -> None:
        step = self._step
        if not step.backward_calls:
            self._classifier.on_backward(now, step)  # The gradients came from torch.autograd.grad.
        sizes, counted_by = self._classifier.take_batch_sizes(step)
        if not sizes and self._has_counted_samples:
            return  # This is a second update from the same samples, so the step goes on.
        self._has_counted_samples = bool(sizes)
        if not sizes:
            counted_by = "assumed"
            sizes = [self._batch_size] * (self._accumulation if ended_by == "optimizer" else 1)
        if self._syncs_in_backward or self._reporter.world_size == 1:
            step.measured_phases.add("sync")
        step.end = now
        step.fields.update(samples=sum(sizes), micro_steps=len(sizes))
        if self._waiting_batches is not None:
            step.fields["waiting_batches"] = self._waiting_batches
        self.facts.note(counted_by=counted_by, steps_by=ended_by)
        self._reporter.add(step)
        self._step = Step(now)
