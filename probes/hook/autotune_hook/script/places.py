"""Finds where in the user's files a switch could be written down for good."""

from __future__ import annotations

import ast
import linecache
import os
from collections.abc import Iterator
from types import FrameType
from typing import Any

import torch

from ..stack import HOOK_FOLDER, frames, is_users, shown_path, users_frames, variables

_TORCH_FOLDER = os.path.dirname(torch.__file__) + "/"
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def place_of_call() -> dict[str, Any] | None:
    """Returns the line that has called into PyTorch, unless that is a library's."""
    for frame in frames():
        path = frame.f_code.co_filename
        if not path.startswith((HOOK_FOLDER, _TORCH_FOLDER)):
            return {"file": shown_path(path), "line": frame.f_lineno} if is_users(path) else None
    return None


def _statements_around(frame: FrameType) -> list[ast.stmt]:
    """Returns those of the frame's own scope that hold its present line, from the outermost in."""
    tree = ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))
    around: list[ast.stmt] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt) and node.lineno <= frame.f_lineno <= (node.end_lineno or 0):
            around = [] if isinstance(node, _SCOPES) else [*around, node]
    return around


def _assigns(statement: ast.stmt, name: str, before_line: int) -> bool:
    return any(
        isinstance(node, ast.Name)
        and isinstance(node.ctx, ast.Store)
        and node.id == name
        and node.lineno < before_line
        for node in ast.walk(statement)
    )


def _names_of(target: Any, frame: FrameType) -> Iterator[str]:
    values = variables(frame)
    yield from (name for name, value in values.items() if value is target)
    if isinstance(target, torch.nn.Module):  # A trainer has its model from the start.
        for name, value in values.items():
            if type(value).__dictoffset__ and not isinstance(value, (type, type(os))):
                members = object.__getattribute__(value, "__dict__")
                members = {**members, **members.get("_modules", {})}
                yield from (f"{name}.{key}" for key, member in members.items() if member is target)


def place_of_variable(target: Any) -> dict[str, Any] | None:
    """Returns a name for the object, and a line before the training at which it has that name."""
    for frame in reversed(users_frames()):
        for name in _names_of(target, frame):
            for statement in _statements_around(frame):
                if not _assigns(statement, name.partition(".")[0], frame.f_lineno):
                    file = shown_path(frame.f_code.co_filename)
                    place = {"file": file, "line": statement.lineno, "indent": statement.col_offset}
                    return {**place, "variable": name}
    return None
