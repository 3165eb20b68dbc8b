"""Sets `steps_per_execution` and `jit_compile` while a model is in `fit`.

What the script compiled the model with stays in its saved files, and holds for its predictions.
"""

from __future__ import annotations

import json
import math
import os
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

# With so many steps in one call, Python's share of the time is all but gone.
_MOST_STEPS = 16
_AFTER_A_BATCH = ("on_batch_end", "on_train_batch_end", "on_batch_begin", "on_train_batch_begin")
# These of Keras's own callbacks look at batches only to report on them.
_ONLY_REPORT = ("ProgbarLogger", "TerminateOnNaN", "TensorBoard")

wanted: dict[str, Any] = json.loads(os.environ.get("AUTOTUNE_SWITCHES", "{}"))


class Settings(NamedTuple):
    steps_per_execution: int
    jit_compile: bool


def can_switch(keras: Any) -> bool:
    """Keras 2, which has no `ops`, fixes these settings when the model is compiled."""
    return hasattr(keras, "ops")


def steps_in_call(model: Any) -> int:
    return int(getattr(model, "steps_per_execution", None) or 1)


def settings_of(model: Any) -> Settings:
    return Settings(steps_in_call(model), bool(model.jit_compile))


def callbacks_in(given: Any) -> list[Any]:
    """`fit` takes one callback, nested lists of them, or a CallbackList."""
    given = getattr(given, "callbacks", given)
    if isinstance(given, (list, tuple)):
        return [callback for each in given for callback in callbacks_in(each)]
    return [] if given is None else [given]


def _acts_on_batches(keras: Any, callback: Any) -> bool:
    """Such a callback, as for a learning rate's warm-up, would be called less often."""
    if type(callback) in (getattr(keras.callbacks, name) for name in _ONLY_REPORT):
        return False
    if type(callback) in (keras.callbacks.ModelCheckpoint, keras.callbacks.BackupAndRestore):
        return bool(callback.save_freq != "epoch")
    methods = ((name, getattr(callback, name)) for name in _AFTER_A_BATCH)
    return any(
        getattr(method, "__func__", method) is not getattr(keras.callbacks.Callback, name)
        for name, method in methods
    )


def steps_must_divide(keras: Any, arguments: dict[str, Any]) -> int:
    """Returns what the steps of a call must divide for the same training, or 0 if any will do."""
    if any(_acts_on_batches(keras, each) for each in callbacks_in(arguments.get("callbacks"))):
        return 1
    # Keras runs whole calls, and so would go past a count of steps that it is given.
    return math.gcd(arguments.get("steps_per_epoch") or 0, arguments.get("validation_steps") or 0)


def steps_to_try(must_divide: int, epoch_steps: int | None) -> int:
    """An audit needs two calls, and in an epoch of unknown length the last cannot be counted."""
    most = min(_MOST_STEPS, (epoch_steps or 0) // 2)
    return next((count for count in range(most, 0, -1) if must_divide % count == 0), 1)


class Switches:
    def __init__(self) -> None:
        self._probed: list[Any] | None = None
        self._made_with: WeakKeyDictionary[Any, dict[str, Settings]] = WeakKeyDictionary()

    def for_fit(self, keras: Any, model: Any, arguments: dict[str, Any], own: Settings) -> Settings:
        """No probe has seen what follows the first `fit`, so other models are left alone."""
        layers = [(type(layer), layer.trainable) for layer in model.layers]
        self._probed = self._probed if self._probed is not None else layers
        if layers != self._probed:
            return own
        steps, compiles = own
        if "steps_per_execution" in wanted:
            steps = math.gcd(wanted["steps_per_execution"], steps_must_divide(keras, arguments))
        if "jit_compile" in wanted:
            compiles = wanted["jit_compile"] == "on" and not model.run_eagerly
        return Settings(steps, compiles)

    def apply(self, model: Any, settings: Settings, function: str = "") -> None:
        """Keras keeps the function that it has made, so one for other settings is thrown away."""
        if settings != settings_of(model):
            model.steps_per_execution, model.jit_compile = settings
        made_with = self._made_with.setdefault(model, {})
        if function and made_with.get(function) != settings:
            setattr(model, function, None)
            made_with[function] = settings
