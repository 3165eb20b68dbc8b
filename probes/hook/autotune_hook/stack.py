"""Finds the user's own code on a stack, and reads its variables."""

from __future__ import annotations

import ctypes
import inspect
import os
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

HOOK_FOLDER = os.path.dirname(os.path.dirname(__file__)) + "/"
_NOT_THE_USERS = (os.path.dirname(os.__file__) + "/", HOOK_FOLDER, "<")


def is_users(path: str) -> bool:
    return not path.startswith(_NOT_THE_USERS) and "-packages/" not in path


def frames(frame: FrameType | None = None) -> Iterator[FrameType]:
    """Yields the frames from this one outwards. By default it starts at the caller."""
    frame = frame or sys._getframe().f_back
    while frame is not None:
        yield frame
        frame = frame.f_back


def users_frames(frame: FrameType | None = None) -> list[FrameType]:
    return [found for found in frames(frame) if is_users(found.f_code.co_filename)]


def calling_file() -> str:
    """Returns the file whose code has called into the hook."""
    paths = (frame.f_code.co_filename for frame in frames())
    return next((path for path in paths if not path.startswith(HOOK_FOLDER)), "")


def shown_path(path: str) -> str:
    """Returns the path from the working directory, if the file is below that."""
    relative = os.path.relpath(path)
    return path if relative.startswith("..") else relative


def users_line() -> str:
    """Returns the innermost line of the user's that is running, as "train.py:88", or else ""."""
    for frame in users_frames():
        return f"{shown_path(frame.f_code.co_filename)}:{frame.f_lineno}"
    return ""


def _has_snapshot(frame: FrameType) -> bool:
    """Before Python 3.13, `f_locals` of a function is a copy, which would keep tensors alive."""
    return sys.version_info < (3, 13) and bool(frame.f_code.co_flags & inspect.CO_OPTIMIZED)


def variables(frame: FrameType) -> dict[str, Any]:
    local = frame.f_locals
    values = {**frame.f_globals, **local}
    if _has_snapshot(frame):
        local.clear()
    return values


def set_variable(frame: FrameType, name: str, value: Any) -> None:
    local = frame.f_locals
    (local if name in local else frame.f_globals)[name] = value
    if _has_snapshot(frame):
        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), ctypes.c_int(0))
        local.clear()
