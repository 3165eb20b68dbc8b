"""Where one step ends and the next begins, and which phase each moment belongs to."""

from __future__ import annotations

import json
import os
from typing import Any

import torch

from .batches import Source, batches_waiting, tensors_in
from .channel import Channel
from .clock import Clock, Mark
from .facts import Facts, bytes_of
from .feed import Feed, Fetch
from .report import Reporter, Step

_SEQUENCE_LAYERS = (torch.nn.RNNBase, torch.nn.MultiheadAttention)
_INSPECTED_STEPS = 2


class Tracker:
    """A step runs from one update by the leading optimizer to the next."""

    def __init__(self, channel: Channel) -> None:
        config = json.loads(os.environ.get("AUTOTUNE_CONFIG", "{}"))
        self._batch_size = int(config.get("batch_size", 1))
        self._accumulation = int(config.get("accumulation", 1))
        likely = {self._batch_size, self._batch_size // int(config.get("replicas", 1))}

        self.clock = Clock()
        self.facts = Facts()
        self.has_optimizer = False
        self.inspects_layers = False
        self._channel = channel
        self._feed = Feed(self.facts, likely if "batch_size" in config else set())
        self._reporter = Reporter(channel, self.clock, self.facts)
        self._step = Step(self.clock.mark())
        self._leader: int | None = None
        self._stepped: set[int] = set()  # The other optimizers, since the leader.
        self._optimizers: set[int] = set()
        self._update_since: Mark | None = None
        self._gradients_done: Mark | None = None
        self._syncs_in_backward = False
        self._waiting_batches: int | None = None
        self._ever_counted = False
        self._loading = [0.0, 0.0]  # On the CPU, and in all.

    def fetched(self, source: Source, iterator: Any, batch: Any, began: tuple[Mark, float]) -> None:
        """`began` comes with the CPU time of the fetch. No batch: the pass began or ended."""
        fetch = Fetch(source, began[0], self.clock.mark())
        if batch is not None:
            tensors = tensors_in(batch)
            fetch.samples = source.size_of(tensors, self._feed.likely_sizes)
            fetch.shapes = [tensor.shape for tensor in tensors]
            fetch.batch_bytes = bytes_of(tensors)
        if batch is not None and source.trains:
            self._waiting_batches = batches_waiting(iterator)
            if self._waiting_batches is None:
                self._loading[0] += began[1]
                self._loading[1] += fetch.end.host - fetch.begin.host
                self.facts.note(input_cpu_share=round(self._loading[0] / self._loading[1], 1))
        self._feed.fetched(fetch, self._step)

    def forward(self, model: Any, inputs: Any) -> None:
        self.inspects_layers = False
        if next(model.parameters(), None) is None:
            return  # A loss, a metric or an augmentation.
        if self._feed.forward(model, inputs, self.clock.mark(), self._step):
            self.inspects_layers = self._reporter.steps_done < _INSPECTED_STEPS
            self.layer(model, inputs[0])

    def layer(self, layer: Any, inputs: Any) -> None:
        if self.inspects_layers:
            self.facts.note_layer(layer)
            self._syncs_in_backward |= type(layer).__name__ == "DistributedDataParallel"
            if isinstance(layer, _SEQUENCE_LAYERS):
                self._feed.sequence_layer(layer, inputs)

    def backward_begins(self, outputs: Any) -> None:
        self.inspects_layers = False
        loss = outputs[0] if isinstance(outputs, (tuple, list)) else outputs
        if not self._reporter.ranks:
            self._reporter.begin(getattr(loss, "device", torch.device("cpu")))
        self._feed.backward(self.clock.mark(), self._step)
        if type(loss) is not torch.Tensor or not loss.requires_grad:
            return
        if loss.numel() == 1:
            self._step.losses.append(loss.detach().to("cpu", non_blocking=loss.is_cuda, copy=True))
        if self._syncs_in_backward:
            # Callbacks run in order, so this one comes before the one that waits for the peers.
            engine = torch.autograd.Variable._execution_engine
            loss.register_hook(lambda _: engine.queue_callback(self._note_gradients_done))

    def _note_gradients_done(self) -> None:
        self._gradients_done = self.clock.mark()

    def backward_ended(self) -> None:
        now = self.clock.mark()
        step = self._step
        step.backward_calls += 1
        if self._gradients_done is not None:
            step.spans.append(("sync", self._gradients_done, now))
            self._gradients_done = None
        if self._update_since is not None:
            self._update_since = now  # The optimizer was given a closure.
        if step.backward_calls >= max(256, 4 * self._accumulation):
            self.has_optimizer = False  # It is never stepped.
        if not self.has_optimizer:
            self._end_step(now, "backward")

    def update_begins(self) -> None:
        self._update_since = self._update_since or self.clock.mark()

    def update_ended(self, optimizer: Any) -> None:
        now = self.clock.mark()
        self.has_optimizer = True
        if not self._reporter.ranks:
            self._reporter.begin(optimizer.param_groups[0]["params"][0].device)
        if self._update_since is not None:
            self._step.spans.append(("update", self._update_since, now))
            self._update_since = None
        key = id(optimizer)
        if key not in self._optimizers:
            self._optimizers.add(key)
            self.facts.note_optimizer(optimizer)
        if self._leader is None or key in self._stepped:
            self._leader = key  # The one that steps most often.
        self._stepped.add(key)
        if key == self._leader:
            self._stepped.clear()
            self._step.phases.add("update")
            self._end_step(now, "optimizer")

    def scaled_update_begins(self, scaler: Any) -> None:
        if scaler.is_enabled():
            self._step.scaled = True
            self.update_begins()

    def scaled_update_ended(self, optimizer: Any) -> None:
        if self._update_since is not None:  # The gradients overflowed, and it was skipped.
            while hasattr(optimizer, "optimizer") or hasattr(optimizer, "_optimizer"):
                optimizer = getattr(optimizer, "optimizer", None) or optimizer._optimizer
            self.update_ended(optimizer)

    def saved(self, began: Mark) -> None:
        if self._reporter.ranks:
            self.facts.add("checkpoints")
            self._feed.set_aside(began)

    def _end_step(self, now: Mark, ended_by: str) -> None:
        step = self._step
        if not step.backward_calls:
            self._feed.backward(now, step)  # The gradients came from torch.autograd.grad.
        sizes, counted_by = self._feed.count(step)
        if not sizes and self._ever_counted:
            return  # A second update from the same samples.
        self._ever_counted = bool(sizes)
        if not sizes:
            counted_by = "assumed"
            sizes = [self._batch_size] * (self._accumulation if ended_by == "optimizer" else 1)
        if self._syncs_in_backward or self._reporter.ranks == 1:
            step.phases.add("sync")
        step.end = now
        step.fields.update(samples=sum(sizes), micro_steps=len(sizes))
        if self._waiting_batches is not None:
            step.fields["waiting_batches"] = self._waiting_batches
        self.facts.note(counted_by=counted_by, steps_by=ended_by)
        self._reporter.add(step)
        self._step = Step(self.clock.mark() if self._channel.obey() else now)
