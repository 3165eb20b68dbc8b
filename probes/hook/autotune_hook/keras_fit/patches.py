"""Wraps the methods of `keras.Model` that train, evaluate and save."""

from __future__ import annotations

import functools
import inspect
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Callable
from weakref import WeakKeyDictionary

from .. import probe
from ..faults import guarded
from . import switches

# Each method, with the function that Keras makes for it and keeps.
_FUNCTIONS = {
    "fit": "train_function",
    "train_on_batch": "train_function",
    "evaluate": "test_function",
    "test_on_batch": "test_function",
    "predict": "predict_function",
    "predict_on_batch": "predict_function",
}
_PAUSES = {
    "evaluate": "evaluation",
    "predict": "evaluation",
    "save": "checkpoint",
    "save_weights": "checkpoint",
}
_Around = Callable[[Any, "dict[str, Any]"], Any]


def _surround(owner: Any, name: str, around: _Around) -> None:
    """Has each call run within `around(model, arguments)`, which may change the arguments."""
    original = getattr(owner, name)
    signature = inspect.signature(original)

    @functools.wraps(original)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError:  # The script's mistake is for Keras to name.
            return original(*args, **kwargs)
        stack = ExitStack()
        guarded(lambda: stack.enter_context(around(bound.args[0], bound.arguments)))
        try:
            return original(*bound.args, **bound.kwargs)
        finally:
            guarded(stack.close)

    setattr(owner, name, call)


def _attach_switches(keras: Any) -> None:
    state = switches.Switches()
    own_settings: WeakKeyDictionary[Any, switches.Settings] = WeakKeyDictionary()

    @contextmanager
    def switched(method: str, model: Any, arguments: dict[str, Any]) -> Iterator[None]:
        if not model.compiled:
            yield
            return
        before, is_outermost = switches.settings_of(model), model not in own_settings
        settings = own_settings.setdefault(model, before)
        if method == "fit":
            settings = state.for_fit(keras, model, arguments, settings)
        elif arguments.get("kwargs", {}).get("_use_cached_eval_dataset"):
            settings = before  # This is the validation, whose batches `fit` has grouped.
        state.apply(model, settings, _FUNCTIONS[method])
        try:
            yield
        finally:
            state.apply(model, before)
            if is_outermost:
                del own_settings[model]

    for method in _FUNCTIONS:
        _surround(keras.Model, method, functools.partial(switched, method))


def _is_watched_as_torch() -> bool:
    """True if the script has trained with PyTorch itself. If not, that watch ends here."""
    patches = sys.modules.get(__name__.partition(".")[0] + ".observe.patches")
    return patches is not None and not patches.tracker.retire()


def _attach_watcher(keras: Any) -> None:
    from ..channel import channel
    from . import audit, survey
    from .callback import callback_for
    from .watcher import FitWatcher, steps

    places: WeakKeyDictionary[Any, list[Any]] = WeakKeyDictionary()
    training_thread = threading.main_thread()

    @contextmanager
    def compiled(model: Any, arguments: dict[str, Any]) -> Iterator[None]:
        places[model] = survey.place_of_call()
        yield

    @contextmanager
    def watched(model: Any, arguments: dict[str, Any]) -> Iterator[None]:
        nonlocal training_thread
        if _is_watched_as_torch():
            yield
            return
        if probe.trace:
            channel.send("trace", refusal="it trains with Keras", is_whole=True)
        training_thread = threading.current_thread()
        watcher = FitWatcher(keras, model, arguments, places.get(model, []))
        own, callbacks = callback_for(keras, watcher), arguments.get("callbacks")
        with watcher.stack:
            if isinstance(callbacks, keras.callbacks.CallbackList):
                own.set_params(getattr(callbacks, "params", {}))
                own.set_model(model)
                callbacks.callbacks.insert(0, own)
                watcher.stack.callback(callbacks.callbacks.remove, own)
            else:
                arguments["callbacks"] = [own, *switches.callbacks_in(callbacks)]
            yield

    @contextmanager
    def paused(kind: str, model: Any, arguments: dict[str, Any]) -> Iterator[None]:
        is_validation = arguments.get("kwargs", {}).get("_use_cached_eval_dataset")
        is_free = steps.done and not (steps.is_pausing or is_validation)
        with ExitStack() as stack:
            if is_free and threading.current_thread() is training_thread:
                stack.enter_context(steps.pause(kind))
            yield

    _surround(keras.Model, "compile", compiled)
    _surround(keras.Model, "fit", watched)
    for method, kind in _PAUSES.items():
        _surround(keras.Model, method, functools.partial(paused, kind))
    if probe.audit:
        audit.seed_all(keras)


def attach(keras: Any, observes: bool) -> None:
    if not hasattr(keras, "Model"):  # It is some other package of that name.
        return
    if observes:
        _attach_watcher(keras)
    # These come on top, so that the watcher finds their settings in force.
    if switches.can_switch(keras) and switches.wanted.keys() & set(switches.Settings._fields):
        _attach_switches(keras)
