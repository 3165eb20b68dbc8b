"""Looks through a data set for the batches that need most memory."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

import torch

from .order import is_shuffled, listed, spread_evenly


def size_of(sample: Any, depth: int = 0) -> int:
    """Returns how many numbers or characters a sample holds."""
    shape = getattr(sample, "shape", None)
    if isinstance(shape, tuple):
        return int(torch.Size(shape).numel())
    if isinstance(sample, (str, bytes)):
        return len(sample)
    if isinstance(getattr(sample, "size", None), tuple):  # This is a PIL image.
        return int(torch.Size(sample.size).numel())
    if isinstance(sample, Mapping):
        sample = list(sample.values())
    elif not isinstance(sample, (tuple, list)):
        sample = list(getattr(sample, "__dict__", {0: 0}).values())
    if depth > 4 or all(isinstance(part, (int, float)) for part in sample[:3] + sample[-1:]):
        return len(sample)
    return sum(size_of(part, depth + 1) for part in sample)


def _sizes(samples: list[Any]) -> list[int]:
    return [size_of(sample) for sample in samples]


def _read(loader: Any, batches: list[Any], collate: Any, workers: int) -> Any:
    """Reads as the script's loader does: in workers if it has some, and otherwise right here."""
    return torch.utils.data.DataLoader(
        loader.dataset,
        batch_sampler=batches,
        collate_fn=collate,
        num_workers=workers,
        worker_init_fn=loader.worker_init_fn,
        multiprocessing_context=loader.multiprocessing_context,
        pin_memory=loader.pin_memory and collate is not _sizes,
    )


def find_worst_batches(loader: Any, seconds: float) -> tuple[list[Any], dict[str, Any]]:
    """Returns two batches with their indices, and the facts of the search.

    One is the largest when padded to its longest sample. The other is the largest in all.
    """
    deadline = time.perf_counter() + seconds
    batches = listed(iter(loader.batch_sampler))
    # A sorted epoch has its largest samples at one end.
    ends, middle = batches[:1] + batches[1:][-2:], batches[1:-2]
    batches = ends + spread_evenly(middle)
    seen = []
    for indices, sizes in zip(batches, _read(loader, batches, _sizes, loader.num_workers)):
        seen.append((list(indices), sizes))
        if time.perf_counter() > deadline and len(seen) >= len(ends):
            break
    padded = max(seen, key=lambda batch: len(batch[1]) * max(batch[1]))[0]
    if is_shuffled(loader):  # In some epoch, the longest sample is in a full batch.
        indices, sizes = max(seen, key=lambda batch: max(batch[1]))
        padded = [indices[sizes.index(max(sizes))], *seen[0][0][1:]]
    summed = max(seen, key=lambda batch: sum(batch[1]))[0]
    worst = _read(loader, [padded, summed], loader.collate_fn, min(loader.num_workers, 1))
    vary = len({size for _, sizes in seen for size in sizes}) > 1
    facts = {"scanned_share": len(seen) / len(batches), "sizes_vary": int(vary)}
    return list(zip([padded, summed], worst)), facts
