"""Traces time that is neither the model's, the loader's nor the optimizer's to the user's lines."""

from __future__ import annotations

import _thread
import linecache
import os
import random
import sys
import time
from dataclasses import dataclass
from types import FrameType
from typing import Any, Callable

import torch

from ..stack import frames, is_users, shown_path, users_frames

_FIRST_INTERVAL_SECONDS = 0.01
_LOOKS_PER_SLOWING = 200  # Each look takes the GIL, so they thin out once much is known.
_REPORT_SECONDS = 0.25
_MOST_LINES = 5
_TORCH_FOLDER = os.path.dirname(torch.__file__)
_TRAINING_FOLDERS = tuple(f"{_TORCH_FOLDER}/{name}/" for name in ("nn", "optim", "autograd", "amp"))


@dataclass
class _Line:
    seconds: float = 0
    steps: int = 0
    last_step: int = -1


class SlowLines:
    """A thread looks at the training thread's stack now and then.

    A call that holds the GIL, such as gc.collect(), delays the look until it returns. So each look
    stands for all the time since the last.
    """

    def __init__(self, is_loose: Callable[[], bool]) -> None:
        self._stream: Any = None
        self._is_loose = is_loose
        self._lock = _thread.allocate_lock()
        self._is_stopped = False
        self._steps = 0
        self._lines: dict[tuple[str, int], _Line] = {}
        self._callers: set[tuple[str, int]] = set()
        self._reported_at = 0.0

    def note_callers(self) -> None:
        """A line that leads to the training itself, as `trainer.train()` does, is not to blame."""
        self._callers.update((f.f_code.co_filename, f.f_lineno) for f in users_frames())

    def start(self, stream: Any) -> None:
        """While the stream of a GPU has work queued, the CPU only waits for the model."""
        self._stream = stream
        # The threading module would show the thread to the script.
        _thread.start_new_thread(self._watch, (_thread.get_ident(),))

    def stop(self) -> None:
        """Once this has returned, CUDA is asked nothing more."""
        with self._lock:
            self._is_stopped = True

    def after_step(self) -> list[dict[str, Any]] | None:
        """Returns the slowest lines that recur, if a report is due."""
        self._steps += not self._is_stopped
        if not self._lines or time.perf_counter() < self._reported_at + _REPORT_SECONDS:
            return None
        self._reported_at = time.perf_counter()
        recurring = [item for item in list(self._lines.items()) if item[1].steps > 1]
        return [
            {
                "file": shown_path(path),
                "line": number,
                "text": linecache.getline(path, number).strip()[:100],
                "seconds": line.seconds / self._steps,
            }
            for (path, number), line in sorted(recurring, key=lambda item: -item[1].seconds)
        ][:_MOST_LINES]

    def _watch(self, thread: int) -> None:
        chance = random.Random(0)  # Even intervals could keep time with the steps.
        looked_at, looks = time.perf_counter(), 0
        try:
            if self._stream is not None:
                torch.cuda.set_device(self._stream.device)
            while not self._is_stopped:
                interval = _FIRST_INTERVAL_SECONDS * (1 + looks // _LOOKS_PER_SLOWING)
                time.sleep(interval * chance.uniform(0.5, 1.5))
                before, looked_at, looks = looked_at, time.perf_counter(), looks + 1
                if self._is_loose():
                    self._look(sys._current_frames()[thread], looked_at - before)
        except Exception:  # The training thread has ended, or the interpreter.
            return

    def _look(self, innermost: FrameType, seconds: float) -> None:
        place = None
        for frame in frames(innermost):
            path = frame.f_code.co_filename
            if frame.f_code.co_name == "forward" or path.startswith(_TRAINING_FOLDERS):
                return
            if place is None and is_users(path):
                place = path, frame.f_lineno
        with self._lock:
            if place is None or place in self._callers or self._is_stopped:
                return
            if self._stream is not None and not self._stream.query():
                return
        line = self._lines.setdefault(place, _Line())
        line.seconds += seconds
        line.steps += line.last_step != self._steps
        line.last_step = self._steps
