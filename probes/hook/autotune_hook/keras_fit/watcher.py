"""Follows each `fit` of a process through its epochs, calls and validations."""

from __future__ import annotations

import gc
import json
import math
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Callable

from .. import probe
from ..channel import channel
from ..faults import guarded, optional
from ..observe.fact_sheet import FactSheet
from ..stack import frames, variables
from . import audit, inputs, survey, switches
from .data import TrainingData
from .evaluation import Evaluation
from .rehearsal import Rehearsal
from .steps import Steps

facts = FactSheet(channel)
steps = Steps(channel, facts)
_rehearsal = Rehearsal(channel, facts)


@contextmanager
def _replaced(model: Any, name: str, replacement: Callable[..., Any]) -> Iterator[None]:
    """It goes around Keras's tracking of attributes."""
    own = vars(model)
    had_one, original = name in own, own.get(name)
    own[name] = replacement
    try:
        yield
    finally:
        if own.get(name) is replacement:  # A callback may have compiled the model anew.
            own.update({name: original}) if had_one else own.pop(name)


def _end_adapters_epoch() -> None:
    """`fit` leaves an epoch that was stopped without telling a PyDataset, which expects that."""
    for frame in frames():
        if frame.f_code.co_name == "fit" and "epoch_iterator" in frame.f_code.co_varnames:
            variables(frame)["epoch_iterator"].data_adapter.on_epoch_end()


