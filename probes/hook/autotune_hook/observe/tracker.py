"""Divides a script's work into training steps, and each step into its phases."""

from __future__ import annotations

import json
import os
import time
from typing import Any, Callable
from weakref import WeakKeyDictionary

import torch

from .. import probe
from ..channel import Channel
from ..faults import guarded
from ..live import iterators
from ..live.orders import Orders
from ..live.turning import Turning
from ..plan.planner import Planner
from ..rehearse.rehearsal import Rehearsal
from ..script.survey import Survey
from .batches import Batch
from .classifier import Forward, Now, WorkClassifier
from .clock import Clock, Timestamp
from .facts import Facts
from .gpus import Gpus
from .graphs import Backward, Update, Work, hidden_phases, on_host, trains
from .inspection import INSPECTED_STEPS, Inspection
from .loading import Loading
from .marks import Marks
from .optimizers import Optimizers
from .report import Reporter, Step
from .slow_lines import SlowLines

_SEQUENCE_LAYERS = (torch.nn.RNNBase, torch.nn.MultiheadAttention)
_CPU = torch.device("cpu")


def _device_of(optimizer: Any) -> Any:
    weights = (weight for group in optimizer.param_groups for weight in group["params"])
    return next((weight.device for weight in weights), _CPU)


class Tracker:
    """Receives the calls of patches.py, and hands each finished step to the reporter.

    A step runs from one update by the main optimizer to the next. In a script without an
    optimizer, each backward pass ends a step.
    """

    def __init__(self, channel: Channel) -> None:
        config = json.loads(os.environ.get("AUTOTUNE_CONFIG", "{}"))
        self._batch_size = int(config.get("batch_size", 1))
        self._accumulation = int(config.get("accumulation", 1))
        likely_sizes = {self._batch_size, self._batch_size // int(config.get("replicas", 1))}

        self.gpus = Gpus()
        self.clock = Clock(self.gpus)
        self.facts = Facts(channel)
        self.optimizers = Optimizers()
        self.inspects_layers = False
        self.in_observed_call = False  # A forward pass, a backward pass or a fetch is running.
        # It is told each step's index and the fields of its event.
        self.after_step: Callable[[int, dict[str, Any]], None] | None = None
        self._channel = channel
        self._planner = Planner()
        marks = Marks(channel)
        self._classifier = WorkClassifier(
            self.facts, marks, self._planner, likely_sizes if "batch_size" in config else set()
        )
        self.loading = Loading(self.facts, self.clock, marks, self._classifier)
        self.rehearsal = Rehearsal(channel, self.facts, self.clock, self._classifier, self._planner)
        self._slow_lines = SlowLines(self._is_loose)
        self._inspection = Inspection(channel, self.facts, self._planner, self._slow_lines)
        self._is_inspecting = True
        self._survey = Survey() if probe.reads_switches else None
        self._orders = Orders(channel)
        self._turning: Turning | None = None
        self._reporter = Reporter(channel, self.clock, self.facts, self.gpus)
        self.compile_timer = self._reporter.compile_timer
        self._step = Step(self.clock.now())
        self._device = _CPU
        self._has_begun = False
        self._counting = ("", "")
        self._has_worked = False  # There was a pass with gradients since the last step.
        self._update_start: Timestamp | None = None
        self._gradients_done: Timestamp | None = None
        self._syncs_in_backward = False
        self._is_sharded = False
        self._in_training_pass = False  # The last forward or backward pass was for training.
        self._graphs: WeakKeyDictionary[Any, list[Work]] = WeakKeyDictionary()
        self._captured: list[Work] = []
        self._capture_start = self._step.begin
        self._ended_steps: list[Step] = []
        self._has_counted_samples = False

    def retire(self) -> bool:
        """Lets all of PyTorch's calls pass from now on, unless the training has begun."""
        self.in_observed_call |= not self._has_begun
        return not self._has_begun

    def after_fetch(self, iterator: Any, batch: Any, begin: tuple[Timestamp, float]) -> None:
        self.inspects_layers = False
        if hasattr(iterator, "_autotune_epoch"):
            self._classifier.on_fetch(self.loading.after_fetch(iterator, batch, *begin), self._step)

    def on_forward(self, model: Any, inputs: Any) -> None:
        self.inspects_layers = self._in_training_pass = False
        if not self.gpus.add_model(model, self._is_inspecting):
            return  # A module without parameters is a loss, a metric or an augmentation.
        forward = self._classifier.describe(model, inputs)
        if self.gpus.indices and self._is_deferred(forward):
            return
        self._has_worked |= forward.has_gradients
        if self._classifier.on_forward(forward, self.clock.now, self._step):
            self._in_training_pass = True
            if self._is_inspecting:
                self.inspects_layers = self._inspection.has_model = True
                if self._survey:
                    self._survey.add_model(model)
                self.on_layer(model, inputs[0])

    def on_gradient(self) -> None:
        self._has_worked = True
        self._classifier.on_gradient()

    def on_layer(self, layer: Any, inputs: Any) -> None:
        if self.inspects_layers:
            self.facts.note_layer(layer)
            if self._survey:
                self._survey.on_layer()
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
        scalar = loss if is_plain and loss.numel() == 1 else None
        device = getattr(loss, "device", _CPU)
        if device != self._device:
            self.gpus.add(device)
        if self.gpus.indices and self.clock.is_capturing():
            self._is_deferred(Backward(None if scalar is None else scalar.detach(), device))
            return
        self._begin_backward(device, on_host(scalar), self.clock.now)
        if self._is_inspecting and self._step.backward_calls == 0:
            self._inspection.before_backward(loss)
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
        if self.gpus.indices and self.clock.is_capturing():
            return
        if self.optimizers.exist and self._update_start is None and self._gradients_done is None:
            self._step.backward_calls += 1  # No time is needed.
        else:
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
        if self._update_start is None and not (self.gpus.indices and self.clock.is_capturing()):
            self._update_start = self.clock.now()

    def after_update(self, optimizer: Any, was_skipped: bool = False) -> None:
        now = self.clock.now()
        # An optimizer makes its state in its first real update.
        if not was_skipped and self.optimizers.is_new(optimizer):
            self.facts.note_optimizer(optimizer)
        device = _CPU if self._has_begun else _device_of(optimizer)
        if not (self.gpus.indices and self._is_deferred(Update(id(optimizer), device))):
            self._end_update(id(optimizer), device, now)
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

    def before_save(self) -> None:
        if self._has_begun:
            self.facts.add("checkpoints")
            self._classifier.pause_from(self.clock.now(), "checkpoint")
            self.facts.announce(doing="checkpoint")

    def before_capture(self) -> None:
        self._slow_lines.stop()
        self.gpus.before_capture()
        self._captured, self._capture_start = [], self.clock.now()

    def after_capture(self, graph: Any) -> None:
        self.gpus.after_capture()
        self._graphs[graph], self._captured = self._captured, []
        if trains(self._graphs[graph]):
            self._classifier.pause_from(self._capture_start, "capture")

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
        work = self._graphs[graph]
        losses = iter([on_host(item.loss) for item in work if isinstance(item, Backward)])
        end = self.clock.now()
        hidden = hidden_phases(work, self._reporter.world_size)
        for item in work:
            self._step.hidden_phases |= hidden
            if isinstance(item, Forward):
                self._classifier.on_forward(item, lambda: begin, self._step)
            elif isinstance(item, Backward):
                self._begin_backward(item.device, next(losses), lambda: begin)
                self._end_backward(end)
            else:
                self._update_start = begin
                self._end_update(item.optimizer_id, item.device, end)
        self._report()

    def _is_deferred(self, work: Work) -> bool:
        """True if the work is only being captured. It is then kept for the graph's replays."""
        if self.clock.graph_is_capturing:
            self._captured.append(work)
        return self.clock.is_capturing()

    def _begin_training(self, device: Any) -> None:
        if not self._has_begun:
            self._has_begun, self._device = True, device
            self._reporter.begin(device, self._closing_seconds)
            self._classifier.has_peers = self._reporter.world_size > 1
            if probe.rehearses:
                self.facts.note(rehearsal="possible")

    def _closing_seconds(self) -> float:
        skipped = sum(pause.skipped_seconds for pause in self._classifier.pauses)
        return time.perf_counter() - self._step.begin.host_seconds + skipped

    def _is_loose(self) -> bool:
        """True while the script does nothing that is timed as a phase or as a pause."""
        is_busy = self.in_observed_call or self._update_start or self.compile_timer.is_running
        return not (is_busy or self._classifier.pauses)

    def _begin_backward(self, device: Any, loss: Any, now: Now) -> None:
        if not self._has_begun:
            self._begin_training(device)
        self._classifier.on_backward(now, self._step)
        self._has_worked = True
        if self.rehearsal.is_running:
            self.rehearsal.before_backward()
        if self._step.backward_calls and self.optimizers.exist:
            self.optimizers.before_backward(self._step.backward_calls)
        if loss is not None:
            self._step.losses.append(loss)

    def _end_backward(self, now: Timestamp) -> None:
        step = self._step
        step.backward_calls += 1
        if self._gradients_done is not None:
            step.spans.append(("sync", self._gradients_done, now))
            self._gradients_done = None
        if self._update_start is not None:
            self._update_start = now  # The optimizer ran this backward pass in a closure.
        if not self.optimizers.exist:
            self._end_step(now, "backward")

    def _end_update(self, optimizer_id: int, device: Any, now: Timestamp) -> None:
        if not self._has_begun:
            self._begin_training(device)
        if self._update_start is not None:
            self._step.spans.append(("update", self._update_start, now))
            self._update_start = None
        if self.optimizers.is_main(optimizer_id):
            self._step.measured_phases.add("update")
            self._end_step(now, "optimizer")

    def _end_step(self, now: Timestamp, ended_by: str) -> None:
        step = self._step
        if not self._has_worked and self._has_counted_samples:
            return  # This is a second update from the same gradients, so the step goes on.
        if not step.backward_calls:
            self._classifier.on_backward(lambda: now, step)  # torch.autograd.grad did its work.
        batches, counted_by = self._classifier.take_batches(step)
        if not batches and self._has_counted_samples:
            return  # The same holds for a second update from the same samples.
        self._has_worked, self._has_counted_samples = False, bool(batches)
        if not batches:
            counted_by = "assumed"
            count = self._accumulation if ended_by == "optimizer" else 1
            batches = [Batch(self._batch_size)] * count
        if self._syncs_in_backward or self._is_sharded or self._reporter.world_size == 1:
            step.measured_phases.add("sync")
        step.end = now
        self._describe_work(step, batches)
        if self._counting != (counted_by, ended_by):
            self._counting = counted_by, ended_by
            self.facts.note(counted_by=counted_by, steps_by=ended_by)
        self._ended_steps.append(step)
        self._step = Step(now)

    def _describe_work(self, step: Step, batches: list[Batch]) -> None:
        fields = step.fields
        samples, tokens, positions = batches[0] if len(batches) == 1 else map(sum, zip(*batches))
        fields["samples"], fields["micro_steps"] = samples, len(batches)
        if tokens:
            fields["tokens"], fields["positions"] = tokens, positions
        if (waiting := self.loading.batches_waiting(len(batches))) is not None:
            fields["waiting_batches"] = waiting
        if self.rehearsal.is_running:
            fields["rehearsed"] = True
            self._slow_lines.stop()
        epoch = self._classifier.epoch
        if epoch is not None and epoch.fetched <= epoch.unscattered:
            fields["warm_up"] = True
        if self._classifier.epochs > 1:
            fields["epoch"] = self._classifier.epochs - 1

    def _report(self) -> None:
        """Hands on the steps that have just ended. Only a CUDA graph can end more than one."""
        steps, self._ended_steps = self._ended_steps, []
        for step in steps:
            step.begin, step.spans, step.shared_by = steps[0].begin, steps[0].spans, len(steps)
            index = self._reporter.steps_done
            self._inspection.after_step(index, step.fields, self._classifier.epoch, self._device)
            self._is_inspecting = index + 1 < INSPECTED_STEPS
            if self._survey and not self._is_inspecting:
                self._send_survey(self._survey)
            if probe.takes_turns and index + 1 == INSPECTED_STEPS:
                self._note_live_knobs()
            self._reporter.add(step)
            if self.after_step:
                self.after_step(index, step.fields)
            if probe.rehearses and self._planner.is_read:
                self.rehearsal.after_step()
        is_free = probe.takes_turns and not (self._is_inspecting or self.rehearsal.is_running)
        if steps and is_free and self._orders.is_told_to_hold(self._classifier.has_peers):
            self._go_on_with_next_trial()

    def _send_survey(self, survey: Survey) -> None:
        self._survey, epoch = None, self._classifier.epoch
        loader, optimizers = epoch and epoch.loader, self.optimizers.stepped()
        self._turning = Turning(survey.send(self._channel, self.facts, loader, optimizers))

    def _note_live_knobs(self) -> None:
        is_fixed = self.compile_timer.has_run or bool(self._graphs)
        knobs = self._turning.knobs(self._classifier.epoch, is_fixed) if self._turning else []
        self.facts.note(live_knobs=",".join(knobs) or "none")

    def _go_on_with_next_trial(self) -> None:
        self._slow_lines.stop()
        self._note_live_knobs()
        self._reporter.end_trial()
        order, epoch = self._orders.hold(self._reporter.steps_done), self._classifier.epoch
        was_replayed = self.rehearsal.end_replay(epoch)
        has_new_loader = self._turning is not None and self._turning.turn(order["config"], epoch)
        if epoch and (was_replayed or has_new_loader) and iterators.can_renew(epoch):
            self.in_observed_call = True  # The workers inherit it, and so observe nothing.
            iterators.renew(epoch)
            self.in_observed_call = False
        self._reporter.begin_trial(order["trial"])
        # The first step is not timed, so it can be looked at to read the switches back.
        self._is_inspecting = probe.reads_switches
        self._survey = Survey(is_first=False) if probe.reads_switches else None
        self._step = Step(self.clock.now())
