"""Finds out whether this process ends in success or in failure.

autotune cannot rely on the exit status of the command, because a wrapper such as
`python train.py | tee log` exits with 0 whatever happens to Python. Python does not tell `atexit`
handlers the status either. This module therefore watches the functions that end a process, and at
exit looks at how the script's outermost frame was left. It does no work while the script trains.
"""

from __future__ import annotations

import atexit
import builtins
import os
import sys
from _thread import get_ident
from opcode import opname
from types import FrameType, ModuleType
from typing import Any, Callable

from ..faults import guarded


class _Replacement:
    """Replaces a built-in function. Unlike a Python function, it never binds as a method."""

    def __init__(self, module: ModuleType, name: str, wrapper: Callable[..., Any]) -> None:
        self.__wrapped__ = getattr(module, name)
        self.__doc__ = self.__wrapped__.__doc__
        self.__module__ = module.__name__
        self.__name__ = self.__qualname__ = name
        self._wrapper = wrapper

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._wrapper(self.__wrapped__, *args, **kwargs)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce__(self) -> str:
        return self.__name__  # It is pickled by name, as the original is.


class _ExitCall:
    """A call of `sys.exit`, which only ends the process if the script does not catch it."""

    def __init__(self, code: object) -> None:
        self.failed = code is not None and not (isinstance(code, int) and code % 256 == 0)
        self.caught = False


class _CatchDetector:
    """Lives as long as the traceback of a SystemExit, in one of whose frames it is a local.

    The interpreter drops an uncaught SystemExit when no Python code is running any more. If code
    is running when the traceback is dropped, the script has caught the exception.
    """

    _get_frame = staticmethod(sys._getframe)  # The module's globals may be gone before __del__.

    def __init__(self, call: _ExitCall) -> None:
        self._call = call

    def __del__(self) -> None:
        self._call.caught = self._get_frame().f_back is not None


def _has_returned(frame: FrameType) -> bool:
    """True if a finished frame was left by a return, and not by an exception."""
    return opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN_")


def _exception_was_uncaught() -> bool:
    # Debuggers and test runners set this too, but for exceptions that they caught further in.
    traceback = getattr(sys, "last_traceback", None)
    return traceback is not None and traceback.tb_frame.f_back is None


def is_ended_by_parent() -> bool:
    """True in a daemon of multiprocessing, such as a Pool's worker: SIGTERM is its usual end."""
    process = sys.modules.get("multiprocessing.process")
    return process is not None and bool(process.current_process().daemon)


class ExitWatcher:
    """Calls a function once when the process ends in any orderly way."""

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._main_thread = get_ident()
        self._callback: Callable[[bool | None], None] | None = None
        self._outermost_frame: FrameType | None = None
        self._last_exit_call: _ExitCall | None = None

    def install(self) -> None:
        """Must run before the script, since `sys.exit(main())` looks `sys.exit` up first."""
        for module, name, wrapper in (
            (sys, "exit", self._raise_system_exit),
            (builtins, "exit", self._raise_system_exit),
            (builtins, "quit", self._raise_system_exit),
            (os, "_exit", self._exit_at_once),  # Ranks that multiprocessing forks leave this way.
            (os, "execv", self._exec),  # The other exec functions call these two.
            (os, "execve", self._exec),
        ):
            if hasattr(module, name):
                setattr(module, name, _Replacement(module, name, wrapper))
        os.register_at_fork(after_in_child=self._reset)
        # The first handler to be registered runs last, after any of the script's that still train.
        atexit.register(lambda: self._notify(guarded(self._script_failed)))

    def call_at_exit(self, callback: Callable[[bool | None], None]) -> None:
        """The callback is given whether the process failed, or None if that cannot be told."""
        self._callback = callback
        frame = sys._current_frames().get(self._main_thread)
        while frame is not None and frame.f_back is not None:
            frame = frame.f_back
        # If another thread trains, the main thread may already have left the script.
        if frame is not None and frame.f_globals.get("__name__") in ("__main__", "runpy"):
            self._outermost_frame = frame

    def _raise_system_exit(self, original: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        try:
            original(*args, **kwargs)
        except SystemExit as error:
            if get_ident() == self._main_thread:  # In another thread it only ends that thread.
                self._last_exit_call = _ExitCall(error.code)
                _detector = _CatchDetector(self._last_exit_call)
            raise

    def _exit_at_once(self, original: Callable[..., Any], status: Any) -> None:
        if hasattr(status, "__index__"):  # Otherwise the call raises, and the process goes on.
            self._notify(status.__index__() % 256 != 0)
        original(status)

    def _exec(self, original: Callable[..., Any], path: Any, *args: Any, **kwargs: Any) -> None:
        # execvp tries each folder of the PATH, and only the attempt that succeeds is the end.
        if isinstance(path, int) or os.access(path, os.X_OK):
            self._notify(None)
        original(path, *args, **kwargs)

    def _script_failed(self) -> bool | None:
        if self._outermost_frame is not None and _has_returned(self._outermost_frame):
            return False
        if _exception_was_uncaught():
            return True
        if self._last_exit_call is not None and not self._last_exit_call.caught:
            return self._last_exit_call.failed
        return None  # `raise SystemExit(n)` calls nothing that could be watched.

    def _notify(self, failed: bool | None) -> None:
        callback, self._callback = self._callback, None
        self._outermost_frame = None  # The script's globals must be freed as they usually are.
        if callback is not None:
            guarded(callback, failed)


exit_watcher = ExitWatcher()
