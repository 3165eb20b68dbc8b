"""Which batches and forward passes are training, which are evaluation, and what a step held."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby
from typing import Any

import torch

from .batches import Source, size_from_shape, tensors_in
from .clock import Mark
from .facts import Facts
from .report import Step


@dataclass
class Fetch:
    """A wait for a DataLoader. Starting or ending a pass brings no samples."""

    source: Source
    begin: Mark
    end: Mark
    samples: int = 0
    shapes: Any = ()
    batch_bytes: int = 0


@dataclass
class _Forward:
    model: int
    data: Any
    samples: int


def _passes_of_other_use(fetches: list[Fetch]) -> list[Fetch]:
    """The first fetch of each pass that was read in one go, as for a data set's mean."""
    runs = [list(run) for _, run in groupby((f for f in fetches if f.samples), lambda f: f.source)]
    has_ended = {fetch.source: not fetch.samples for fetch in fetches}
    firsts = []
    for run in runs:
        source = run[0].source
        # A framework that fetches ahead may reach the end of a very short epoch.
        is_over = len(run) > 2 and has_ended[source] if run is runs[-1] else len(run) > 1
        if is_over and not source.trains and sum(r[0].source is source for r in runs) == 1:
            firsts.append(run[0])
    return firsts


class Feed:
    """A batch is known for what it is only by what follows it, so fetches stay open until then."""

    def __init__(self, facts: Facts, likely_sizes: set[int]) -> None:
        self.likely_sizes = likely_sizes
        self._facts = facts
        self._open: list[Fetch] = []
        self._idle_forward = False  # One that does not learn has followed the open fetches.
        self._idle_passes: list[Mark] = []  # Those of a model that is being trained.
        self._evaluated: set[Source] = set()
        self._aside_since: Mark | None = None
        self._has_loader = False
        self._sources: list[Source] = []
        self._trained_layers: set[int] = set()
        self._seen_before_training: set[int] = set()
        self._forward: _Forward | None = None  # The first since the last backward pass.
        self._counted: list[_Forward] = []

    def fetched(self, fetch: Fetch, step: Step) -> None:
        if self._idle_forward and any(earlier.samples for earlier in self._open):
            self._evaluating(self._open[0].begin, step)
        self._idle_forward = False
        if torch.is_grad_enabled():
            self._open.append(fetch)
        else:
            self._evaluating((self._open or [fetch])[0].begin, step)

    def forward(self, model: Any, inputs: Any, now: Mark, step: Step) -> bool:
        """Whether this pass is one to learn from."""
        switched_off = not model.training and id(model) in self._trained_layers
        if torch.is_grad_enabled() and not switched_off:
            self._meet(model)
            self.training(now, step)
            self._consider(model, inputs)
            return True
        self._idle_forward = True
        if not self._trained_layers and not model.training:
            self._seen_before_training.add(id(model))
        # With a training batch at hand, this is part of the step: a pseudo-label, say.
        busy = self._forward is not None or any(f.samples and f.source.trains for f in self._open)
        if id(model) in self._trained_layers and not busy:
            self._idle_passes.append(self._open[0].begin if self._open else now)
            # In training mode, one or two are part of the step, as in a GAN.
            if switched_off or len(self._idle_passes) > 2:
                self._evaluating(self._idle_passes[0], step)
        return False

    def sequence_layer(self, layer: Any, inputs: Any) -> None:
        """A recurrent or attention layer knows which axis is the batch."""
        first = self._forward
        if first is not None and inputs and torch.is_tensor(inputs[0]) and inputs[0].dim() == 3:
            size = inputs[0].shape[0 if layer.batch_first else 1]
            if size in first.data.shape[:2]:
                first.samples = size
                self.likely_sizes = {size}

    def backward(self, now: Mark, step: Step) -> None:
        self.training(now, step)
        first, self._forward = self._forward, None
        # Accumulation repeats one model. Another, as in a GAN, works on the same samples.
        if first is not None and first.model == (self._counted or [first])[0].model:
            self._counted.append(first)

    def set_aside(self, since: Mark) -> None:
        """From then until training goes on is no part of a step."""
        self._aside_since = self._aside_since or since

    def training(self, now: Mark, step: Step) -> None:
        for first in _passes_of_other_use(self._open):
            self._evaluated.add(first.source)
            self.set_aside(first.begin)
        fetches = [fetch for fetch in self._open if fetch.source not in self._evaluated]
        if self._aside_since is not None:
            since = self._aside_since
            until = next((f.begin for f in fetches if f.begin.host > since.host), now)
            step.spans.append(("aside", since, until))
        for fetch in fetches:
            self._accept(fetch, step)
        self._open.clear()
        self._evaluated.clear()
        self._idle_passes.clear()
        self._aside_since = None
        self._idle_forward = False

    def count(self, step: Step) -> tuple[list[int], str]:
        """The sizes of the step's micro-batches, and how they were found."""
        used = [source.use(step.backward_calls) for source in self._sources]
        self._sources = [source for source in self._sources if source.unused]
        counted, self._counted = self._counted, []
        if self._has_loader:
            step.phases.add("input")
        if used:
            sizes = max(used, key=len)
            sizes[0] += sum(map(sum, used)) - sum(sizes)  # Loaders that are read side by side.
            return sizes, "dataloader"
        for forward in counted:
            self._facts.note_batch([forward.data.shape], forward.samples)
        return [forward.samples for forward in counted], "forward"

    def _accept(self, fetch: Fetch, step: Step) -> None:
        step.spans.append(("input", fetch.begin, fetch.end))
        if not fetch.samples:
            return
        source = fetch.source
        if not source.trains:
            source.trains = self._has_loader = True
            self._facts.note_loader(source.loader)
        if not source.unused:
            self._sources.append(source)
        source.unused.append(fetch.samples)
        self._facts.note_batch(fetch.shapes, fetch.samples, fetch.batch_bytes)

    def _evaluating(self, since: Mark, step: Step) -> None:
        for fetch in self._open:
            if fetch.samples and fetch.source.trains:
                self._accept(fetch, step)  # It was fetched ahead.
                since = max(since, fetch.end, key=lambda mark: mark.host)
            elif fetch.samples:
                self._evaluated.add(fetch.source)
        self._open.clear()
        if self._aside_since is None:
            self._facts.add("evaluations")
        self.set_aside(since)

    def _meet(self, model: Any) -> None:
        if id(model) in self._trained_layers or not model.training:
            return
        layers = [layer for layer in model.modules() if id(layer) not in self._trained_layers]
        self._trained_layers.update(map(id, layers))
        self._facts.note_model(layers)
        if self._seen_before_training & self._trained_layers:
            self._seen_before_training.clear()
            self._facts.note(evaluations=1)

    def _consider(self, model: Any, inputs: Any) -> None:
        if self._forward is not None:
            return
        tensors = tensors_in(inputs)
        # An input that has a history is another model's output, and no new data.
        if tensors and tensors[0].grad_fn is None:
            samples = size_from_shape(tensors[0], self.likely_sizes)
            self._forward = _Forward(id(model), tensors[0], samples)
