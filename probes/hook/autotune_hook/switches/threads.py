"""The compute threads of a script that sets them itself, and so ignores the environment."""

from __future__ import annotations

import inspect
from typing import Any

import torch

from ..stack import calling_file, is_users
from .switch import Function, Switch, Training


class Threads(Switch):
    knob = "threads"
    subject = "threads"

    @staticmethod
    def suits(training: Training) -> bool:
        return True

    @staticmethod
    def read(training: Training) -> Any:
        return torch.get_num_threads()

    def apply(self) -> None:
        def set_threads(original: Function, count: int) -> None:
            # A loader's workers are meant to have one thread.
            if is_users(calling_file()) and torch.utils.data.get_worker_info() is None:
                self.on_undo(original, count)
                count = self.value
            original(count)

        self.wrap(torch, "set_num_threads", set_threads)
        if self.running:
            inspect.unwrap(torch.set_num_threads)(self.value)  # It is no call of the script's.
