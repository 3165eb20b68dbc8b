"""Makes two runs of a Keras script comparable, and reports how its first steps move the weights.

Keras does not show a gradient, and with `steps_per_execution` it shows the weights only between
calls. So a run reports their change over one call of the most steps that could be tried.
"""

from __future__ import annotations

import random
import sys
from typing import Any

from .. import probe
from ..channel import channel
from ..faults import optional
from ..imports import after_import

_LEAST_STEPS = 3
_ROUNDINGS = 32  # A kernel that sums a thousand terms in another order errs by about so many.
_BINS = 251  # A prime, so that the bins do not follow the rows of a weight.


def _make_constant(module: Any, name: str, value: float) -> None:
    original = getattr(module, name)

    def draw(*args: Any, **kwargs: Any) -> Any:
        numbers, tensorflow = original(*args, **kwargs), sys.modules["tensorflow"]
        if not tensorflow.inside_function():  # Weights are initialised outside of graphs.
            return numbers
        return tensorflow.zeros_like(numbers) + value

    setattr(module, name, draw)


def _leave_chance_out_of_graphs() -> None:
    """XLA draws other numbers from a seed than TensorFlow does. With these, dropout keeps all."""
    for module, name, value in (
        ("gen_stateless_random_ops_v2", "stateless_random_uniform_v2", 0.99),
        ("gen_stateless_random_ops_v2", "stateless_random_normal_v2", 0.5),
        ("gen_random_ops", "random_uniform", 0.99),
        ("gen_random_ops", "random_standard_normal", 0.5),
    ):
        with optional:
            _make_constant(sys.modules[f"tensorflow.python.ops.{module}"], name, value)


def seed_all(keras: Any) -> None:
    with optional:
        keras.utils.set_random_seed(0)
    with optional:  # A generator that is made without a seed gets one from here.
        sys.modules["numpy.random"].bit_generator.randbits = random.Random(0).getrandbits
    after_import("tensorflow", _leave_chance_out_of_graphs)


def in_fixed_order(data: Any) -> Any:
    """The threads of a pipeline would draw its random augmentations in any order."""
    options = sys.modules["tensorflow"].data.Options()
    options.deterministic, options.threading.private_threadpool_size = True, 1
    return data.with_options(options)


def _folded(keras: Any, model: Any) -> Any:
    """Sums all weights into bins. Two sets of weights differ about as much as their bins do."""
    numpy = sys.modules["numpy"]
    bins = numpy.zeros(_BINS)
    for position, weight in enumerate(model.trainable_weights):
        flat = keras.ops.convert_to_numpy(weight).ravel()
        rows = numpy.pad(flat, (0, -len(flat) % _BINS)).reshape(-1, _BINS)
        bins += numpy.roll(rows.sum(0, dtype=numpy.float64), position)
    return bins


def _nudge(keras: Any, model: Any) -> None:
    """Moves the weights by a rounding error, to learn how far rounding alone moves the result."""
    numpy = sys.modules["numpy"]
    generator = numpy.random.default_rng(0)
    for weight in model.trainable_weights:
        values = keras.ops.convert_to_numpy(weight)
        noise = generator.standard_normal(values.shape[-1:])
        weight.assign(values * (1 + _ROUNDINGS * numpy.finfo(numpy.float32).eps * noise))


class Audit:
    def __init__(self, keras: Any, steps_in_call: int) -> None:
        self.is_sent = False
        self._keras = keras
        self._steps = steps_in_call if steps_in_call > 1 else _LEAST_STEPS
        self._due = 0
        self._before: Any = None

    def between_calls(self, model: Any, steps_done: int) -> None:
        if self.is_sent or steps_done < self._due:
            return
        self._due = steps_done + self._steps
        if self._before is not None:
            change = _folded(self._keras, model) - self._before
            if sys.modules["numpy"].isfinite(change).all() and change.any():
                channel.send("audit", updates=[{"gradient": [], "change": change.tolist()}])
            self.is_sent = True
        elif steps_done or model.built:  # The first step may be what makes the weights.
            if probe.audit == "nudged":
                _nudge(self._keras, model)
            self._before = _folded(self._keras, model)
