"""Wraps the PyTorch functions that a training loop calls, so that they notify the tracker."""

from __future__ import annotations

import functools
import os
import sys
import time
import traceback
from threading import get_ident
from typing import Any, Callable

import torch

from ..channel import Channel
from ..imports import after_import
from .batches import Epoch
from .tracker import Tracker

Function = Callable[..., Any]

_channel = Channel()
_tracker = Tracker(_channel)
_wrappers: list[Function] = []
_is_compiling: Function = getattr(getattr(torch, "compiler", None), "is_compiling", lambda: False)


class _State:
    training_thread = get_ident()  # This is the thread that last ran a backward pass.
    # This is true during a forward pass, a backward pass or a fetch. Only the outermost one counts.
    in_observed_call = False


def _notify(method: Function, *arguments: Any) -> Any:
    """Calls the tracker. An exception ends the probe as the hook's fault, not as the script's."""
    try:
        return method(*arguments)
    except Exception as error:
        traceback.print_exc()
        sys.stderr.flush()
        message = f"autotune's hook failed ({error!r}); --metric times a command without it"
        _channel.send("error", message=message, out_of_memory=False)
        os._exit(1)


def _replaces(owner: Any, name: str) -> Callable[[Function], Function]:
    """Returns a decorator that puts a function in the place of `owner.name`."""

    def replace(wrapper: Function) -> Function:
        _wrappers.append(wrapper)
        setattr(owner, name, functools.wraps(getattr(owner, name))(wrapper))
        return wrapper

    return replace


def _watch_modules() -> None:
    # Global forward hooks would slow every layer, and torch.compile warns of them.
    call = torch.nn.Module.__call__

    @_replaces(torch.nn.Module, "__call__")
    def call_module(module: Any, /, *args: Any, **kwargs: Any) -> Any:
        if _is_compiling() or get_ident() != _State.training_thread:
            return call(module, *args, **kwargs)
        if _State.in_observed_call:
            if _tracker.inspects_layers:
                _notify(_tracker.on_layer, module, args)
            return call(module, *args, **kwargs)
        _notify(_tracker.on_forward, module, (args, kwargs))
        _State.in_observed_call = True
        try:
            return call(module, *args, **kwargs)
        finally:
            _State.in_observed_call = False


def _watch_backward() -> None:
    backward = torch.autograd.backward

    @_replaces(torch.autograd, "backward")
    def run_backward(tensors: Any, *args: Any, **kwargs: Any) -> Any:
        if _is_compiling() or _State.in_observed_call:
            return backward(tensors, *args, **kwargs)
        _State.training_thread = get_ident()
        _notify(_tracker.before_backward, tensors)
        _State.in_observed_call = True
        try:
            backward(tensors, *args, **kwargs)
        finally:
            _State.in_observed_call = False
        return _notify(_tracker.after_backward)


