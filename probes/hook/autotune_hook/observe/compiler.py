"""Sees when torch.compile is at work, by whatever means this version of PyTorch has."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from ..faults import guarded
from ..imports import after_import
from .patches import tracker
from .wrapping import hide_from_compiler, notify, replaces

# One of these defines `track_graph_compiling`, which surrounds the compiling of a backward pass.
_AOT_MODULES = ("torch._functorch.aot_autograd", "torch._functorch._aot_autograd.logging_utils")


@contextmanager
def _compiling() -> Iterator[None]:
    guarded(tracker.compile_timer.begin)
    try:
        yield
    finally:
        guarded(tracker.compile_timer.end)


def _register_callbacks(dynamo: Any) -> None:
    dynamo.on_compile_start(lambda *_: guarded(tracker.compile_timer.begin))
    dynamo.on_compile_end(lambda *_: guarded(tracker.compile_timer.end))


def _watch_callbacks(dynamo: Any) -> None:
    _register_callbacks(dynamo)
    handler = dynamo.callback_handler
    original = handler.clear

    @replaces(handler, "clear")
    def clear_callbacks() -> None:
        original()  # torch._dynamo.reset() calls this.
        guarded(_register_callbacks, dynamo)


def _watch_frames(dynamo: Any) -> None:
    """Does the callbacks' work in the versions that have none."""
    original = dynamo.convert_frame._compile

    @replaces(dynamo.convert_frame, "_compile")
    def compile_frame(*args: Any, **kwargs: Any) -> Any:
        with _compiling():
            return original(*args, **kwargs)


def _watch_lazy_backward(module_name: str) -> None:
    """A backward pass is compiled when it first runs, for which older callbacks are not called."""
    function_name = "track_graph_compiling"
    original: Any = getattr(sys.modules[module_name], function_name, None)
    if getattr(original, "__module__", None) != module_name:
        return

    @contextmanager
    def track(*args: Any, **kwargs: Any) -> Iterator[None]:
        with _compiling(), original(*args, **kwargs):
            yield

    # Other modules have imported it by name.
    for name, user in list(sys.modules.items()):
        if name.startswith("torch._functorch") and vars(user).get(function_name) is original:
            setattr(user, function_name, track)


def _watch_unhooked_step(optimizer_type: Any) -> None:
    original = optimizer_type.step

    @replaces(optimizer_type, "step")
    def step(optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        notify(tracker.before_update)
        result = original(optimizer, *args, **kwargs)
        notify(tracker.after_update, optimizer)
        return result


def _watch_unhooked_steps() -> None:
    calls_hooks = torch.optim.Optimizer.profile_hook_step(print).__code__

    def has_hooks(step: Any) -> bool:
        return getattr(step, "__code__", None) is calls_hooks

    for kind in vars(torch.optim).values():
        step: Any = getattr(kind, "step", None)
        # PyTorch never hooks a step that is marked as hooked, and others at their first use.
        is_final = getattr(step, "hooked", False) and kind is not torch.optim.Optimizer
        if is_final and not has_hooks(inspect.unwrap(step, stop=has_hooks)):
            _watch_unhooked_step(kind)


def _watch_patcher(dynamo: Any) -> None:
    """In early versions, the first torch.compile takes the hooks off PyTorch's optimizers."""
    patcher = dynamo.eval_frame.TorchPatcher
    original = patcher.patch
    watch_once = functools.lru_cache(None)(_watch_unhooked_steps)

    @replaces(patcher, "patch")
    def patch() -> None:
        original()
        guarded(watch_once)


def _watch_dynamo() -> None:
    dynamo = sys.modules["torch._dynamo"]  # It is no attribute of torch until its import returns.
    hide_from_compiler(dynamo)
    if hasattr(dynamo, "on_compile_start"):
        _watch_callbacks(dynamo)
    else:
        _watch_frames(dynamo)
        _watch_patcher(dynamo)
    if not hasattr(getattr(dynamo, "callback", None), "CallbackTrigger"):
        for name in _AOT_MODULES:
            after_import(name, functools.partial(_watch_lazy_backward, name))


def attach() -> None:
    after_import("torch._dynamo", _watch_dynamo)
