"""Reports the gradients and the changes of the weights in the first updates, in a few numbers."""

from __future__ import annotations

import sys
from typing import Any

import torch

from .. import probe
from ..faults import optional
from ..observe.wrapping import notify, uncompiled
from ..switches import first_calls
from . import report

_UPDATES = 3
_ROUNDINGS = 32  # A kernel that sums a thousand terms in another order errs by about so many.
_BINS = 251  # A prime, so that the bins do not follow the rows of a weight.


def _folded(tensors: list[Any]) -> Any:
    """Sums all elements into bins. Two sets of tensors differ about as much as their bins do."""
    bins = torch.zeros(_BINS, dtype=torch.float64, device="cpu")
    for position, tensor in enumerate(tensors):
        if tensor is None:
            continue
        tensor = tensor.to_local() if hasattr(tensor, "to_local") else tensor
        flat = (tensor.to_dense() if tensor.is_sparse else tensor).detach().reshape(-1)
        flat = torch.view_as_real(flat).reshape(-1) if flat.is_complex() else flat
        rows = torch.nn.functional.pad(flat, (0, -len(flat) % _BINS)).view(-1, _BINS)
        bins += rows.sum(0, dtype=torch.float64).cpu().roll(position)
    return bins


def _weights(optimizer: Any) -> list[Any]:
    return [weight for group in optimizer.param_groups for weight in group["params"]]


class _Updates:
    def __init__(self) -> None:
        self._count = 0
        self._before: dict[int, tuple[Any, Any]] = {}

    def before(self, optimizer: Any) -> None:
        if self._count < _UPDATES:
            weights = _weights(optimizer)
            scale = getattr(optimizer, "grad_scale", None)  # A fused update divides by it.
            gradient = _folded([w.grad for w in weights]) / float(1 if scale is None else scale)
            self._before[id(optimizer)] = gradient, _folded(weights)

    def after(self, optimizer: Any) -> None:
        if id(optimizer) not in self._before:
            return
        gradient, weights = self._before.pop(id(optimizer))
        if not gradient.any():  # The optimizer has run the backward pass itself, in a closure.
            gradient = _folded([weight.grad for weight in _weights(optimizer)])
        change = _folded(_weights(optimizer)) - weights
        if gradient.isfinite().all() and change.isfinite().all():
            self._count += 1
            report.send(updates=[{"gradient": gradient.tolist(), "change": change.tolist()}])


def _nudge(model: Any) -> None:
    """Moves the weights by a rounding error, to learn how far rounding alone moves the result."""
    with optional:
        generator = torch.Generator().manual_seed(0)
        for weight in model.parameters():
            if weight.is_floating_point():
                noise = torch.randn(weight.shape[-1:], generator=generator, device="cpu")
                step = torch.finfo(weight.dtype).eps
                # In half precision, the least step is so large that few weights should take it.
                factor = 1 + (_ROUNDINGS * step * noise if step < 1e-6 else step * (noise > 2))
                weight.data.mul_(factor.to(weight.device))


def attach() -> None:
    updates = _Updates()

    def before(optimizer: Any, args: Any, kwargs: Any) -> None:
        notify(updates.before, optimizer)

    def after(optimizer: Any, args: Any, kwargs: Any) -> None:
        notify(updates.after, optimizer)

    hooks = sys.modules["torch.optim.optimizer"]
    hooks.register_optimizer_step_pre_hook(uncompiled(before))
    hooks.register_optimizer_step_post_hook(uncompiled(after))
    if probe.audit == "nudged":
        first_calls.subscribe(_nudge)