def _watch_optimizers() -> None:
    module = sys.modules["torch.optim.optimizer"]
    construct = module.Optimizer.__init__

    @_replaces(module.Optimizer, "__init__")
    def construct_optimizer(*args: Any, **kwargs: Any) -> None:
        _tracker.has_optimizer = True
        construct(*args, **kwargs)

    def before(optimizer: Any, args: Any, kwargs: Any) -> None:
        _notify(_tracker.before_update)

    def after(optimizer: Any, args: Any, kwargs: Any) -> None:
        _notify(_tracker.after_update, optimizer)

    _wrappers.extend((before, after))
    module.register_optimizer_step_pre_hook(before)
    module.register_optimizer_step_post_hook(after)

    scaler_type = getattr(torch.amp, "GradScaler", None) or torch.cuda.amp.GradScaler
    step = scaler_type.step

    @_replaces(scaler_type, "step")
    def scaled_step(scaler: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        _notify(_tracker.before_scaled_update, scaler)
        result = step(scaler, optimizer, *args, **kwargs)
        _notify(_tracker.after_scaled_update, optimizer)
        return result


def _timed_fetch(work: Function, subject: Any, is_iterator: bool) -> Any:
    """Runs `iter` on a DataLoader or `next` on its iterator, and reports the wait."""
    if _State.in_observed_call or get_ident() != _State.training_thread:
        return work(subject)
    begin, cpu_begin = _tracker.clock.now(), time.thread_time()
    _tracker.inspects_layers = False
    result = None
    _State.in_observed_call = True
    try:
        result = work(subject)
        return result
    finally:
        _State.in_observed_call = False
        iterator, batch = (subject, result) if is_iterator else (result, None)
        epoch = getattr(iterator, "_autotune_epoch", None)
        if epoch is not None:
            cpu_seconds = time.thread_time() - cpu_begin
            _notify(_tracker.on_fetch, epoch, iterator, batch, begin, cpu_seconds)


def _watch_loaders() -> None:
    loader_type = torch.utils.data.DataLoader
    iterator_type = torch.utils.data.dataloader._BaseDataLoaderIter
    start, fetch, draw = loader_type.__iter__, iterator_type.__next__, iterator_type._next_index

    def start_epoch_in(name: str) -> None:
        original = getattr(iterator_type, name)

        @_replaces(iterator_type, name)
        def start_epoch(iterator: Any, loader: Any, *args: Any, **kwargs: Any) -> None:
            iterator._autotune_epoch = Epoch(loader)
            original(iterator, loader, *args, **kwargs)

    start_epoch_in("__init__")
    start_epoch_in("_reset")  # With persistent workers, each epoch uses the same iterator.

    @_replaces(loader_type, "__iter__")
    def make_iterator(loader: Any) -> Any:
        return _timed_fetch(start, loader, is_iterator=False)

    @_replaces(iterator_type, "__next__")
    def next_batch(iterator: Any) -> Any:
        return _timed_fetch(fetch, iterator, is_iterator=True)

    @_replaces(iterator_type, "_next_index")
    def next_indices(iterator: Any) -> Any:
        indices = draw(iterator)
        is_iterable_dataset = isinstance(iterator._dataset, torch.utils.data.IterableDataset)
        if iterator._auto_collation and not is_iterable_dataset and hasattr(indices, "__len__"):
            iterator._autotune_epoch.sampled_sizes.append(len(indices))
        return indices


def _watch_save_and_threads() -> None:
    save, set_threads = torch.save, torch.set_num_threads

    @_replaces(torch, "save")
    def save_checkpoint(*args: Any, **kwargs: Any) -> None:
        begin = _tracker.clock.now()
        save(*args, **kwargs)
        if not _State.in_observed_call and get_ident() == _State.training_thread:
            _notify(_tracker.after_save, begin)

    @_replaces(torch, "set_num_threads")
    def set_own_threads(count: int) -> None:
        # Only the script's own call overrides OMP_NUM_THREADS. Libraries call this too, but only
        # where the variable is not set.
        if "-packages/" not in sys._getframe(1).f_code.co_filename:
            _tracker.facts.note(own_threads=int(count))
        set_threads(count)


def _hide_from_compiler() -> None:
    """torch.compile must make the same graphs, and as few of them, as without the hook."""
    global _notify
    _notify = torch._dynamo.disable(_notify)
    for function in (*_wrappers, _timed_fetch):
        torch._dynamo.eval_frame.skip_code(function.__code__)
    if hasattr(torch._dynamo, "on_compile_start"):
        torch._dynamo.on_compile_start(lambda *_: _channel.send("compiling", active=True))
        torch._dynamo.on_compile_end(lambda *_: _channel.send("compiling", active=False))


def attach() -> None:
    """Patches PyTorch, which must have been imported."""
    _watch_modules()
    _watch_backward()
    _watch_optimizers()
    _watch_loaders()
    _watch_save_and_threads()
    after_import("torch._dynamo", _hide_from_compiler)
