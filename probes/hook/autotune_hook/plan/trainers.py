"""Reads the plan from Transformers' or Lightning's trainer, if one is on the stack."""

from __future__ import annotations

import math
from typing import Any

from ..stack import frames, variables
from .run_plan import RunPlan, Schedule, attribute_to_one


def _of_transformers(trainer: Any) -> RunPlan:
    state, arguments = trainer.state, trainer.args
    plan = RunPlan("the Trainer", steps=state.max_steps - state.global_step + 1)
    for kind, prefix in (("evaluation", "eval"), ("checkpoint", "save")):
        if getattr(arguments, f"{prefix}_strategy", None) == "steps":
            name = f"{prefix}_steps"
            forward = attribute_to_one(state, name)
            plan.schedules.append(Schedule(name, getattr(state, name), False, forward, kind=kind))
    return plan


def _of_lightning(trainer: Any) -> RunPlan:
    accumulation = trainer.accumulate_grad_batches
    epoch_steps = trainer.num_training_batches / accumulation
    plan = RunPlan("the Trainer", may_end_early=bool(trainer.early_stopping_callbacks))
    limits = [trainer.max_steps - trainer.global_step + 1] if trainer.max_steps > 0 else []
    if math.isfinite(epoch_steps):
        plan.epoch_steps = math.ceil(epoch_steps)
        if (trainer.max_epochs or 0) > 0:
            limits.append((trainer.max_epochs - trainer.current_epoch) * plan.epoch_steps)
    plan.steps = min(limits, default=None)
    # Lightning validates by its count of batches, which an epoch that is cut short never reaches.
    period = trainer.val_check_batch / accumulation
    if math.isfinite(period):
        forward = attribute_to_one(trainer, "val_check_batch")
        if period == epoch_steps:
            period *= trainer.check_val_every_n_epoch or 1
        plan.schedules.append(Schedule("validation", period, False, forward, kind="evaluation"))
    return plan


def read_trainer() -> RunPlan | None:
    for frame in frames():
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        name = frame.f_code.co_name
        if package == "transformers" and name == "train":
            return _of_transformers(variables(frame)["self"])
        if package in ("lightning", "pytorch_lightning") and name == "_fit_impl":
            return _of_lightning(variables(frame)["self"])
    return None
