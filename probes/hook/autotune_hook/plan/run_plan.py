"""What a script means to do, as far as that can be read."""

from __future__ import annotations

import linecache
import re
from dataclasses import dataclass, field
from typing import Callable

from ..stack import users_frames


@dataclass
class Schedule:
    """Something that the script does at an interval, as under `if step % every == 0`."""

    place: str
    period: float
    is_in_epochs: bool = False
    # This makes it due now, and returns what undoes that. A constant in the source has none.
    bring_forward: Callable[[], Callable[[], None]] | None = None
    # Its work is known by these lines of this file, or else by its kind.
    path: str = ""
    lines: range = range(0)
    kind: str = ""

    def may_evaluate_or_save(self) -> bool:
        """Most schedules only print a line."""
        text = "".join(linecache.getline(self.path, line) for line in self.lines)
        return bool(self.kind or re.search(r"(eval|valid|test|save|checkpoint|dump)\w*\(", text))


@dataclass
class RunPlan:
    place: str = ""  # Where the length was read.
    steps: float | None = None
    epoch_steps: float | None = None
    epochs: float | None = None  # It is set where only the length of an epoch is missing.
    may_end_early: bool = False
    schedules: list[Schedule] = field(default_factory=list)

    def running_schedule(self, kind: str) -> Schedule | None:
        """Returns the schedule that an evaluation or a checkpoint which begins now belongs to."""
        running = [(frame.f_code.co_filename, frame.f_lineno) for frame in users_frames()]
        found = [
            schedule
            for schedule in self.schedules
            if schedule.kind == kind
            or any(path == schedule.path and line in schedule.lines for path, line in running)
        ]
        return max(found, key=lambda each: (each.is_in_epochs, each.period), default=None)


def attribute_to_one(owner: object, name: str) -> Callable[[], Callable[[], None]]:
    def bring_forward() -> Callable[[], None]:
        period = getattr(owner, name)
        setattr(owner, name, 1)
        return lambda: setattr(owner, name, period)

    return bring_forward
