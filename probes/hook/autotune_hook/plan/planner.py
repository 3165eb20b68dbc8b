"""Reads the plan in the first steps, and reports the run's length as facts."""

from __future__ import annotations

import math
from typing import Any

from ..faults import optional
from .loops import LoopReader
from .run_plan import RunPlan, Schedule
from .trainers import read_trainer


class Planner:
    def __init__(self) -> None:
        self.plan = RunPlan()
        self.is_read = False
        self._reader: LoopReader | None = None
        self._has_trainer = False

    def after_step(self, micro_steps: int, loader_batches: int | None) -> dict[str, Any]:
        """It is called after each step until the plan is read. It returns the facts."""
        loader_steps = math.ceil(loader_batches / micro_steps) if loader_batches else None
        self.is_read = True
        with optional:
            if self._reader is None:
                self._reader, self.is_read = LoopReader(), False
            elif trainers := read_trainer():
                self.plan, self._has_trainer = trainers, True
            else:
                self.plan = self._reader.read(micro_steps, loader_steps)
                for schedule in self.plan.schedules:
                    schedule.bring_forward = None  # It would keep a frame's tensors alive.
        return self.facts(min(filter(None, (self.plan.epoch_steps, loader_steps)), default=None))

    def facts(self, epoch_steps: float | None) -> dict[str, Any]:
        plan = self.plan
        facts: dict[str, Any] = {"epoch_steps": int(epoch_steps)} if epoch_steps else {}
        steps = plan.steps or (plan.epochs or 0) * (epoch_steps or 0)
        if steps > 0:
            facts.update(run_steps=int(steps), run_steps_by=plan.place)
            if plan.may_end_early:
                facts["run_may_end_early"] = 1
        return facts

    def end_epoch(self, steps_done: int) -> bool:
        """Ends a first epoch that no loader feeds. Returns false if there is none, or it cannot."""
        # A generator does not tell its length.
        epoch_steps = self.plan.epoch_steps or (math.inf if self.plan.epochs else 0)
        if self._reader is not None and steps_done < epoch_steps:
            with optional:
                return self._reader.end_epoch()
        return False

    def schedules_now(self) -> list[Schedule]:
        """Returns the schedules in a state in which they can be brought forward."""
        if self._reader is not None and not self._has_trainer:
            with optional:
                return self._reader.schedules()
        return self.plan.schedules
