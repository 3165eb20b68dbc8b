"""The places in PyTorch through which the tracker hears of a script's work."""

from __future__ import annotations

import functools
import os
import sys
import time
import traceback
from threading import get_ident
from typing import Any, Callable

import torch

from .batches import Source
from .channel import Channel
from .imports import after_import
from .tracker import Tracker

Function = Callable[..., Any]

_channel = Channel()
_tracker = Tracker(_channel)
_wrappers: list[Function] = []
_is_compiling: Function = getattr(getattr(torch, "compiler", None), "is_compiling", lambda: False)


class _Now:
    thread = get_ident()  # The one that trains.
    inside = False  # A forward pass, a backward pass or a fetch: only the outermost one counts.


def _tell(method: Function, *arguments: Any) -> Any:
    """A fault of the hook fails the probe as such, and not as an error of the script's."""
    try:
        return method(*arguments)
    except Exception as error:
        traceback.print_exc()
        sys.stderr.flush()
        message = f"autotune's hook failed ({error!r}); --metric times a command without it"
        _channel.send("error", message=message, out_of_memory=False)
        os._exit(1)


def _wraps(owner: Any, name: str) -> Callable[[Function], Function]:
    def replace(wrapper: Function) -> Function:
        _wrappers.append(wrapper)
        setattr(owner, name, functools.wraps(getattr(owner, name))(wrapper))
        return wrapper

    return replace


def _watch_modules() -> None:
    # Global forward hooks would slow every layer, and torch.compile warns of them.
    call = torch.nn.Module.__call__

    @_wraps(torch.nn.Module, "__call__")
    def call_module(module: Any, /, *args: Any, **kwargs: Any) -> Any:
        if _is_compiling() or get_ident() != _Now.thread:
            return call(module, *args, **kwargs)
        if _Now.inside:
            if _tracker.inspects_layers:
                _tell(_tracker.layer, module, args)
            return call(module, *args, **kwargs)
        _tell(_tracker.forward, module, (args, kwargs))
        _Now.inside = True
        try:
            return call(module, *args, **kwargs)
        finally:
            _Now.inside = False


def _watch_backward() -> None:
    backward = torch.autograd.backward

    @_wraps(torch.autograd, "backward")
    def run_backward(tensors: Any, *args: Any, **kwargs: Any) -> Any:
        if _is_compiling() or _Now.inside:
            return backward(tensors, *args, **kwargs)
        _Now.thread = get_ident()
        _tell(_tracker.backward_begins, tensors)
        _Now.inside = True
        try:
            backward(tensors, *args, **kwargs)
        finally:
            _Now.inside = False
        return _tell(_tracker.backward_ended)


def _watch_optimizers() -> None:
    module = sys.modules["torch.optim.optimizer"]
    construct = module.Optimizer.__init__

    @_wraps(module.Optimizer, "__init__")
    def construct_optimizer(*args: Any, **kwargs: Any) -> None:
        _tracker.has_optimizer = True
        construct(*args, **kwargs)

    def before(optimizer: Any, args: Any, kwargs: Any) -> None:
        _tell(_tracker.update_begins)

    def after(optimizer: Any, args: Any, kwargs: Any) -> None:
        _tell(_tracker.update_ended, optimizer)

    _wrappers.extend((before, after))
    module.register_optimizer_step_pre_hook(before)
    module.register_optimizer_step_post_hook(after)

    scaler_type = getattr(torch.amp, "GradScaler", None) or torch.cuda.amp.GradScaler
    step = scaler_type.step

    @_wraps(scaler_type, "step")
    def scaled_step(scaler: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        _tell(_tracker.scaled_update_begins, scaler)
        result = step(scaler, optimizer, *args, **kwargs)
        _tell(_tracker.scaled_update_ended, optimizer)
        return result


def _fetch(work: Function, subject: Any, is_iterator: bool) -> Any:
    if _Now.inside or get_ident() != _Now.thread:
        return work(subject)
    begin, cpu_begin = _tracker.clock.mark(), time.thread_time()
    _tracker.inspects_layers = False
    result = None
    _Now.inside = True
    try:
        result = work(subject)
        return result
    finally:
        _Now.inside = False
        iterator, batch = (subject, result) if is_iterator else (result, None)
        source = getattr(iterator, "_autotune_source", None)
        if source is not None:
            began = begin, time.thread_time() - cpu_begin
            _tell(_tracker.fetched, source, iterator, batch, began)


def _watch_loaders() -> None:
    loader_type = torch.utils.data.DataLoader
    iterator_type = torch.utils.data.dataloader._BaseDataLoaderIter
    start, fetch, draw = loader_type.__iter__, iterator_type.__next__, iterator_type._next_index

    def begins_a_pass(name: str) -> None:
        original = getattr(iterator_type, name)

        @_wraps(iterator_type, name)
        def begin_pass(iterator: Any, loader: Any, *args: Any, **kwargs: Any) -> None:
            iterator._autotune_source = Source(loader)
            original(iterator, loader, *args, **kwargs)

    begins_a_pass("__init__")
    begins_a_pass("_reset")

    @_wraps(loader_type, "__iter__")
    def start_pass(loader: Any) -> Any:
        return _fetch(start, loader, is_iterator=False)

    @_wraps(iterator_type, "__next__")
    def next_batch(iterator: Any) -> Any:
        return _fetch(fetch, iterator, is_iterator=True)

    @_wraps(iterator_type, "_next_index")
    def next_indices(iterator: Any) -> Any:
        indices = draw(iterator)
        is_stream = isinstance(iterator._dataset, torch.utils.data.IterableDataset)
        if iterator._auto_collation and not is_stream and hasattr(indices, "__len__"):
            iterator._autotune_source.drawn.append(len(indices))
        return indices


def _watch_the_rest() -> None:
    save, set_threads = torch.save, torch.set_num_threads

    @_wraps(torch, "save")
    def save_checkpoint(*args: Any, **kwargs: Any) -> None:
        began = _tracker.clock.mark()
        save(*args, **kwargs)
        if not _Now.inside and get_ident() == _Now.thread:
            _tell(_tracker.saved, began)

    @_wraps(torch, "set_num_threads")
    def set_own_threads(count: int) -> None:
        # Libraries do this too, but only where OMP_NUM_THREADS is not set.
        if "-packages/" not in sys._getframe(1).f_code.co_filename:
            _tracker.facts.note(own_threads=int(count))
        set_threads(count)


def _hide_from_compiler() -> None:
    """torch.compile must make the same graphs, and as few of them, as without the hook."""
    global _tell
    _tell = torch._dynamo.disable(_tell)
    for function in (*_wrappers, _fetch):
        torch._dynamo.eval_frame.skip_code(function.__code__)
    if hasattr(torch._dynamo, "on_compile_start"):
        torch._dynamo.on_compile_start(lambda *_: _channel.send("compiling", active=True))
        torch._dynamo.on_compile_end(lambda *_: _channel.send("compiling", active=False))


def attach() -> None:
    _watch_modules()
    _watch_backward()
    _watch_optimizers()
    _watch_loaders()
    _watch_the_rest()
    after_import("torch._dynamo", _hide_from_compiler)
