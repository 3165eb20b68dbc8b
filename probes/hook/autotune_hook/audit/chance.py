"""Gives every run of a script the same random numbers, whatever its workers, layout and batch."""

from __future__ import annotations

import itertools
import os
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from ..faults import optional
from ..imports import after_import
from ..observe.wrapping import is_traced, replaces

_seed_python, _seed_torch = random.seed, torch.default_generator.manual_seed
_script_may_seed = False
_has_optimizer = False


def _numpy() -> Any:
    return sys.modules["numpy.random"].mtrand._rand if "numpy.random" in sys.modules else None


def seed(number: int) -> None:
    _seed_python(number)
    _seed_torch(number)
    if _numpy():
        _numpy().seed(number)


def draw() -> list[int]:
    """Takes a number from each of the generators that a data set is likely to use."""
    numbers = [random.getrandbits(48), int(torch.randint(1 << 48, (), device="cpu"))]
    return [*numbers, int(_numpy().randint(1 << 48))] if _numpy() else numbers


@contextmanager
def aside() -> Iterator[None]:
    """What is drawn within it has no effect on what is drawn after it."""
    python, tensors, arrays = random.getstate(), torch.get_rng_state(), _numpy()
    arrays = arrays and arrays.get_state()
    try:
        yield
    finally:
        random.setstate(python)
        torch.set_rng_state(tensors)
        if arrays:
            _numpy().set_state(arrays)


def let_script_seed() -> None:
    """From the first batch on, a seed is part of what the script does with its samples."""
    global _script_may_seed
    _script_may_seed = True


def _fix_seed_of(owner: Any, name: str) -> None:
    """A script may take its seed from the clock."""
    original = getattr(owner, name)

    @replaces(owner, name)
    def seed_alike(*args: Any, **kwargs: Any) -> Any:
        if _script_may_seed or _has_optimizer or torch.utils.data.get_worker_info():
            return original(*args, **kwargs)
        return original(0)


def _fix_numpy() -> None:
    module = sys.modules["numpy.random"]
    module.seed(0)
    _fix_seed_of(module, "seed")
    with optional:  # A generator that is made without a seed gets one from here.
        entropy = random.Random(0)
        module.bit_generator.randbits = entropy.getrandbits


def _fix_new_generators() -> None:
    original, numbers = random.Random.seed, itertools.count()
    library = os.path.dirname(os.__file__)

    @replaces(random.Random, "seed")
    def seed_generator(generator: Any, a: Any = None, *args: Any, **kwargs: Any) -> None:
        # The names of temporary files must still differ.
        if a is None and os.path.dirname(sys._getframe(2).f_code.co_filename) != library:
            a = next(numbers)
        original(generator, a, *args, **kwargs)


def _set_evaluation_aside() -> None:
    """How many numbers an evaluation draws depends on its batch size."""
    construct = torch.optim.Optimizer.__init__
    enter, leave = torch.no_grad.__enter__, torch.no_grad.__exit__
    entered: dict[int, Any] = {}

    @replaces(torch.optim.Optimizer, "__init__")
    def construct_optimizer(optimizer: Any, /, *args: Any, **kwargs: Any) -> None:
        global _has_optimizer
        _has_optimizer = True  # Until now, torch.no_grad() has served to initialise the weights.
        construct(optimizer, *args, **kwargs)

    @replaces(torch.no_grad, "__enter__")
    def enter_aside(context: Any) -> None:
        if not is_traced() and _has_optimizer and torch.is_grad_enabled():
            entered[id(context)] = aside()
            entered[id(context)].__enter__()
        enter(context)

    @replaces(torch.no_grad, "__exit__")
    def leave_aside(context: Any, *error: Any) -> None:
        leave(context, *error)
        if not is_traced() and id(context) in entered:
            entered.pop(id(context)).__exit__(None, None, None)


def _switch_off_dropout() -> None:
    """Its masks depend on the layout, on the compiler and on the split of the batch."""
    functions = torch.nn.functional
    attend = functions.scaled_dot_product_attention

    def keep_all(input: Any, *args: Any, **kwargs: Any) -> Any:
        return input

    def attend_to_all(*args: Any, **kwargs: Any) -> Any:
        kwargs.pop("dropout_p", None)
        return attend(*args[:4], *(0.0, *args[5:]) if len(args) > 4 else (), **kwargs)

    for name in ("dropout", "dropout1d", "dropout2d", "dropout3d"):
        setattr(functions, name, keep_all)
    functions.scaled_dot_product_attention = attend_to_all


def _draw_in_usual_order(name: str) -> None:
    original = getattr(torch, name)

    def draw_like(*args: Any, **kwargs: Any) -> Any:
        return original(*args, **{"memory_format": torch.contiguous_format, **kwargs})

    setattr(torch, name, draw_like)


def _draw_as_uncompiled() -> None:
    sys.modules["torch._inductor.config"].fallback_random = True  # type: ignore[attr-defined]


def attach() -> None:
    random.seed(0)
    torch.manual_seed(0)
    _fix_seed_of(random, "seed")
    _fix_seed_of(torch, "manual_seed")
    for name in ("manual_seed", "manual_seed_all"):
        _fix_seed_of(torch.cuda, name)
    after_import("numpy.random", _fix_numpy)
    _fix_new_generators()
    _set_evaluation_aside()
    _switch_off_dropout()
    for name in ("rand_like", "randn_like"):
        _draw_in_usual_order(name)
    after_import("torch._inductor.config", _draw_as_uncompiled)
