"""Keeps the hook's own faults from the script, which trains on as it would without the hook."""

from __future__ import annotations

import os
import signal
import sys
from contextlib import suppress
from types import TracebackType
from typing import Any, Callable

has_stopped = False


def _frames(error: BaseException) -> list[TracebackType]:
    entries, entry = [], error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def is_the_scripts(error: BaseException) -> bool:
    """True if a signal handler raised it. Python runs those in whatever code is running."""
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    functions = (getattr(handler, "func", handler) for handler in handlers)  # Some are partials.
    codes = [getattr(function, "__code__", None) for function in functions]
    return any(entry.tb_frame.f_code in codes for entry in _frames(error))


def _describe(error: Exception) -> str:
    folder = os.path.dirname(__file__)
    last = [e for e in _frames(error) if e.tb_frame.f_code.co_filename.startswith(folder)][-1]
    place = f"{os.path.basename(last.tb_frame.f_code.co_filename)}:{last.tb_lineno}"
    return " ".join(f"{type(error).__name__} at {place}: {error}".split())


def stop(error: Exception) -> None:
    """Ends observing for good, and says why on stderr and to autotune, as far as each works."""
    global has_stopped
    if is_the_scripts(error):
        raise error
    if has_stopped:
        return
    has_stopped = True
    cause = type(error).__name__
    with suppress(Exception):
        cause = _describe(error)
    message = f"autotune's hook failed ({cause}); --metric times a command without it"
    with suppress(Exception):
        sys.stderr.write(message + "\n")
        sys.stderr.flush()
    with suppress(Exception):
        from .channel import channel  # Start-up would be slower with json and socket.

        channel.send("error", message=message, out_of_memory=False)


def guarded(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls one of the hook's functions. Returns None if that fails or the hook has stopped."""
    try:
        return None if has_stopped else function(*arguments)
    except Exception as error:
        stop(error)
        return None


class _Optional:
    """Surrounds a reading that the hook can do without. If it fails, observing goes on."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        # AttributeError is the usual sign of another version, and some come with every batch.
        return isinstance(error, AttributeError) or (
            isinstance(error, Exception) and not is_the_scripts(error)
        )


optional = _Optional()
