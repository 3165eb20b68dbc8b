"""Wraps the PyTorch functions that a training loop calls, so that they notify the tracker."""

from __future__ import annotations

import functools
import sys
from threading import get_ident
from typing import Any
from weakref import ref

import torch

from .. import probe
from ..channel import channel
from ..imports import after_import
from ..live.iterators import continued_epoch
from ..rehearse.rehearsal import END_OF_EPOCH
from ..stack import calling_file
from .batches import Epoch
from .loading import note_indices
from .tracker import Tracker
from .wrapping import Function, is_dynamo_compiling, is_traced, notify, replaces, uncompiled

# FSDP2 moved when it became public, in PyTorch 2.6.
_FSDP_MODULES = (
    "torch.distributed.fsdp._fully_shard._fsdp_param_group",
    "torch.distributed._composable.fsdp._fsdp_param_group",
)
# In these methods of a group of parameters, compute waits for the group's collectives.
_FSDP_WAITS = ("unshard", "wait_for_unshard", "post_backward", "finalize_backward")

tracker = Tracker(channel)


class _State:
    def __init__(self) -> None:
        self.training_thread = get_ident()  # This is the thread that last ran a backward pass.
        self.skips_layers = False  # A forward pass is running whose layers are of no interest.
        self.in_sharded_sync = False


_state = _State()


def _watch_modules() -> None:
    # Global forward hooks would slow every layer, and torch.compile warns of them.
    original = torch.nn.Module.__call__
    # Where PyTorch's own function only passes the call on, this one does so in its place. A layer
    # then has no more calls to go through than without the hook.
    passes_on = original.__code__.co_names == ("_compiled_call_impl", "_call_impl")

    @replaces(torch.nn.Module, "__call__")
    def call_module(module: Any, /, *args: Any, **kwargs: Any) -> Any:
        try:
            is_skipped = not is_dynamo_compiling() and _state.skips_layers
        except Exception:
            is_skipped = False
        if is_skipped:
            if passes_on and module._compiled_call_impl is None:
                return module._call_impl(*args, **kwargs)
            return original(module, *args, **kwargs)
        if is_traced() or get_ident() != _state.training_thread:
            return original(module, *args, **kwargs)
        if tracker.in_observed_call:
            if tracker.inspects_layers:
                notify(tracker.on_layer, module, args)
            return original(module, *args, **kwargs)
        notify(tracker.on_forward, module, (args, kwargs))
        tracker.in_observed_call, _state.skips_layers = True, not tracker.inspects_layers
        try:
            return original(module, *args, **kwargs)
        finally:
            tracker.in_observed_call = _state.skips_layers = False


def _watch_backward() -> None:
    original = torch.autograd.backward

    @replaces(torch.autograd, "backward")
    def run_backward(tensors: Any, *args: Any, **kwargs: Any) -> Any:
        if is_traced() or tracker.in_observed_call:
            return original(tensors, *args, **kwargs)
        _state.training_thread = get_ident()
        notify(tracker.before_backward, tensors)
        tracker.in_observed_call = True
        try:
            result = original(tensors, *args, **kwargs)
        finally:
            tracker.in_observed_call = False
        notify(tracker.after_backward)
        return result


def _watch_gradients() -> None:
    original = torch.autograd.grad

    @replaces(torch.autograd, "grad")
    def compute_gradients(*args: Any, **kwargs: Any) -> Any:
        if not is_traced():
            notify(tracker.on_gradient)
        return original(*args, **kwargs)


def _watch_optimizers() -> None:
    module = sys.modules["torch.optim.optimizer"]
    original = module.Optimizer.__init__

    @replaces(module.Optimizer, "__init__")
    def construct_optimizer(optimizer: Any, /, *args: Any, **kwargs: Any) -> None:
        notify(tracker.optimizers.add, optimizer)
        original(optimizer, *args, **kwargs)

    def before(optimizer: Any, args: Any, kwargs: Any) -> None:
        notify(tracker.before_update)

    def after(optimizer: Any, args: Any, kwargs: Any) -> None:
        notify(tracker.after_update, optimizer)

    module.register_optimizer_step_pre_hook(uncompiled(before))
    module.register_optimizer_step_post_hook(uncompiled(after))


