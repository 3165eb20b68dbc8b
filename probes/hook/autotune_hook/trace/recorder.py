"""Sees every operator that PyTorch runs, below autograd and autocast, and records a step."""

from __future__ import annotations

import functools
import os
from typing import Any

import torch
from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from ..stack import users_line
from . import hollow
from .blocks import Block, Blocks
from .operators import Operators

_PLAIN = (torch.Tensor, torch.nn.Parameter)
_UNDECLARED_VIEWS = ("_unsafe_view", "unsafe_split", "unsafe_split_with_sizes", "_reshape_alias")
_ZEROS = ("empty", "empty_strided", "zeros")  # Untouched pages are a true result of these.
_RANKINGS = ("topk", "sort", "max", "min")


class _Kind:
    """What an operator's schema says."""

    def __init__(self, operator: Any) -> None:
        schema = operator._schema
        self.name = schema.name.replace("aten::", "")
        self.is_view = (
            operator.is_view
            or torch.Tag.inplace_view in operator.tags
            or self.name in _UNDECLARED_VIEWS
        )
        self.is_in_place = schema.is_mutable and self.name.endswith("_")
        self.has_result = bool(schema.returns)
        self.is_aten = operator.namespace == "aten"


_kind_of = functools.lru_cache(maxsize=None)(_Kind)


def _collect(items: Any, tensors: list[Any]) -> Any:
    """Adds the tensors among the items to the list. Returns all that a shape can depend on."""
    signature: list[Any] = []
    for item in items:
        if isinstance(item, torch.Tensor):
            tensors.append(item)
            is_dense = item.layout is torch.strided and not item.is_nested
            signature.append((item.shape, item.stride(), item.dtype) if is_dense else None)
        elif isinstance(item, (list, tuple)):
            signature.append(_collect(item, tensors))
        else:
            signature.append((type(item), item) if isinstance(item, (int, float)) else str(item))
    return tuple(signature)


def _is_ordinary(tensor: Any) -> bool:
    return bool(tensor.layout is torch.strided and tensor.is_cpu and not tensor.is_nested)


def _largest(tensors: list[Any]) -> int:
    return max(map(torch.numel, tensors), default=0)


