"""Gives an operator's results their shapes without computing them.

A hollow tensor is an ordinary CPU tensor on pages that were never touched. It takes no memory, and
code that looks inside it reads zeros. So autocast, autograd and the script all work as usual.
"""

from __future__ import annotations

import mmap
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_map_only

TINY = 1 << 12  # So many elements cost nothing to compute, and a script may read them.
MODEST = 1 << 22  # So many are worth computing if they hold real data, such as a mask.
_MAP_NORESERVE = 0x4000
_KEEP_LAYOUT = ("convolution", "batch_norm", "pool", "upsample")


class Shape(NamedTuple):
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: Any


def shape_of(tensor: Any) -> Shape:
    return Shape(tuple(tensor.shape), tensor.stride(), tensor.dtype)


def is_channels_last(tensor: Any) -> bool:
    return tensor.dim() == 4 and tensor.stride(1) == 1 and not tensor.is_contiguous()


def empty(shape: Shape) -> Any:
    sizes, strides, dtype = shape
    elements = 1 + sum((size - 1) * stride for size, stride in zip(sizes, strides))
    if elements <= TINY or 0 in sizes:
        return torch.empty_strided(sizes, strides, dtype=dtype, device="cpu").zero_()
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE
    pages = mmap.mmap(-1, elements * dtype.itemsize, flags)
    return torch.frombuffer(pages, dtype=dtype).as_strided(sizes, strides)


def stand_in(tensor: Any) -> Any:
    """Returns values between 0 and 1 whose order rotates from row to row.

    A loss is then finite, and a router sends as many tokens to each expert as to the next.
    """
    if not tensor.is_floating_point() or tensor.numel() == 0:
        return tensor
    width = tensor.shape[-1] if tensor.dim() else 1
    places = torch.arange(tensor.numel(), device="cpu")
    values = ((places + places // width) % width + 0.5) / width
    return torch.empty_like(tensor).copy_(values.view(tensor.shape))


def _on_meta(tensor: Any) -> Any:
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")


def results_on_meta(operator: Any, args: Any, kwargs: Any, inputs: list[Any]) -> Any:
    """Returns the results as meta tensors, or None if the operator has to be run to know them."""
    name = operator._schema.name
    if name.startswith("aten::_foreach") and "norm" not in name and "max" not in name:
        return [torch.empty_like(tensor, device="meta") for tensor in args[0]]
    if "device" in kwargs or not inputs:
        kwargs = {**kwargs, "device": "meta", "pin_memory": None}
    try:
        args, kwargs = tree_map_only(torch.Tensor, _on_meta, (args, kwargs))
        results = operator(*args, **kwargs)
    except Exception:
        return None  # Its shape depends on values, or its arguments are wrong and it will say so.
    if isinstance(results, torch.Tensor) and results._is_view():
        return None
    deciding = inputs[1:] if "backward" in name else inputs  # A gradient comes first.
    if any(word in name for word in _KEEP_LAYOUT) and any(map(is_channels_last, deciding)):
        results = tree_map_only(torch.Tensor, _in_channels_last, results)
    return results


def _in_channels_last(tensor: Any) -> Any:
    return tensor.to(memory_format=torch.channels_last) if tensor.dim() == 4 else tensor


def like(results: Any) -> Any:
    """Returns hollow tensors in the place of these meta tensors."""
    if isinstance(results, (tuple, list)):
        return type(results)([like(result) for result in results])
    if not isinstance(results, torch.Tensor):
        return results
    made = empty(shape_of(results))
    return stand_in(made) if made.numel() <= TINY else made
