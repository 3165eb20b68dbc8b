"""Makes a running `for` loop of the script end after its present turn, where no loader feeds it."""

from __future__ import annotations

import ast
import gc
import sys
import warnings
from types import FrameType
from typing import Any

from ..faults import optional


def line_after(loop: ast.stmt, module: ast.Module) -> int | None:
    """Returns the line of the statement that follows the loop in its own block."""
    for node in ast.walk(module):
        block = getattr(node, "body", None)
        if isinstance(block, list) and loop in block[:-1]:
            return int(block[block.index(loop) + 1].lineno)
    return None


def jump_out(frame: FrameType, header: int, target: int) -> bool:
    """Jumps as a debugger does, when the loop is next at its header."""
    # Older versions leave the loop's iterator on the stack, where the outer loop then finds it.
    if sys.gettrace() is not None or sys.version_info < (3, 10):
        return False

    def on_event(frame: FrameType, event: str, argument: Any) -> Any:
        is_due = event == "line" and frame.f_lineno == header
        if not is_due and event != "return":
            return on_event
        with optional, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python tells of the variables that are still unset.
            if is_due:
                frame.f_lineno = target  # type: ignore[misc]
        frame.f_trace = None
        sys.settrace(None)
        return None

    frame.f_trace = on_event
    sys.settrace(lambda *_: None)
    return True


def use_up_enumeration(length: int, count: int) -> bool:
    """Moves the `enumerate` that has given so many of that many items to its end."""
    for found in gc.get_objects():
        if type(found) is enumerate:
            state: Any = found.__reduce__()
            items, given = state[1]
            is_plain = type(items).__name__ in ("range_iterator", "list_iterator")
            if is_plain and given == count and items.__length_hint__() == length - count:
                items.__setstate__(length)
                return True
    return False
