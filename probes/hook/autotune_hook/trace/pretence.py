"""Lets a script that was written for CUDA run where there is none, as far as a trace needs.

The script's own code is told of one GPU, and what it sends there stays on the CPU and is counted.
Libraries are told the truth, since they would go on to use much more of CUDA.
"""

from __future__ import annotations

import functools
import sys
from types import SimpleNamespace
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from ..imports import after_import
from ..observe.wrapping import Function
from ..stack import calling_file, is_users
from .blocks import Blocks

_CPU = torch.device("cpu")


class _Idle:
    """It stands for a stream, an event or a context, and does nothing."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Function:
        return lambda *args, **kwargs: 1.0


_ANSWERS = {
    "is_available": True,
    "is_bf16_supported": True,
    "device_count": 1,
    "current_accelerator": torch.device("cuda"),
    **dict.fromkeys(("current_device", "current_device_index"), 0),
    "get_device_name": "a planned GPU",
    "get_device_capability": (8, 0),
    "get_device_properties": SimpleNamespace(
        name="a planned GPU", major=8, minor=0, total_memory=80 << 30
    ),
    "mem_get_info": (80 << 30, 80 << 30),
    **dict.fromkeys(("memory_allocated", "max_memory_allocated"), 0),
    **dict.fromkeys(("memory_reserved", "max_memory_reserved"), 0),
    **dict.fromkeys(
        ("synchronize", "set_device", "set_device_index", "reset_peak_memory_stats"), None
    ),
    **dict.fromkeys(("stream", "current_stream"), _Idle()),
}


def _is_gpu(value: Any) -> bool:
    is_device = isinstance(value, (str, torch.device))
    return is_device and str(value).partition(":")[0] == "cuda"


class _OnCpu(TorchFunctionMode):
    def __init__(self, blocks: Blocks) -> None:
        super().__init__()
        self._blocks = blocks

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        name = getattr(function, "__name__", "")
        if name in ("pin_memory", "record_stream"):
            return args[0]
        if name == "cuda":
            return self._sent(args[0], args[0])
        if name == "to" and len(args) > 1 and (_is_gpu(args[1]) or type(args[1]) is int):
            return self._sent(function(args[0], _CPU, *args[2:], **kwargs), args[0])
        kwargs.pop("pin_memory", None)
        device = kwargs.get("device")
        if function is torch._C._nn._parse_to or not (_is_gpu(device) or type(device) is int):
            return function(*args, **kwargs)
        return self._sent(function(*args, **{**kwargs, "device": _CPU}), args[0] if args else None)

    def _sent(self, tensor: Any, source: Any) -> Any:
        if not isinstance(tensor, torch.Tensor) or tensor.layout is not torch.strided:
            return tensor
        if tensor is source and not isinstance(tensor, torch.nn.Parameter):
            # The host keeps its own, which may be a slice of the whole data set.
            tensor = tensor if self._blocks.of(tensor).on_device else tensor.clone()
        self._blocks.of(tensor).on_device = True
        return tensor


def _answer_the_script(module: Any, name: str, answer: Any) -> None:
    original = getattr(module, name)

    @functools.wraps(original)
    def call(*args: Any, **kwargs: Any) -> Any:
        return answer if is_users(calling_file()) else original(*args, **kwargs)

    setattr(module, name, call)


def _change_arguments(owner: Any, name: str, change: Function) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def call(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = change(*args, **kwargs)
        return original(*args, **kwargs)

    setattr(owner, name, call)


def _autocast(context: Any, device_type: str, dtype: Any = None, *args: Any, **more: Any) -> Any:
    if device_type == "cuda":
        device_type, dtype = "cpu", dtype or torch.float16
    return (context, device_type, dtype, *args), more


def _load(file: Any, map_location: Any = None, *args: Any, **kwargs: Any) -> Any:
    return (file, "cpu", *args), kwargs


def _process_group(backend: Any = None, *args: Any, device_id: Any = None, **kwargs: Any) -> Any:
    return ("gloo", *args), kwargs


def _data_parallel(
    wrapper: Any, module: Any, device_ids: Any = None, output_device: Any = None, **kwargs: Any
) -> Any:
    return (wrapper, module), kwargs


def _let_trainer_use_bf16() -> None:
    vars(sys.modules["transformers.training_args"])["is_torch_bf16_gpu_available"] = lambda: True


def attach(blocks: Blocks) -> None:
    for module in (torch.cuda, getattr(torch, "accelerator", None)):
        for name in _ANSWERS.keys() & dir(module):
            _answer_the_script(module, name, _ANSWERS[name])
    for name in ("Stream", "Event"):
        setattr(torch.cuda, name, _Idle)
    for name in ("FloatTensor", "LongTensor"):
        setattr(torch.cuda, name, getattr(torch, name))
    _change_arguments(torch.autocast, "__init__", _autocast)
    _change_arguments(torch, "load", _load)
    _change_arguments(torch.nn.parallel.DistributedDataParallel, "__init__", _data_parallel)
    if torch.distributed.is_available():
        _change_arguments(torch.distributed, "init_process_group", _process_group)
    after_import("transformers.training_args", _let_trainer_use_bf16)
    _OnCpu(blocks).__enter__()
