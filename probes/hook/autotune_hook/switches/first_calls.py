"""Finds each model just before it is first trained, and then leaves PyTorch as it was.

By then the script has loaded the model's weights and moved it to its device.
"""

from __future__ import annotations

from typing import Any, Callable
from weakref import WeakSet

import torch

_Module = torch.nn.Module
# Before PyTorch 2.3, calls of a module cannot be redirected in this way.
is_possible = hasattr(_Module, "compile") and hasattr(torch.compiler, "is_compiling")
# A GAN may call one of its models many times before it first trains the other.
_REPEATS_TO_WAIT = 32

_original = _Module._call_impl
_subscribers: list[Callable[[Any], None]] = []
_known: WeakSet[Any] = WeakSet()
_repeats = 0


def _stop_looking() -> None:
    _Module._call_impl = _original


def _meet(model: Any) -> None:
    global _repeats
    if not (torch.is_grad_enabled() and any(w.requires_grad for w in model.parameters())):
        return
    if type(model).__hash__ is None or model in _known:
        _repeats += 1
        return
    _known.update(layer for layer in model.modules() if type(layer).__hash__ is not None)
    for subscriber in _subscribers:
        subscriber(model)


def _call_and_look(module: Any, /, *args: Any, **kwargs: Any) -> Any:
    # TensorBoard's add_graph traces the model twice, and fails if the two differ.
    is_traced = torch.compiler.is_compiling() or torch.jit.is_tracing()
    if is_traced or next(module.parameters(), None) is None:
        return _original(module, *args, **kwargs)
    _stop_looking()  # Its layers are no models, and torch.compile must not see this function.
    try:
        before = module._compiled_call_impl
        _meet(module)
        if module._compiled_call_impl is not before:
            return module._compiled_call_impl(*args, **kwargs)
        return _original(module, *args, **kwargs)
    finally:
        if _repeats < _REPEATS_TO_WAIT:
            _Module._call_impl = _call_and_look


def subscribe(subscriber: Callable[[Any], None]) -> None:
    if is_possible:
        _subscribers.append(subscriber)
        _Module._call_impl = _call_and_look
