"""Reads back the value of each switch, and tells autotune which flags and switches there are."""

from __future__ import annotations

import os
from typing import Any

import torch

from .. import switches
from ..channel import Channel
from ..faults import optional
from ..observe.facts import Facts
from ..observe.wrapping import notify, replaces
from ..stack import frames
from ..switches.recompute import owner_of_setting
from ..switches.switch import Training
from . import parsers
from .places import place_of_call, place_of_variable

_is_first_run = "AUTOTUNE_FLAGS" in os.environ
_calls: dict[str, list[Any]] = {}  # The places of calls, by what they made or set.


def _note_call(subject: str) -> None:
    with optional:
        place = place_of_call()
        if place is not None and place not in _calls.setdefault(subject, []):
            _calls[subject].append(place)


def _watch_call(owner: Any, name: str, subject_of: Any) -> None:
    original = getattr(owner, name)

    @replaces(owner, name)
    def call(*args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        notify(lambda: _note_call(subject_of(*args)))
        return result


def _loaders_like(loader: Any, *_: Any) -> str:
    return f"loader {type(getattr(loader, 'dataset', None)).__name__}"


def attach() -> None:
    if _is_first_run:
        _watch_call(torch.utils.data.DataLoader, "__init__", _loaders_like)
        _watch_call(torch.optim.Optimizer, "__init__", lambda made, *_: f"optimizer {id(made)}")
        _watch_call(torch, "set_num_threads", lambda *_: "threads")


class Survey:
    """It holds the script's objects only until it is sent."""

    def __init__(self, is_first: bool = True) -> None:
        self._lists_all = _is_first_run and is_first
        self._training = Training()

    def add_model(self, model: Any) -> None:
        if not any(model is known for known in self._training.models):
            self._training.models.append(model)

    def on_layer(self) -> None:
        self._training.recomputes |= any(
            frame.f_code.co_filename.endswith("torch/utils/checkpoint.py") for frame in frames()
        )

    def send(self, channel: Channel, facts: Facts, loader: Any, optimizers: list[Any]) -> Training:
        training, self._training = self._training, Training()
        training.device, training.loader, training.optimizers = (
            facts.get("device"),
            loader,
            optimizers,
        )
        suitable = []
        for kind in switches.all_kinds():
            with optional:
                if (value := kind.read(training)) is not None:
                    facts.note(**{kind.knob: value})
                if self._lists_all and kind.suits(training):
                    suitable.append({"knob": kind.knob, "places": _places(kind.subject, training)})
        for switch in switches.turned:
            if switch.error:
                facts.note(switch_error=f"{switch.knob}: {switch.error}")
        if self._lists_all:
            channel.send("script", flags=parsers.found(), switches=suitable)
        return training


def _places(subject: str, training: Training) -> list[Any]:
    """Returns the calls that take the setting as an argument, or else variables that have it."""

    def either(calls: str, target: Any) -> list[Any]:
        return _calls.get(calls) or [place_of_variable(target)]

    places: list[Any] = []
    with optional:
        if subject == "loader":
            places = either(_loaders_like(training.loader), training.loader)
        elif subject == "optimizer":
            places = [
                p for each in training.optimizers for p in either(f"optimizer {id(each)}", each)
            ]
        elif subject == "model":
            places = [place_of_variable(model) for model in training.models]
        elif subject == "recomputing_model":
            places = [_place_of_recomputing(owner_of_setting(model)) for model in training.models]
        else:
            places = _calls.get(subject, [])
    return places if all(places) else []


def _place_of_recomputing(owner: Any) -> Any:
    place = None if owner is None else place_of_variable(owner)
    library = "timm" if hasattr(type(owner), "set_grad_checkpointing") else "transformers"
    return place and {**place, "library": library}