class Recorder(TorchDispatchMode):
    """Once it is started it follows all memory, and between begin_step and end_step all work."""

    def __init__(self, is_hollow: bool) -> None:
        super().__init__()
        self.blocks = Blocks()
        self._is_hollow = is_hollow
        self._is_off = False
        self._depth = 0  # Of the calls of a model and its layers.
        self._operators: Operators | None = None
        self._since_backward: list[Block] = []
        self._results: dict[Any, Any] = {}
        self._guessed_at = ""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # PyTorch would wrap each call, and nothing is compiled in a trace.

    def start(self) -> None:
        if self._is_hollow:  # It draws until all values are within bounds, and these never change.
            torch.nn.init._no_grad_trunc_normal_ = lambda tensor, *args, **kwargs: tensor
        os.register_at_fork(after_in_child=lambda: setattr(self, "_is_off", True))
        register_optimizer_step_post_hook(self._after_update)
        register_module_forward_pre_hook(self._enter_layer)
        register_module_forward_hook(self._leave_layer, always_call=True)
        self.__enter__()

    def _enter_layer(self, layer: Any, *_: Any) -> None:
        """A module without weights that the script calls itself may be a part of its loader."""
        if self._depth or next(layer.parameters(), None) is not None:
            self._depth += 1

    def _leave_layer(self, *_: Any) -> None:
        self._depth = max(0, self._depth - 1)

    def _is_on_device(self, blocks: list[Block]) -> bool:
        return self._depth > 0 or any(block.on_device for block in blocks)

    def begin_step(self) -> None:
        self.blocks.begin_step()
        self._operators, self._since_backward = Operators(), []

    def end_step(self) -> dict[str, Any]:
        operators, self._operators = self._operators or Operators(), None
        operators.settle("update")
        return {
            "operators": operators.listed(),
            "blocks": self.blocks.end_step(),
            "guessed_at": self._guessed_at,
        }

    def _after_update(self, optimizer: Any, *_: Any) -> None:
        """All that follows the last backward pass belongs to the update, as clipping does."""
        for block in self._since_backward:
            block.role = "update" if block.role == "activations" else block.role
        self._since_backward = []
        if self._operators:
            self._operators.settle("update")
        weights = [weight for group in optimizer.param_groups for weight in group["params"]]
        self.blocks.label((weight.grad for weight in weights), "gradients")
        for state in optimizer.state.values():
            self.blocks.label(state.values() if isinstance(state, dict) else (), "optimizer")

    def __torch_dispatch__(
        self, operator: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        kind = _kind_of(operator)
        if self._is_off or (kind.is_view and not (args and type(args[0]) is torch.nn.Parameter)):
            return operator(*args, **kwargs)
        if any(subclass not in _PLAIN for subclass in types):
            return NotImplemented  # The subclass turns it into operators on plain tensors.
        inputs: list[Any] = []
        signature = operator, _collect(args, inputs), _collect(kwargs.items(), inputs)
        if not all(map(_is_ordinary, inputs)) or str(kwargs.get("device", "cpu")) != "cpu":
            return operator(*args, **kwargs)
        blocks = list(map(self._block_of_input, inputs))
        if kind.is_view:
            return operator(*args, **kwargs)

        call = operator, args, kwargs
        if self._is_hollow and kind.is_aten:
            result = self._run_hollow(kind, signature, call, inputs, blocks)
        else:
            result = operator(*args, **kwargs)
        outputs: list[Any] = []
        _collect([args[0] if kind.is_in_place else result], outputs)
        if all(map(_is_ordinary, outputs)):
            self._record(kind, signature, call, inputs, blocks, outputs)
        return result

    def _block_of_input(self, tensor: Any) -> Block:
        block = self.blocks.of(tensor)
        if isinstance(tensor, torch.nn.Parameter):
            block.role, block.on_device, block.is_from_weights = "weights", True, True
        return block

    def _record(
        self,
        kind: _Kind,
        signature: Any,
        call: Any,
        inputs: list[Any],
        blocks: list[Block],
        outputs: list[Any],
    ) -> None:
        made = list(map(self.blocks.of, outputs))
        if not self._is_on_device(blocks):
            return
        for block in blocks + made:
            block.on_device = True
        if any(block.is_from_weights for block in blocks):
            for block in made:
                block.is_from_weights = True
        if kind.name == "_to_copy" and blocks[0].role == "weights":
            made[0].role = "casts"
        if self._operators is None:
            return
        is_backward = torch._C._current_graph_task_id() != -1
        if is_backward:
            self._operators.settle("forward")
            self._since_backward = []
        elif not kind.is_in_place:
            self._since_backward += made
        self._operators.add(signature, call, inputs, outputs)
        if is_backward:
            self._operators.settle("backward")

    def _run_hollow(
        self, kind: _Kind, signature: Any, call: Any, inputs: list[Any], blocks: list[Block]
    ) -> Any:
        operator, args, kwargs = call
        on_device = self._is_on_device(blocks)
        if not on_device and kind.name not in _ZEROS:
            return operator(*args, **kwargs)
        is_from_weights = any(block.is_from_weights for block in blocks)
        most = hollow.TINY if is_from_weights or not on_device else hollow.MODEST
        if kind.is_in_place:
            if _largest(inputs) <= (most if inputs[0].is_floating_point() else hollow.MODEST):
                return operator(*args, **kwargs)
            return args[0] if kind.has_result else None

        if signature not in self._results:
            self._results[signature] = hollow.results_on_meta(operator, args, kwargs, inputs)
        shapes = self._results[signature]
        outputs: list[Any] = []
        _collect([shapes], outputs)
        # The last input of such an operator is the mask or the counts.
        is_dynamic = not outputs and torch.Tag.dynamic_output_shape in operator.tags
        if is_dynamic and blocks[-1].is_from_weights:
            self._guessed_at = self._guessed_at or users_line() or kind.name
        size = _largest(inputs + outputs)
        if size <= most:
            return _without_nan(operator(*args, **kwargs))
        # Indices and masks steer the script, and an unknown shape shows only in a real run.
        steers = kind.name in _RANKINGS or not any(map(torch.is_floating_point, outputs))
        if steers and size <= hollow.MODEST and is_from_weights:
            args = tree_map_only(torch.Tensor, hollow.stand_in, args)
        elif outputs and not operator._schema.is_mutable:
            return hollow.like(shapes)
        return operator(*args, **kwargs)


def _without_nan(result: Any) -> Any:
    """Zeros and stand-ins can make a loss 0/0, at which a script may stop."""
    is_number = isinstance(result, torch.Tensor) and result.dim() == 0
    return result.fill_(1) if is_number and result.isnan() else result