class FitWatcher:
    """It serves one call of `fit`, whose arguments it takes by name and may change."""

    def __init__(self, keras: Any, model: Any, arguments: dict[str, Any], places: Any) -> None:
        self.stack = ExitStack()  # It undoes the changes to the model.
        self.is_audited = bool(probe.audit)
        self._keras, self._model, self._places = keras, model, places
        self._backend = survey.backend_of(keras)
        self._is_first = facts.get("keras") is None
        self._data = TrainingData(arguments)
        self._epochs = arguments.get("epochs", 1) - arguments.get("initial_epoch", 0)
        self._frequency = arguments.get("validation_freq", 1)
        self._validates = arguments.get("validation_data") is not None or bool(
            arguments.get("validation_split")
        )
        self._must_divide = 1
        with optional:
            self._must_divide = switches.steps_must_divide(keras, arguments)
        callbacks = switches.callbacks_in(arguments.get("callbacks"))
        self._stops_early = any(isinstance(c, keras.callbacks.EarlyStopping) for c in callbacks)
        self._epoch_steps: int | None = None
        self._step = self._calls = self._epochs_begun = 0
        self._is_cut = self._has_evaluated = self._has_ended_epoch = False
        self._audit: audit.Audit | None = None
        self._evaluation = ExitStack()
        if probe.audit and self._data.kind == "tf.data":
            with optional:
                arguments["x"] = audit.in_fixed_order(arguments["x"])

    def on_train_begin(self, epoch_steps: int | None) -> None:
        model = self._model
        self._epoch_steps = epoch_steps
        self.stack.callback(self._evaluation.close)
        self.stack.enter_context(_replaced(model, "train_function", self._timed_training()))
        if not self._is_first:
            return
        survey.note_process(self._keras, model, facts)
        survey.note_data(self._data, facts)
        self._note_length()
        if probe.rehearses and not probe.audit:
            facts.note(rehearsal="possible")
        to_try = switches.steps_to_try(self._must_divide, epoch_steps)
        facts.note(steps_to_execute=to_try)
        if probe.audit and switches.can_switch(self._keras):
            self._audit, steps.is_held_back = audit.Audit(self._keras, to_try), True
        if self._backend == "torch":
            inputs.watch_torch(steps)
        steps.begin()
        if "AUTOTUNE_FLAGS" in os.environ:
            survey.send_script(channel, self._keras, model, to_try, self._places)

    def on_epoch_begin(self) -> None:
        steps.epoch += 1
        self._epochs_begun += 1
        self._step = 0
        if steps.epoch > 0:
            facts.note(epochs_seen=steps.epoch + 1)

    def between_calls(self, current_model: Callable[[], Any]) -> None:
        """On JAX, to ask a callback for its model is what brings the weights up to date."""
        if self._audit and not self._audit.is_sent:
            self._audit.between_calls(current_model(), steps.done)
            steps.is_held_back = not self._audit.is_sent

    def on_steps_end(self) -> None:
        """It is called before the validation, and again before the script's callbacks."""
        if self._is_cut:
            self._is_cut = self._model.stop_training = False
            self._step = 0
            with optional:
                _end_adapters_epoch()
        elif self._step:
            self._has_ended_epoch = True
            if self._epoch_steps is None and self._is_first:
                self._epoch_steps = self._step
                self._note_length()

    def on_test_begin(self) -> None:
        self.on_steps_end()
        if steps.is_pausing:
            return
        if not self._has_evaluated:
            steps.add_compiling(steps.seconds_since_call())  # Keras has prepared its data.
        fields = self._evaluation.enter_context(steps.pause("evaluation"))
        if self._frequency != 1:
            is_count = isinstance(self._frequency, int)
            every = self._frequency if is_count else self._epochs / max(len(self._frequency), 1)
            fields.update(every_epochs=every, place="validation_freq")
        evaluation = Evaluation(self._model, switches.steps_in_call(self._model))
        original = self._model.test_function

        def evaluate(*args: Any, **kwargs: Any) -> Any:
            outputs = original(*args, **kwargs)
            guarded(evaluation.after_call, outputs)
            return outputs

        self._evaluation.callback(self._book_evaluation, evaluation, fields)
        self._evaluation.enter_context(_replaced(self._model, "test_function", evaluate))

    def on_test_end(self) -> None:
        self._evaluation.close()

    def _book_evaluation(self, evaluation: Evaluation, fields: dict[str, Any]) -> None:
        if evaluation.cut:
            fields["skipped_seconds"] = evaluation.skipped_seconds
            facts.announce(evaluation_cut=evaluation.cut)
        if not self._has_evaluated:
            evaluation.find_compiling(steps.usual_seconds() or 0)
            steps.add_compiling(evaluation.compile_seconds)
        self._has_evaluated = True

    def _note_length(self) -> None:
        if not self._epoch_steps:
            return
        facts.note(epoch_steps=self._epoch_steps)
        with optional:
            if survey.is_the_only_fit():
                facts.note(run_steps=self._epoch_steps * self._epochs, run_steps_by="fit")
                if self._stops_early:
                    facts.note(run_may_end_early=1)

    def _timed_training(self) -> Callable[..., Any]:
        original = self._model.train_function
        count = switches.steps_in_call(self._model)

        def train(*args: Any, **kwargs: Any) -> Any:
            with inputs.watched(self._backend, args, count, steps) as watched:
                outputs = original(*watched, **kwargs)
            guarded(self._after_call, outputs, count)
            return outputs

        return train

    def _after_call(self, outputs: Any, count: int) -> None:
        first, length = self._step, self._epoch_steps or sys.maxsize
        self._step = max(min(first + count, length), first + 1)
        if self._calls == 0 and self._is_first:
            survey.note_model(self._model, facts)
        samples = [self._data.samples_in(step) for step in range(first, self._step)]
        facts.note(counted_by="keras" if all(samples) else "assumed")
        if not all(samples):
            config = json.loads(os.environ.get("AUTOTUNE_CONFIG", "{}"))
            samples = [config.get("batch_size", 1)] * len(samples)
        # A short last batch is a new shape.
        may_compile = self._calls == 0 or (self._step == length and not self._has_ended_epoch)
        self._calls += 1
        marks = {"rehearsed": True} if _rehearsal.is_running else {}
        steps.after_call(outputs, samples, may_compile, **marks)
        if facts.get("rehearsal"):
            self._rehearse(length)

    def _rehearse(self, length: int) -> None:
        seconds_left = (length - self._step) * (steps.usual_seconds() or math.inf)
        has_met_all = steps.epoch > 0 and (self._has_evaluated or not self._validates)
        if _rehearsal.after_call(self._step, seconds_left, has_met_all):
            self._is_cut = self._model.stop_training = True
            # TensorFlow hangs at exit if an iterator that was left half way is still there.
            self.stack.callback(gc.collect)
            self._evaluation.enter_context(_replaced(self._model, "_should_eval", lambda *_: True))
