"""Puts wrappers around PyTorch's functions, in a way that neither fails nor shows.

A wrapper does nothing that could fail except through `notify`, and always calls `original`, whose
result and exceptions are the script's.
"""

from __future__ import annotations

import functools
import sys
from typing import Any, Callable

import torch

from .. import faults

Function = Callable[..., Any]

_is_compiling: Function = (
    getattr(getattr(torch, "compiler", None), "is_compiling", None) or torch._utils.is_compiling
)
is_dynamo_compiling: Function = getattr(
    getattr(torch, "compiler", None), "is_dynamo_compiling", _is_compiling
)


def is_traced() -> bool:
    """True while torch.compile or torch.export traces the caller, which must then stay out."""
    try:
        return _is_compiling()  # type: ignore[no-any-return]
    except Exception as error:
        faults.stop(error)
        return True


def _call(function: Function, *arguments: Any) -> Any:
    return function(*arguments)


def _nothing() -> None:
    pass


# It gives something while torch.compile would take hold of any function that is called.
_compiler_callback: Function = _nothing


def notify(function: Function, *arguments: Any) -> Any:
    """Does what `faults.guarded` does, and is never compiled."""
    try:
        if faults.has_stopped:
            return None
        if not is_dynamo_compiling() and _compiler_callback() is None:
            return function(*arguments)
        return _call(function, *arguments)
    except Exception as error:
        faults.stop(error)
        return None


_uncompiled: list[Function] = [is_traced, notify]
_skip_code: Function | None = None


def uncompiled(function: Function) -> Function:
    """Keeps torch.compile from making a graph that starts in the function."""
    _uncompiled.append(function)
    if _skip_code is not None:
        _skip_code(function.__code__)
    return function


def hide_from_compiler(dynamo: Any) -> None:
    """torch.compile must make the same graphs, and as few of them, as without the hook."""
    global _call, _compiler_callback, _skip_code
    _skip_code = skip = dynamo.eval_frame.skip_code
    for function in _uncompiled:
        skip(function.__code__)
    _call = dynamo.disable(_call)
    # Where it cannot be asked, it is always taken to be there.
    _compiler_callback = getattr(torch._C._dynamo.eval_frame, "get_eval_frame_callback", object)


def replaces(owner: Any, name: str) -> Callable[[Function], Function]:
    """Returns a decorator that puts a function in the place of `owner.name`."""

    def replace(wrapper: Function) -> Function:
        replaced = getattr(owner, name)
        setattr(owner, name, functools.wraps(replaced)(uncompiled(wrapper)))
        # Pickle looks a function up in the module that defines it, as that module's code does.
        home = sys.modules.get(wrapper.__module__)
        if home is not None and vars(home).get(name) is replaced:
            setattr(home, name, wrapper)
        return wrapper

    return replace
