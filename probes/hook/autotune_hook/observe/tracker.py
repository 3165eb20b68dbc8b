"""Divides a script's work into training steps, and each step into its phases."""

from __future__ import annotations

import json
import os
from typing import Any
from weakref import WeakKeyDictionary

import torch

from ..channel import Channel
from ..faults import guarded
from .batches import Epoch, batches_waiting, tensors_in
from .classifier import Fetch, Forward, WorkClassifier
from .clock import Clock, Timestamp
from .facts import Facts, bytes_of
from .gpus import Gpus
from .graphs import Backward, Update, Work, hidden_phases, trains
from .report import Reporter, Step

_SEQUENCE_LAYERS = (torch.nn.RNNBase, torch.nn.MultiheadAttention)
_INSPECTED_STEPS = 2  # Looking at every layer is slow, so only the first steps do it.
_CPU = torch.device("cpu")


def _device_of(optimizer: Any) -> Any:
    weights = (weight for group in optimizer.param_groups for weight in group["params"])
    return next((weight.device for weight in weights), _CPU)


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

        self.gpus = Gpus()
        self.clock = Clock(self.gpus)
        self.facts = Facts()
        self.has_optimizer = False
        self.inspects_layers = False
        self._classifier = WorkClassifier(
            self.facts, likely_sizes if "batch_size" in config else set()
        )
        self._reporter = Reporter(channel, self.clock, self.facts, self.gpus)
        self.compile_timer = self._reporter.compile_timer
        self._step = Step(self.clock.now())
        # Optimizers are known by their ids, so that the hook keeps none of them alive.
        self._main_optimizer: int | None = None
        self._stepped_since_main: set[int] = set()
        self._seen_optimizers: set[int] = set()
        self._update_start: Timestamp | None = None
        self._gradients_done: Timestamp | None = None
        self._syncs_in_backward = False
        self._is_sharded = False
        self._in_training_pass = False  # The last forward or backward pass was for training.
        self._graphs: WeakKeyDictionary[Any, list[Work]] = WeakKeyDictionary()
        self._captured: list[Work] = []
        self._capture_start = self._step.begin
        self._ended_steps: list[Step] = []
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
        self.inspects_layers = self._in_training_pass = False
        first_weight = next(model.parameters(), None)
        if first_weight is None:
            return  # A module without parameters is a loss, a metric or an augmentation.
        self.gpus.add_model(model, first_weight)
        forward = self._classifier.describe(model, inputs)
        if self._is_deferred(forward):
            return
        if self._classifier.on_forward(forward, self.clock.now(), self._step):
            self._in_training_pass = True
            self.inspects_layers = self._reporter.steps_done < _INSPECTED_STEPS
            self.on_layer(model, inputs[0])

    def on_layer(self, layer: Any, inputs: Any) -> None:
        if self.inspects_layers:
            self.facts.note_layer(layer)
            self._syncs_in_backward |= type(layer).__name__ == "DistributedDataParallel"
            if isinstance(layer, torch.nn.DataParallel):  # Its copies exist only during a call.
                for index in layer.device_ids:
                    self.gpus.add(torch.device(layer.src_device_obj.type, index))
            if isinstance(layer, _SEQUENCE_LAYERS):
                self._classifier.on_sequence_layer(layer, inputs)

    def before_backward(self, outputs: Any) -> None:
        self.inspects_layers = False
        self._in_training_pass = True
        loss = outputs[0] if isinstance(outputs, (tuple, list)) and outputs else outputs
        is_plain = type(loss) is torch.Tensor and loss.requires_grad
        scalar = loss.detach() if is_plain and loss.numel() == 1 else None
        backward = Backward(scalar, getattr(loss, "device", _CPU))
        self.gpus.add(backward.device)
        if self._is_deferred(backward):
            return
        self._begin_backward(backward.with_loss_on_host(), self.clock.now())
        if is_plain and self._syncs_in_backward:
            # The engine runs its callbacks in order, so this one runs before the one in which
            # DistributedDataParallel waits for the all-reduce.
            loss.register_hook(self._when_gradients_are_done)

    def _when_gradients_are_done(self, gradient: Any) -> None:
        def note() -> None:
            self._gradients_done = self.clock.now()

        def queue() -> None:
            torch.autograd.Variable._execution_engine.queue_callback(lambda: guarded(note))

        guarded(queue)

    def after_backward(self) -> None:
        if not self.clock.is_capturing():
            self._end_backward(self.clock.now())
            self._report()

    def before_sharded_sync(self) -> Timestamp | None:
        """Returns the start of a wait for FSDP's collectives, or None if it is no step's."""
        self._is_sharded = True
        is_timed = self._in_training_pass and self._reporter.world_size != 1
        return self.clock.now() if is_timed and not self.clock.is_capturing() else None

    def after_sharded_sync(self, begin: Timestamp) -> None:
        self._step.spans.append(("sync", begin, self.clock.now()))

    def before_update(self) -> None:
        if self._update_start is None and not self.clock.is_capturing():
            self._update_start = self.clock.now()

    def after_update(self, optimizer: Any, was_skipped: bool = False) -> None:
        now = self.clock.now()
        # An optimizer makes its state in its first real update.
        if not was_skipped and id(optimizer) not in self._seen_optimizers:
            self._seen_optimizers.add(id(optimizer))
            self.facts.note_optimizer(optimizer)
        device = _CPU if self._reporter.has_begun else _device_of(optimizer)
        update = Update(id(optimizer), device)
        if not self._is_deferred(update):
            self._end_update(update, now)
            self._report()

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
            self.after_update(optimizer, was_skipped=True)

    def after_save(self, begin: Timestamp) -> None:
        if self._reporter.has_begun:
            self.facts.add("checkpoints")
            self._classifier.exclude_from(begin)

    def before_capture(self) -> None:
        self.gpus.before_capture()
        self._captured, self._capture_start = [], self.clock.now()

    def after_capture(self, graph: Any) -> None:
        self.gpus.after_capture()
        self._graphs[graph], self._captured = self._captured, []
        if trains(self._graphs[graph]):
            self._classifier.exclude_from(self._capture_start)

    def before_replay(self, graph: Any) -> Timestamp | None:
        """Returns the start of the replay, or None if there is nothing to see in it."""
        work = self._graphs.get(graph)
        if not work or self.clock.is_capturing():
            return None
        for item in work:
            if not isinstance(item, Forward):
                self._begin_training(item.device)
        return self.clock.now()

    def after_replay(self, graph: Any, begin: Timestamp) -> None:
        """Goes through the graph's work as if the script had just done it."""
        # The copies come first, since a step's losses are read once its end is reached.
        work = [
            w.with_loss_on_host() if isinstance(w, Backward) else w for w in self._graphs[graph]
        ]
        end = self.clock.now()
        hidden = hidden_phases(work, self._reporter.world_size)
        for item in work:
            self._step.hidden_phases |= hidden
            if isinstance(item, Forward):
                self._classifier.on_forward(item, begin, self._step)
            elif isinstance(item, Backward):
                self._begin_backward(item, begin)
                self._end_backward(end)
            else:
                self._update_start = begin
                self._end_update(item, end)
        self._report()

    def _is_deferred(self, work: Work) -> bool:
        """True if the work is only being captured. It is then kept for the graph's replays."""
        if self.clock.graph_is_capturing:
            self._captured.append(work)
        return self.clock.is_capturing()

    def _begin_training(self, device: Any) -> None:
        if not self._reporter.has_begun:
            self._reporter.begin(device)

    def _begin_backward(self, backward: Backward, now: Timestamp) -> None:
        self._begin_training(backward.device)
        self._classifier.on_backward(now, self._step)
        if backward.loss is not None:
            self._step.losses.append(backward.loss)

    def _end_backward(self, now: Timestamp) -> None:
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

    def _end_update(self, update: Update, now: Timestamp) -> None:
        self.has_optimizer = True
        self._begin_training(update.device)
        if self._update_start is not None:
            self._step.spans.append(("update", self._update_start, now))
            self._update_start = None
        key = update.optimizer_id
        if self._main_optimizer is None or key in self._stepped_since_main:
            self._main_optimizer = key  # It stepped twice while the main one did not.
        self._stepped_since_main.add(key)
        if key == self._main_optimizer:
            self._stepped_since_main.clear()
            self._step.measured_phases.add("update")
            self._end_step(now, "optimizer")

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
        if self._syncs_in_backward or self._is_sharded or self._reporter.world_size == 1:
            step.measured_phases.add("sync")
        step.end = now
        step.fields.update(samples=sum(sizes), micro_steps=len(sizes))
        if self._waiting_batches is not None:
            step.fields["waiting_batches"] = self._waiting_batches
        self.facts.note(counted_by=counted_by, steps_by=ended_by)
        self._ended_steps.append(step)
        self._step = Step(now)

    def _report(self) -> None:
        """Hands on the steps that have just ended. Only a CUDA graph can end more than one."""
        steps, self._ended_steps = self._ended_steps, []
        for step in steps:
            step.begin, step.spans, step.shared_by = steps[0].begin, steps[0].spans, len(steps)
            self._reporter.add(step)
