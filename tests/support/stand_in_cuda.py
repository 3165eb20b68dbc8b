"""Stands in for torch.cuda's events, streams, graphs and memory, on a machine without a GPU.

    import stand_in_cuda

    gpu, = stand_in_cuda.install(stand_in_cuda.Card(uuid="1f0c...", total_bytes=80 << 30))
    model.cuda()
    for batch in loader:
        stand_in_cuda.work(0.005)  # The GPU is busy for 5 ms, and the host goes on.
        gpu.allocate(70 << 30)
        model(batch.cuda()).sum().backward()
        gpu.free(70 << 30)

Tensors stay on the CPU, where PyTorch computes with them. One that was moved with `cuda` or `to`
only tells callers outside PyTorch that it is on a GPU, and so does one computed from such weights.
A factory's `device="cuda"` does not work. A replay takes the captured time but computes nothing.
"""

from __future__ import annotations

import inspect
import sys
import time
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass
from types import SimpleNamespace

import torch


@dataclass
class Card:
    """One GPU. A script may change any figure while it runs."""

    uuid: str | None = None  # It has no "GPU-" in front. PyTorch before 2.5 tells none.
    name: str = "Stand-in GPU"
    capability: tuple[int, int] = (8, 0)
    total_bytes: int = 16 << 30
    foreign_bytes: int = 0  # Contexts and other processes hold this much.
    allocated_bytes: int = 0
    reserved_bytes: int = 0  # It grows with what is allocated.
    allocator_retries: int = 0
    peak_allocated_bytes: int = 0
    has_context: bool = False
    memory_queries: int = 0

    def allocate(self, size):
        if self.allocated_bytes + size > self.total_bytes - self.foreign_bytes:
            raise torch.cuda.OutOfMemoryError(f"CUDA out of memory. Tried to allocate {size} bytes")
        self.allocated_bytes += size
        self._settle()

    def free(self, size):
        self._settle()
        self.allocated_bytes -= size

    def _settle(self):
        self.peak_allocated_bytes = max(self.peak_allocated_bytes, self.allocated_bytes)
        self.reserved_bytes = max(self.reserved_bytes, self.allocated_bytes)


class _Driver:
    cards = ()
    device = 0
    streams = {}  # Each device has a current stream.
    capture = None  # This is the graph that is being captured.
    sleeps = True
    lag_seconds = 0.0
    queue_seconds = 0.0
    skipped_seconds = 0.0


def _now():
    return time.perf_counter() + _Driver.skipped_seconds


def _wait_until(moment):
    seconds = max(0.0, moment - _now())
    if _Driver.sleeps:
        time.sleep(seconds)
    else:
        _Driver.skipped_seconds += seconds


def _refuse_during_capture():
    """As in CUDA, the capture is lost even if the caller catches the error."""
    if _Driver.capture is not None:
        _Driver.capture.is_invalid = True
        raise RuntimeError("CUDA error: operation not permitted when stream is capturing")


def _index(device=None):
    if not isinstance(device, (int, type(None))):
        device = torch.device(device).index
    index = _Driver.device if device is None else device
    if not 0 <= index < len(_Driver.cards):
        raise RuntimeError("CUDA error: invalid device ordinal")
    return index


def _with_context(device):
    _Driver.cards[_index(device)].has_context = True
    return _index(device)


class Stream:
    def __init__(self, device=None, priority=0):
        self.device_index = _with_context(device)
        self._busy_until = 0.0

    def _is_capturing(self):
        return _Driver.capture is not None and _Driver.capture.stream is self

    def _free_at(self):
        return max(self._busy_until, _now() + _Driver.lag_seconds)

    def wait_stream(self, other):
        self._busy_until = max(self._busy_until, other._free_at())

    def synchronize(self):
        _refuse_during_capture()
        _wait_until(self._free_at())


