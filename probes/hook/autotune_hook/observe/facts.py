"""Collects the values of `facts` events: the settings that took effect, and what was seen."""

from __future__ import annotations

from typing import Any

import torch

from ..channel import Channel
from ..faults import optional
from .fact_sheet import FactSheet, allocator, code_checksum

_PRECISIONS = {torch.bfloat16: "bf16", torch.float16: "fp16"}
_MAX_SHAPES = 100
_ALIKE_BEFORE_A_REMAINDER = 8


def _autocast_dtype(device: str) -> Any:
    if hasattr(torch, "get_autocast_dtype"):
        return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else None
    if device == "cpu":
        return torch.get_autocast_cpu_dtype() if torch.is_autocast_cpu_enabled() else None
    return torch.get_autocast_gpu_dtype() if torch.is_autocast_enabled() else None


def uses_tf32() -> bool:
    matmul = torch.backends.cuda.matmul
    # The older getters raise once a script has used this newer setting, which follows them all.
    if hasattr(torch.backends, "fp32_precision"):
        return bool(matmul.fp32_precision == "tf32")
    return bool(matmul.allow_tf32)


def bytes_of(tensors: Any) -> int:
    return sum(int(tensor.numel() * tensor.element_size()) for tensor in tensors)


class Facts(FactSheet):
    """A fact that cannot be read is left out."""

    def __init__(self, channel: Channel) -> None:
        super().__init__(channel)
        self._shapes: set[Any] = set()
        self._last_shapes: list[Any] = []
        self._batches_alike = 0

    def start_afresh(self) -> None:
        """For another trial, all is sent again, and the precision is read anew."""
        self._values.pop("precision", None)
        self._sent = {}

    def note_process(self, device: str) -> None:
        self.note(device=device)
        for name, read in (
            ("torch", lambda: str(torch.__version__)),
            ("threads", lambda: torch.get_num_threads()),
            ("allocator", allocator),
            ("code", code_checksum),
        ):
            with optional:
                self._values[name] = read()

    def note_model(self, layers: list[Any]) -> None:
        with optional:
            norm = torch.nn.modules.batchnorm._BatchNorm
            self.add("batch_norm_layers", sum(isinstance(m, norm) and m.training for m in layers))
        with optional:  # A lazy layer has no sizes before its first call.
            self.add("parameter_bytes", sum(bytes_of(m.parameters(recurse=False)) for m in layers))

    def note_layer(self, layer: Any) -> None:
        """Notes a layer's precision. Autocast only shows while the layer is being called."""
        with optional:
            weight = layer._parameters.get("weight")
            if weight is None or weight.device.type not in ("cpu", "cuda"):
                return
            dtype = _autocast_dtype(weight.device.type) or weight.dtype
            if dtype in _PRECISIONS:
                self.note(precision=_PRECISIONS[dtype])
            elif "precision" not in self._values:
                self.note(precision="tf32" if weight.is_cuda and uses_tf32() else "fp32")

    def note_optimizer(self, optimizer: Any) -> None:
        with optional:
            values = (value for state in optimizer.state.values() for value in _values_of(state))
            self.add("optimizer_bytes", bytes_of(filter(torch.is_tensor, values)))

    def note_loader(self, loader: Any) -> None:
        with optional:
            self.note(workers=loader.num_workers, dataset=type(loader.dataset).__name__)
            if loader.num_workers > 0:
                self.note(prefetch=loader.prefetch_factor)
            self.note(dataset_size=len(loader.dataset))

    def note_batch(self, shapes: list[Any], size: int, batch_bytes: int = 0) -> None:
        if shapes == self._last_shapes:
            self._batches_alike += 1
            return
        alike, self._batches_alike = self._batches_alike, 0
        if alike >= _ALIKE_BEFORE_A_REMAINDER and _is_cut_short(shapes, self._last_shapes):
            return
        self._last_shapes = shapes
        if len(self._shapes) < _MAX_SHAPES:
            self._shapes.add(tuple(_without_batch_axis(shape, size) for shape in shapes))
            self.note(shapes=len(self._shapes))
        if batch_bytes > self._values.get("batch_bytes", 0):
            self.note(batch_bytes=batch_bytes)


def _values_of(state: Any) -> Any:
    return state.values() if isinstance(state, dict) else ()


def _is_cut_short(shapes: list[Any], usual: list[Any]) -> bool:
    """True for what is left of a stream of text at the end of an epoch."""
    sizes, limits = ([size for shape in each for size in shape] for each in (shapes, usual))
    return len(sizes) == len(limits) and all(size <= most for size, most in zip(sizes, limits))


def _without_batch_axis(shape: Any, size: int) -> tuple[int, ...]:
    axes = list(shape)
    if size in axes:
        axes.remove(size)
    return tuple(axes)
