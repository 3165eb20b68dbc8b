"""What the switches of a DataLoader have in common."""

from __future__ import annotations

import inspect
import multiprocessing
from typing import Any

import torch

from .switch import Function, Switch, Training

_DEFAULTS = {
    "num_workers": 0,
    "prefetch_factor": None,
    "persistent_workers": False,
    "pin_memory": False,
    "timeout": 0,
}
_USUAL_PREFETCH = 2


def is_indexed(loader: Any) -> bool:
    """False for a stream, whose samples and their order depend on the workers that read it."""
    return loader is not None and not isinstance(loader.dataset, torch.utils.data.IterableDataset)


class LoaderSwitch(Switch):
    """Changes the arguments of each DataLoader over the training's class of data set.

    Loaders over other classes are left alone, since no probe may have met them.
    """

    subject = "loader"

    @staticmethod
    def suits(training: Training) -> bool:
        return is_indexed(training.loader)

    def change(self, arguments: dict[str, Any]) -> None:
        raise NotImplementedError

    def apply(self) -> None:
        signature = inspect.signature(torch.utils.data.DataLoader.__init__)

        def construct(original: Function, /, *args: Any, **kwargs: Any) -> None:
            try:
                arguments = dict(signature.bind(*args, **kwargs).arguments)
            except TypeError:  # The script's mistake is for PyTorch to name.
                return original(*args, **kwargs)  # type: ignore[no-any-return]
            is_nested = multiprocessing.current_process().daemon  # It may have no children.
            if type(arguments["dataset"]).__name__ == self.dataset and not is_nested:
                with self.attempt():
                    self.change(arguments)
            original(arguments.pop("self"), **arguments)
            return None

        self.wrap(torch.utils.data.DataLoader, "__init__", construct)
        if self.running:
            self._change_made(self.running.loader)

    def _change_made(self, loader: Any) -> None:
        arguments = {name: getattr(loader, name) for name in _DEFAULTS}
        self.change(arguments)
        settings = {**_DEFAULTS, **arguments}
        if settings["num_workers"]:
            settings["prefetch_factor"] = settings["prefetch_factor"] or _USUAL_PREFETCH
        vars(loader).update(settings)  # A loader refuses some of these once it is made.
