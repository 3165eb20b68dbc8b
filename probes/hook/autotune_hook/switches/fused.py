"""Whether an optimizer updates all weights in one kernel."""

from __future__ import annotations

from typing import Any

import torch

from .switch import Function, Switch, Training, on_or_off

_KEYS = ("fused", "foreach")


def _has_kernel(optimizer: Any) -> bool:
    # A subclass may have an update of its own, which would not heed the setting.
    is_plain = type(optimizer) in (torch.optim.Adam, torch.optim.AdamW, torch.optim.SGD)
    return is_plain and "fused" in optimizer.defaults


def _can_fuse(group: dict[str, Any]) -> bool:
    return not group.get("differentiable") and all(w.is_floating_point() for w in group["params"])


def _as_the_script_made_it(optimizer: Any) -> dict[str, Any]:
    return {key: optimizer.defaults[key] for key in _KEYS}


def _set(optimizer: Any, index: int, settings: dict[str, Any]) -> None:
    group = optimizer.param_groups[index]
    group.update(settings)
    # A fused update needs the count of steps on the device, and any other would wait for it there.
    for weight in group["params"]:
        if "step" in (state := optimizer.state.get(weight, {})):
            is_on_device = group["fused"] or group.get("capturable")
            state["step"] = state["step"].to(weight.device if is_on_device else "cpu")


def _save(original: Function, optimizer: Any) -> Any:
    """A checkpoint would otherwise make the optimizer fused wherever it is loaded."""
    saved = original(optimizer)
    if _has_kernel(optimizer):
        own = _as_the_script_made_it(optimizer)
        saved["param_groups"] = [{**group, **own} for group in saved["param_groups"]]
        if not (own["fused"] or optimizer.defaults.get("capturable")):
            saved["state"] = {
                key: {**state, "step": state["step"].cpu()} if "step" in state else state
                for key, state in saved["state"].items()
            }
    return saved


class Fused(Switch):
    knob = "fused"
    subject = "optimizer"

    @staticmethod
    def suits(training: Training) -> bool:
        has_cpu_kernels = hasattr(torch, "_fused_sgd_") and torch.__version__ >= "2.4"
        optimizers = [each for each in training.optimizers if _has_kernel(each)]
        groups = [group for each in optimizers for group in each.param_groups]
        return (training.device == "cuda" or has_cpu_kernels) and any(map(_can_fuse, groups))

    @staticmethod
    def read(training: Training) -> Any:
        groups = [group for each in training.optimizers for group in each.param_groups]
        return on_or_off(any(group.get("fused") for group in groups)) if groups else None

    def apply(self) -> None:
        self.wrap(torch.optim.Optimizer, "add_param_group", self._add_group)
        self.wrap(torch.optim.Optimizer, "state_dict", _save)
        self.wrap(torch.optim.Optimizer, "load_state_dict", self._load)
        for optimizer in self.running.optimizers if self.running else ():
            for index in range(len(optimizer.param_groups)):
                self._change_group(optimizer, index)

    def _settings(self) -> dict[str, Any]:
        return {"fused": True, "foreach": False} if self.value == "on" else {"fused": False}

    def _add_group(self, original: Function, optimizer: Any, param_group: Any) -> None:
        original(optimizer, param_group)
        with self.attempt():
            self._change_group(optimizer, len(optimizer.param_groups) - 1)

    def _change_group(self, optimizer: Any, index: int) -> None:
        if _has_kernel(optimizer) and _can_fuse(optimizer.param_groups[index]):
            self.on_undo(_set, optimizer, index, _as_the_script_made_it(optimizer))
            _set(optimizer, index, self._settings())

    def _load(self, original: Function, optimizer: Any, state_dict: Any) -> None:
        with self.attempt():
            # By these settings PyTorch decides on which device the count of steps belongs.
            if _has_kernel(optimizer) and all(map(_can_fuse, optimizer.param_groups)):
                groups = [{**group, **self._settings()} for group in state_dict["param_groups"]]
                state_dict = {**state_dict, "param_groups": groups}
        original(optimizer, state_dict)
