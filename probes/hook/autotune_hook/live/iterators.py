"""Changes the workers of a DataLoader in the middle of an epoch."""

from __future__ import annotations

import sys
from itertools import chain

import torch

from ..observe.batches import Epoch

_continued: list[Epoch] = []


def continued_epoch() -> Epoch | None:
    """Returns the epoch that an iterator goes on with, if it is being made for that."""
    return _continued[0] if _continued else None


def can_renew(epoch: Epoch | None) -> bool:
    """A loader with an iterator of its own kind may keep more in it than is known here."""
    plain = torch.utils.data.DataLoader._get_iterator
    return epoch is not None and epoch.has_indices and type(epoch.loader)._get_iterator is plain


def renew(epoch: Epoch) -> None:
    """The epoch goes on with the loader's present settings, and no batch is lost or repeated."""
    loader, iterator = epoch.loader, epoch.iterator()
    loader._iterator = None
    if iterator is None:
        return
    in_flight = list(epoch.latest_drawn)[len(epoch.latest_drawn) - len(epoch.sampled_sizes) :]
    epoch.order = chain(in_flight, iterator._sampler_iter if epoch.order is None else epoch.order)
    del epoch.drawn[epoch.fetched :]
    epoch.sampled_sizes.clear()
    yielded = iterator._num_yielded
    if iterator._num_workers:
        iterator._shutdown_workers()

    # The script holds this very object, so it is made anew in place.
    kinds = sys.modules[torch.utils.data.DataLoader.__module__]
    iterator.__class__ = (
        kinds._MultiProcessingDataLoaderIter
        if loader.num_workers
        else kinds._SingleProcessDataLoaderIter
    )
    vars(iterator).clear()
    _continued.append(epoch)
    try:
        iterator.__init__(loader)
    finally:
        _continued.clear()
    iterator._num_yielded = yielded
    if loader.persistent_workers:
        loader._iterator = iterator