class Event:
    def __init__(self, enable_timing=False):
        self._has_timing = enable_timing
        self._device = self._moment = None
        self._is_captured = False

    def record(self, stream=None):
        stream = stream or current_stream()
        if self._device not in (None, stream.device_index):
            raise RuntimeError("Event device does not match recording stream's device")
        self._device, self._moment = stream.device_index, stream._free_at()
        self._is_captured = stream._is_capturing()

    def query(self):
        _refuse_during_capture()
        if self._is_captured:
            raise RuntimeError("CUDA error: the event was last recorded in a capturing stream")
        return self._moment is None or self._moment <= _now()

    def synchronize(self):
        while not self.query():
            _wait_until(self._moment)

    def elapsed_time(self, end):
        if not (self._has_timing and end._has_timing) or None in (self._moment, end._moment):
            raise ValueError("Both events must be recorded, with 'enable_timing=True'.")
        if not (self.query() and end.query()):
            raise RuntimeError("Both events must be completed before calculating elapsed time.")
        if self._device != end._device:
            raise RuntimeError("CUDA error: invalid resource handle")
        return 1000 * (end._moment - self._moment)


class CUDAGraph:
    def capture_begin(self, *args, **kwargs):
        begin_foreign_capture(self)

    def capture_end(self):
        _Driver.capture = None
        if self.is_invalid:
            raise RuntimeError("CUDA error: operation failed due to an error during capture")

    def replay(self):
        _refuse_during_capture()
        work(self.seconds)


def begin_foreign_capture(cuda_graph):
    """Begins a capture as C++ code would, where no wrapper in Python sees it."""
    _refuse_during_capture()
    cuda_graph.stream, cuda_graph.seconds, cuda_graph.is_invalid = current_stream(), 0.0, False
    _Driver.capture = cuda_graph


def seconds_waited():
    """Returns how long the host has waited for the GPUs, if waits are skipped."""
    return _Driver.skipped_seconds


def work(seconds, device=None):
    """Queues a kernel on the device's current stream. The host waits only if the queue is full."""
    queue = current_stream(device)
    if queue._is_capturing():
        _Driver.capture.seconds += seconds
    else:
        _wait_until(queue._busy_until - _Driver.queue_seconds)
        queue._busy_until = queue._free_at() + seconds


def current_stream(device=None):
    index = _index(device)
    if index not in _Driver.streams:
        _Driver.streams[index] = Stream(index)
    return _Driver.streams[index]


@contextmanager
def stream(chosen):
    previous = current_stream(chosen.device_index)
    _Driver.streams[chosen.device_index] = chosen
    try:
        yield
    finally:
        _Driver.streams[chosen.device_index] = previous


@contextmanager
def graph(cuda_graph, **options):
    synchronize()
    with stream(Stream()):
        cuda_graph.capture_begin()
        try:
            yield
        finally:
            cuda_graph.capture_end()


def synchronize(device=None):
    current_stream(device).synchronize()


def set_device(device):
    _Driver.device = _with_context(device)


def is_current_stream_capturing():
    return _Driver.device in _Driver.streams and current_stream()._is_capturing()


def get_device_properties(device=None):
    card = _Driver.cards[_index(device)]
    major, minor = card.capability
    uuid = {} if card.uuid is None else {"uuid": card.uuid}
    return SimpleNamespace(
        name=card.name, major=major, minor=minor, total_memory=card.total_bytes, **uuid
    )


def mem_get_info(device=None):
    _refuse_during_capture()
    card = _Driver.cards[_with_context(device)]
    card._settle()
    return card.total_bytes - card.foreign_bytes - card.reserved_bytes, card.total_bytes


def memory_stats_as_nested_dict(device=None):
    card = _Driver.cards[_index(device)]
    card._settle()
    card.memory_queries += 1
    allocated = {"current": card.allocated_bytes, "peak": card.peak_allocated_bytes}
    return {
        "allocated_bytes": {"all": allocated},
        "reserved_bytes": {"all": {"current": card.reserved_bytes, "peak": card.reserved_bytes}},
        "num_alloc_retries": card.allocator_retries,
    }


def _reset_peak(index):
    card = _Driver.cards[_index(index)]
    card.peak_allocated_bytes = card.allocated_bytes


def _is_called_by_torch():
    return sys._getframe(2).f_globals.get("__name__", "").split(".")[0] == "torch"