def _watch_grad_scaler() -> None:
    scaler_type = getattr(torch.amp, "GradScaler", None) or torch.cuda.amp.GradScaler
    original = scaler_type.step

    @replaces(scaler_type, "step")
    def scaled_step(scaler: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        notify(tracker.before_scaled_update, scaler)
        result = original(scaler, optimizer, *args, **kwargs)
        notify(tracker.after_scaled_update, optimizer)
        return result


@uncompiled
def _timed_fetch(original: Function, subject: Any, is_iterator: bool) -> Any:
    """Runs `iter` on a DataLoader or `next` on its iterator, and reports the wait."""
    if get_ident() != _state.training_thread:
        result = original(subject)
        notify(tracker.loading.after_background_fetch, subject)
        return result
    if tracker.in_observed_call:
        return original(subject)
    result = None
    tracker.in_observed_call = True
    epoch = getattr(subject, "_autotune_epoch", None) if probe.rehearses else None
    if epoch and (tracker.rehearsal.is_running or not epoch.is_training or epoch.has_been_ended):
        result = notify(tracker.rehearsal.before_fetch, epoch, sys._getframe(2))
    begin = notify(tracker.loading.before_fetch)
    try:
        if result is END_OF_EPOCH:
            result = None
            raise StopIteration
        if result is None:
            result = original(subject)
        return result
    finally:
        tracker.in_observed_call = False
        iterator, batch = (subject, result) if is_iterator else (result, None)
        notify(tracker.after_fetch, iterator, batch, begin)


def _begin_epoch(iterator: Any, loader: Any) -> None:
    iterator._autotune_epoch = continued_epoch() or Epoch(loader, ref(iterator))
    if not tracker.rehearsal.is_scanning:
        tracker.rehearsal.on_new_epoch(iterator._autotune_epoch)


def _watch_loaders() -> None:
    loader_type = torch.utils.data.DataLoader
    iterator_type = torch.utils.data.dataloader._BaseDataLoaderIter
    start, fetch, original = loader_type.__iter__, iterator_type.__next__, iterator_type._next_index

    def start_epoch_in(name: str) -> None:
        original = getattr(iterator_type, name)

        @replaces(iterator_type, name)
        def start_epoch(iterator: Any, loader: Any, *args: Any, **kwargs: Any) -> Any:
            notify(_begin_epoch, iterator, loader)
            return original(iterator, loader, *args, **kwargs)

    start_epoch_in("__init__")
    start_epoch_in("_reset")  # With persistent workers, each epoch uses the same iterator.

    @replaces(loader_type, "__iter__")
    def make_iterator(loader: Any) -> Any:
        return _timed_fetch(start, loader, is_iterator=False)

    @replaces(iterator_type, "__next__")
    def next_batch(iterator: Any) -> Any:
        return _timed_fetch(fetch, iterator, is_iterator=True)

    @replaces(iterator_type, "_next_index")
    def next_indices(iterator: Any, *args: Any, **kwargs: Any) -> Any:
        order = getattr(getattr(iterator, "_autotune_epoch", None), "order", None)
        indices = original(iterator, *args, **kwargs) if order is None else next(order)
        notify(note_indices, iterator, indices)
        return indices


def _watch_save(module_name: str, name: str) -> None:
    original = getattr(sys.modules[module_name], name)

    @replaces(sys.modules[module_name], name)
    def save_checkpoint(*args: Any, **kwargs: Any) -> Any:
        if not tracker.in_observed_call and get_ident() == _state.training_thread:
            notify(tracker.before_save)
        return original(*args, **kwargs)


def _note_threads() -> None:
    # Only the script's own call overrides OMP_NUM_THREADS. Libraries call this too, but only where
    # the variable is not set.
    if "-packages/" not in calling_file():
        tracker.facts.note(own_threads=torch.get_num_threads())


def _watch_threads() -> None:
    original = torch.set_num_threads

    @replaces(torch, "set_num_threads")
    def set_own_threads(*args: Any, **kwargs: Any) -> None:
        original(*args, **kwargs)
        notify(_note_threads)


def _watch_peak_resets(owner: Any) -> None:
    original = owner.reset_peak_memory_stats

    @replaces(owner, "reset_peak_memory_stats")
    def reset_peak(*args: Any, **kwargs: Any) -> Any:
        notify(tracker.gpus.before_peak_reset)
        return original(*args, **kwargs)


def _watch_capture_begin(graph_type: Any) -> None:
    original = graph_type.capture_begin

    @replaces(graph_type, "capture_begin")
    def begin_capture(*args: Any, **kwargs: Any) -> Any:
        notify(tracker.before_capture)
        result = original(*args, **kwargs)
        tracker.clock.graph_is_capturing = True
        return result


def _watch_capture_end(graph_type: Any) -> None:
    original = graph_type.capture_end

    @replaces(graph_type, "capture_end")
    def end_capture(graph: Any, *args: Any, **kwargs: Any) -> Any:
        tracker.clock.graph_is_capturing = False
        result = original(graph, *args, **kwargs)
        notify(tracker.after_capture, graph)
        return result


def _watch_replay(graph_type: Any) -> None:
    original = graph_type.replay

    @replaces(graph_type, "replay")
    def replay(graph: Any, *args: Any, **kwargs: Any) -> Any:
        if is_traced() or tracker.in_observed_call or get_ident() != _state.training_thread:
            return original(graph, *args, **kwargs)
        begin = notify(tracker.before_replay, graph)
        result = original(graph, *args, **kwargs)
        if begin is not None:
            notify(tracker.after_replay, graph, begin)
        return result


def _watch_sharded_wait(group_type: Any, name: str) -> None:
    original = getattr(group_type, name)

    @replaces(group_type, name)
    def wait(*args: Any, **kwargs: Any) -> Any:
        if is_traced() or _state.in_sharded_sync or not tracker.in_observed_call:
            return original(*args, **kwargs)
        begin = notify(tracker.before_sharded_sync)
        _state.in_sharded_sync = True
        try:
            result = original(*args, **kwargs)
        finally:
            _state.in_sharded_sync = False
        if begin is not None:
            notify(tracker.after_sharded_sync, begin)
        return result


def _watch_fsdp(module_name: str) -> None:
    """These names are private. If one is missing, the collectives count as compute."""
    group_type = getattr(sys.modules[module_name], "FSDPParamGroup", None)
    if all(hasattr(group_type, name) for name in _FSDP_WAITS):
        for name in _FSDP_WAITS:
            _watch_sharded_wait(group_type, name)


def attach() -> None:
    """Patches PyTorch, which must have been imported."""
    _watch_modules()
    _watch_backward()
    _watch_gradients()
    _watch_optimizers()
    _watch_grad_scaler()
    _watch_loaders()
    for module_name, name in (("torch", "save"), ("safetensors.torch", "save_file")):
        after_import(module_name, functools.partial(_watch_save, module_name, name))
    _watch_threads()
    for owner in (torch.cuda, getattr(torch, "accelerator", None)):
        if hasattr(owner, "reset_peak_memory_stats"):
            _watch_peak_resets(owner)
    for watch in (_watch_capture_begin, _watch_capture_end, _watch_replay):
        watch(torch.cuda.CUDAGraph)
    for name in _FSDP_MODULES:
        after_import(name, functools.partial(_watch_fsdp, name))
