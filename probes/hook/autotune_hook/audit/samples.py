"""Reports the first samples of each epoch, and the random numbers that their workers had.

Each sample is loaded with a seed of its own, so it comes out the same in any process, unless the
data set keeps a state that workers lose or miss.
"""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch

from ..observe.wrapping import notify, replaces
from . import chance, report

_SAMPLES_OF_AN_EPOCH = 256
_DEEPEST = 5


class Marked(NamedTuple):
    """A batch on its way from a worker."""

    batch: Any
    marks: str  # Text passes through pin_memory as it is.
    draws: str


def _digest(value: Any, depth: int = 0) -> int:
    if isinstance(value, torch.Tensor):
        value = value.detach().flatten()
        return zlib.crc32(repr(value[:: (len(value) // 1024) | 1].tolist()).encode())
    if isinstance(value, (str, bytes, int, float)):
        return zlib.crc32(repr(value).encode())
    if hasattr(value, "tobytes") and not getattr(getattr(value, "dtype", 0), "hasobject", False):
        return zlib.crc32(value.tobytes())
    if not isinstance(value, (tuple, list)):
        value = (value if isinstance(value, Mapping) else getattr(value, "__dict__", {})).values()
    return hash(tuple(_digest(part, depth + 1) for part in value)) if depth < _DEEPEST else 0


def _load_marked(fetcher: Any, indices: Any) -> Marked:
    dataset, samples, marks = fetcher.dataset, [], []
    in_worker = torch.utils.data.get_worker_info() is not None
    own_draws = chance.draw() if in_worker else []
    used: set[int] = set()
    with chance.aside():
        for index in indices if fetcher.auto_collation else [indices]:
            key = _digest(index) % (1 << 32)
            chance.seed(key)
            untouched = chance.draw()
            chance.seed(key)
            if fetcher.auto_collation and getattr(dataset, "__getitems__", None):
                samples += dataset.__getitems__([index])
            else:
                samples.append(dataset[index])
            used.update(
                i for i, pair in enumerate(zip(untouched, chance.draw())) if len(set(pair)) > 1
            )
            marks.append(f"{key}={_digest(samples[-1])}")
        batch = fetcher.collate_fn(samples if fetcher.auto_collation else samples[0])
    draws = (str(number) for i, number in enumerate(own_draws) if i in used)
    return Marked(batch, " ".join(marks), " ".join(draws))


class _Epochs:
    """Numbers the data sets as they are first read, and the passes over each."""

    def __init__(self) -> None:
        self._datasets: list[Any] = []
        self._passes: list[int] = []

    def begin(self, iterator: Any, loader: Any) -> None:
        if not any(loader.dataset is known for known in self._datasets):
            self._datasets.append(loader.dataset)
            self._passes.append(0)
        number = next(i for i, known in enumerate(self._datasets) if known is loader.dataset)
        # An evaluation's random numbers are set aside, so the next pass gets the same ones.
        iterator._autotune_audit = [number, self._passes[number], torch.is_grad_enabled(), 0]
        self._passes[number] += 1


def _send(iterator: Any, marked: Marked) -> None:
    dataset, epoch, has_own_draws, sent = state = iterator._autotune_audit
    marks = marked.marks.split()[: _SAMPLES_OF_AN_EPOCH - sent]
    state[-1] += len(marks)
    if marks:
        samples = [
            {"dataset": dataset, "epoch": epoch, "index": int(index), "mark": int(mark)}
            for index, mark in (each.split("=") for each in marks)
        ]
        draws = list(map(int, marked.draws.split())) if has_own_draws else []
        report.send(samples=samples, draws=draws)


def attach() -> None:
    data, epochs = torch.utils.data, _Epochs()
    iterator_type = data.dataloader._BaseDataLoaderIter
    start, fetch = data.DataLoader.__iter__, iterator_type.__next__
    data._utils.fetch._MapDatasetFetcher.fetch = _load_marked

    @replaces(data.DataLoader, "__iter__")
    def start_epoch(loader: Any) -> Any:
        chance.let_script_seed()
        iterator = start(loader)
        notify(epochs.begin, iterator, loader)
        return iterator

    @replaces(iterator_type, "__next__")
    def next_unmarked(iterator: Any) -> Any:
        result = fetch(iterator)
        if not isinstance(result, Marked):
            return result
        if hasattr(iterator, "_autotune_audit"):
            notify(_send, iterator, result)
        return result.batch
