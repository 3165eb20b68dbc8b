"""Reads what holds for a whole `fit`: the back end, the model, the run's length and the flags."""

from __future__ import annotations

import ast
import contextlib
import linecache
import math
import os
import sys
from typing import Any

from ..channel import Channel
from ..faults import optional
from ..observe.fact_sheet import FactSheet, allocator, code_checksum
from ..script import parsers
from ..stack import HOOK_FOLDER, shown_path, users_frames
from . import switches
from .data import TrainingData

_PRECISIONS = {"float16": "fp16", "bfloat16": "bf16"}
_LOOPS = (ast.For, ast.While)


def backend_of(keras: Any) -> str:
    return str(keras.backend.backend())


def _uses_gpu(backend: str, model: Any) -> bool:
    if backend == "jax":
        return bool(sys.modules["jax"].default_backend() == "gpu")
    if backend == "torch":
        return any(weight.is_cuda for weight in model.parameters())
    return bool(sys.modules["tensorflow"].config.list_logical_devices("GPU"))


def _note_threads(backend: str, facts: FactSheet) -> None:
    if backend == "torch":
        facts.note(threads=sys.modules["torch"].get_num_threads())
        return
    variable = "PJRT_NPROC" if backend == "jax" else "TF_NUM_INTRAOP_THREADS"
    facts.note(threads=int(os.environ.get(variable, 0)) or len(os.sched_getaffinity(0)))
    if backend == "tensorflow":
        own = sys.modules["tensorflow"].config.threading.get_intra_op_parallelism_threads()
        if own:
            facts.note(threads=own, own_threads=own)


def note_process(keras: Any, model: Any, facts: FactSheet) -> None:
    backend = backend_of(keras)
    version = f"{getattr(keras, '__version__', '2')} on {backend}"
    facts.note(keras=version, device="cpu", steps_by="keras")
    with optional:
        facts.note(device="cuda" if _uses_gpu(backend, model) else "cpu")
    with optional:
        _note_threads(backend, facts)
    with optional:
        facts.note(allocator=allocator())
    with optional:
        facts.note(code=code_checksum(version + sys.modules[backend].__version__))


def _bytes_of(variables: Any) -> int:
    def size(dtype: Any) -> int:
        bits = "".join(filter(str.isdigit, str(getattr(dtype, "name", dtype))))
        return max(1, int(bits or 8) // 8)

    return sum(math.prod(each.shape) * size(each.dtype) for each in variables)


def note_model(model: Any, facts: FactSheet) -> None:
    """It is called after the first step, which may be what builds the model."""
    with optional:
        layers = list(model._flatten_layers())
        types = {layer.compute_dtype for layer in layers}
        facts.note(precision=next((_PRECISIONS[t] for t in types if t in _PRECISIONS), "fp32"))
        facts.note(batch_norm_layers=sum("BatchNorm" in type(each).__name__ for each in layers))
    with optional:
        facts.note(parameter_bytes=_bytes_of(model.weights))
        facts.note(optimizer_bytes=_bytes_of(model.optimizer.variables))
    with optional:
        steps, compiles = switches.settings_of(model)
        facts.note(steps_per_execution=steps, jit_compile="on" if compiles else "off")


def is_the_only_fit() -> bool:
    """False if the script's source shows that it may call `fit` again."""
    for frame in users_frames():
        nodes = list(ast.walk(ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))))
        loops = [node for node in nodes if isinstance(node, _LOOPS)]
        fits = [
            node
            for node in nodes
            if isinstance(node, ast.Call)
            and getattr(node.func, "attr", "") == "fit"
            and any(keyword.arg == "epochs" for keyword in node.keywords)
        ]
        if len(fits) > 1 or any(
            loop.lineno <= frame.f_lineno <= (loop.end_lineno or 0) for loop in loops
        ):
            return False
    return True


def note_data(data: TrainingData, facts: FactSheet) -> None:
    facts.note(dataset=data.kind)
    if data.samples:
        facts.note(dataset_size=data.samples)
    if data.is_cached:
        facts.note(caches_input=1)


def place_of_call() -> list[dict[str, Any]]:
    """Returns the user's line that has called into the hook, unless a library stands between."""
    caller = sys._getframe(1)
    own = (HOOK_FOLDER, contextlib.__file__)
    while caller.f_back is not None and caller.f_code.co_filename.startswith(own):
        caller = caller.f_back
    if caller not in users_frames():
        return []
    return [{"file": shown_path(caller.f_code.co_filename), "line": caller.f_lineno}]


def send_script(channel: Channel, keras: Any, model: Any, steps: int, places: list[Any]) -> None:
    """`steps` is the value of `steps_per_execution` that could be tried."""
    knobs = []
    if switches.can_switch(keras):
        if steps > 1 and model.steps_per_execution == 1:
            knobs.append("steps_per_execution")
        # Without it, JAX runs each operator by itself.
        if not model.run_eagerly and not (backend_of(keras) == "jax" and model.jit_compile):
            knobs.append("jit_compile")
    suitable = [{"knob": knob, "places": places} for knob in knobs]
    channel.send("script", flags=parsers.found(), switches=suitable)
