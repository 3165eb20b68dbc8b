"""Finds out how many samples each batch of a `fit` has, whatever its data are given as."""

from __future__ import annotations

import inspect
import math
from collections.abc import Iterator, Mapping
from typing import Any

from ..faults import optional

_DEFAULT_BATCH = 32


def _length_of_first_array(batch: Any) -> int:
    while isinstance(batch, (tuple, list, Mapping)):
        batch = next(iter(batch.values() if isinstance(batch, Mapping) else batch))
    return int(batch.shape[0])


def _stages(dataset: Any) -> Iterator[Any]:
    """Yields the stages of a tf.data pipeline, from the last to the first."""
    while dataset is not None:
        yield dataset
        dataset = getattr(dataset, "_input_dataset", None)


class TrainingData:
    """It takes the arguments of `fit` by name, and may put a stand-in for `x` among them."""

    def __init__(self, arguments: dict[str, Any]) -> None:
        self.batch_size = 0  # It stays 0 if it cannot be found.
        self.samples: int | None = None  # Those of an epoch.
        self.is_cached = False  # The first epoch fills a cache that the later ones read.
        self.kind = "arrays"
        data: Any = arguments.get("x")
        with optional:
            if inspect.isgenerator(data):
                self.kind, arguments["x"] = "generator", self._watched(data)
            elif hasattr(data, "element_spec"):
                self.kind = "tf.data"
                self._read_pipeline(data)
            elif hasattr(data, "on_epoch_end"):
                self.kind, self.batch_size = "PyDataset", _length_of_first_array(data[0])
            elif hasattr(data, "batch_sampler"):
                self.kind = "DataLoader"
                self.batch_size = data.batch_size or _length_of_first_array(next(iter(data)))
                self.samples = len(data.dataset)
            else:
                self._read_arrays(arguments)

    def samples_in(self, step: int) -> int:
        """Returns the samples of this step of an epoch, counted from 0."""
        left = (self.samples or 0) - step * self.batch_size
        return left if 0 < left < self.batch_size else self.batch_size

    def _watched(self, batches: Any) -> Iterator[Any]:
        for batch in batches:
            with optional:
                self.batch_size = _length_of_first_array(batch)
            yield batch

    def _read_pipeline(self, dataset: Any) -> None:
        stages = list(_stages(dataset))
        self.is_cached = any("Cache" in type(stage).__name__ for stage in stages)
        size = next((stage._batch_size for stage in stages if hasattr(stage, "_batch_size")), None)
        # To take a batch is the last resort, since a shuffle fills its whole buffer for that.
        self.batch_size = _length_of_first_array(next(iter(dataset))) if size is None else int(size)

    def _read_arrays(self, arguments: dict[str, Any]) -> None:
        samples = _length_of_first_array(arguments["x"])
        if arguments.get("validation_data") is None:
            samples = int(samples * (1 - (arguments.get("validation_split") or 0)))
        steps = arguments.get("steps_per_epoch")
        usual = math.ceil(samples / steps) if steps else _DEFAULT_BATCH
        self.samples, self.batch_size = samples, min(samples, arguments.get("batch_size") or usual)
