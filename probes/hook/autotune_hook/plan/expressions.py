"""Works out expressions of the script's source, where that cannot change anything."""

from __future__ import annotations

import ast
import operator
from types import FrameType
from typing import Any, Callable

from ..faults import optional
from ..stack import set_variable
from .run_plan import attribute_to_one

_PURE_FUNCTIONS = ("len", "int", "min", "max", "round", "ceil", "floor", "range", "size", "get")
_ACTIVE_NODES = (ast.NamedExpr, ast.Await, ast.Yield, ast.YieldFrom, ast.comprehension)
# These give an item for each item of their first argument.
_WRAPPERS = ("enumerate", "tqdm", "track", "reversed", "iter", "list")


def _called(node: ast.AST) -> str:
    function = node.func if isinstance(node, ast.Call) else None
    return str(getattr(function, "id", None) or getattr(function, "attr", ""))


def _is_pure(node: ast.AST) -> bool:
    return not any(
        isinstance(part, _ACTIVE_NODES)
        or (isinstance(part, ast.Call) and _called(part) not in _PURE_FUNCTIONS)
        for part in ast.walk(node)
    )


def value_of(node: ast.expr, values: dict[str, Any]) -> Any:
    """Returns None if the expression could have an effect, or cannot be worked out yet."""
    if isinstance(node, ast.Name):  # A loop's target cannot be compiled as an expression.
        return values.get(node.id)
    with optional:
        if _is_pure(node):
            return eval(compile(ast.Expression(node), "<loop>", "eval"), values)
    return None


def whole_number(node: ast.expr, values: dict[str, Any]) -> int | None:
    value = value_of(node, values)
    # To read a tensor would make the CPU wait for a GPU.
    if hasattr(value, "__index__") and not hasattr(value, "is_cuda"):
        with optional:
            return operator.index(value)
    return None


def length_of(node: ast.expr, values: dict[str, Any]) -> int | None:
    """Returns how many items a `for` loop over this expression gets."""
    if isinstance(node, ast.Call) and node.args:
        if _called(node) in _WRAPPERS:
            return length_of(node.args[0], values)
        if _called(node) == "zip":
            lengths = [length_of(argument, values) for argument in node.args]
            return min((length for length in lengths if length is not None), default=None)
        if _called(node) == "trange":
            with optional:
                return len(range(*(value_of(argument, values) for argument in node.args)))
    with optional:
        return len(value_of(node, values))
    return None


def stride_of(node: ast.expr, values: dict[str, Any]) -> int:
    """Returns by how much the first variable of a loop over this expression grows each time."""
    if isinstance(node, ast.Call) and node.args and _called(node) in ("tqdm", "track", "zip"):
        return stride_of(node.args[0], values)
    items = value_of(node, values)
    return items.step if isinstance(items, range) else 1


def setter_to_one(
    node: ast.expr, frame: FrameType, values: dict[str, Any]
) -> Callable[[], Callable[[], None]] | None:
    """Returns a function that makes the expression 1, and gives back one that undoes this."""
    if isinstance(node, ast.Attribute):
        return attribute_to_one(value_of(node.value, values), node.attr)
    period = value_of(node, values)
    if isinstance(node, ast.Name):
        owner, key, assign = frame, node.id, set_variable
    elif isinstance(node, ast.Subscript):
        index = node.slice.value if type(node.slice).__name__ == "Index" else node.slice  # type: ignore[attr-defined]
        owner, key, assign = value_of(node.value, values), value_of(index, values), operator.setitem  # type: ignore[assignment]
    else:
        return None

    def bring_forward() -> Callable[[], None]:
        assign(owner, key, 1)
        return lambda: assign(owner, key, period)

    return bring_forward