def _gpu_of(tensor):
    """Returns where the tensor was moved to, or else where the nearest weight behind it is."""
    if "_stand_in_gpu" in vars(tensor):
        return tensor._stand_in_gpu
    nodes, seen = deque([tensor.grad_fn]), {None}
    while nodes:
        node = nodes.popleft()
        if node not in seen:
            seen.add(node)
            if hasattr(node, "variable") and "_stand_in_gpu" in vars(node.variable):
                return node.variable._stand_in_gpu
            nodes.extend(earlier for earlier, _ in node.next_functions)
    return None


_Base = torch.Tensor.__base__


class _Tensor:
    """These attributes replace those of torch.Tensor."""

    @property
    def device(self):
        index = None if _is_called_by_torch() else _gpu_of(self)
        return _Base.device.__get__(self) if index is None else torch.device("cuda", index)

    @property
    def is_cuda(self):
        return not _is_called_by_torch() and _gpu_of(self) is not None

    def cuda(self, device=None, non_blocking=False):
        source, target = _gpu_of(self), _with_context(device)
        if source is not None:
            current_stream(target).wait_stream(current_stream(source))
        moved = self if isinstance(self, torch.nn.Parameter) else self.clone()
        moved._stand_in_gpu = target
        return moved

    def to(self, *args, **kwargs):
        target = args[0] if args else kwargs.get("device")
        if not isinstance(target, (str, torch.device)):
            return _Base.to(self, *args, **kwargs)
        if torch.device(target).type == "cuda":
            return self.cuda(target)
        source, copy = _gpu_of(self), _Base.to(self, *args, **kwargs)
        if source is not None:
            _refuse_during_capture()
            copy = copy.clone()
            copy._stand_in_gpu, copy._stand_in_ready = None, current_stream(source)._free_at()
            if not kwargs.get("non_blocking"):
                synchronize(source)
        return copy

    def detach(self):
        detached = _Base.detach(self)
        if not _is_called_by_torch():
            detached._stand_in_gpu = _gpu_of(self)
        return detached

    def item(self):
        if vars(self).get("_stand_in_ready", 0) > _now():
            raise AssertionError("A copy from the GPU was read before it had arrived.")
        if not _is_called_by_torch() and _gpu_of(self) is not None:
            synchronize(_gpu_of(self))
        return _Base.item(self)


def _under_wrappers(function, replacement):
    """The hook wraps some functions as torch is imported, and must go on to call the stand-in."""
    original = inspect.unwrap(function)
    if function is original:
        return replacement
    for cell in function.__closure__:
        if cell.cell_contents is original:
            cell.cell_contents = replacement
    return function


def install(*cards, lag_seconds=0.001, queue_seconds=0.1, sleeps=True):
    """Makes the cards, or one by default, this process's GPUs, and returns them.

    An idle GPU reaches a command `lag_seconds` after the host gave it, and the host may get
    `queue_seconds` ahead. Unless `sleeps`, a wait moves the GPUs' clock on and takes no time.
    """
    _Driver.cards = cards or (Card(),)
    _Driver.lag_seconds, _Driver.queue_seconds, _Driver.sleeps = lag_seconds, queue_seconds, sleeps
    for name in ("device", "is_cuda", "cuda", "to", "detach", "item"):
        setattr(torch.Tensor, name, vars(_Tensor)[name])
    for name in ("capture_begin", "capture_end", "replay"):
        method = _under_wrappers(getattr(torch.cuda.CUDAGraph, name), getattr(CUDAGraph, name))
        setattr(CUDAGraph, name, method)
    for part in (
        *(CUDAGraph, Event, Stream, current_stream, graph, is_current_stream_capturing, stream),
        *(get_device_properties, mem_get_info, memory_stats_as_nested_dict),
        *(set_device, synchronize),
    ):
        setattr(torch.cuda, part.__name__, part)
    torch.cuda.memory.memory_stats_as_nested_dict = memory_stats_as_nested_dict
    torch.cuda.memory._get_device_index = lambda device, **options: _index(device)
    torch._C._cuda_resetPeakMemoryStats = _reset_peak
    torch.cuda.current_device = _index
    torch.cuda.is_available = lambda: not _is_called_by_torch()
    torch.cuda.device_count = lambda: 0 if _is_called_by_torch() else len(_Driver.cards)
    return _Driver.cards
