"""Reads the plan from the script's own loops, as they stand at the end of two steps in a row.

A counter that has grown between the two counts steps, and one that has not counts epochs.
"""

from __future__ import annotations

import argparse
import ast
import functools
import linecache
import math
from collections.abc import Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any

from ..stack import shown_path, users_frames, variables
from .expressions import length_of, setter_to_one, stride_of, value_of, whole_number
from .leaving import jump_out, line_after, use_up_enumeration
from .run_plan import RunPlan, Schedule


@dataclass
class _Loop:
    node: ast.For | ast.While
    frame: FrameType
    values: dict[str, Any]

    @property
    def variable(self) -> ast.expr | None:
        target = getattr(self.node, "target", None)
        return target.elts[0] if isinstance(target, ast.Tuple) else target

    @property
    def is_over_models(self) -> bool:
        """True if it goes through models or optimizers. Its turns are then no steps."""
        target = getattr(self.node, "target", None)
        names = [getattr(part, "id", "") for part in ast.walk(target)] if target else []
        return any(hasattr(type(self.values.get(name)), "zero_grad") for name in names)

    def place(self, node: ast.stmt) -> str:
        return f"{shown_path(self.frame.f_code.co_filename)}:{node.lineno}"


@functools.lru_cache(None)
def _source(path: str) -> ast.Module:
    return ast.parse("".join(linecache.getlines(path)))


def _lines(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _running_loops() -> list[_Loop]:
    """Returns the loops that the script is in, outermost first."""
    loops = []
    for frame in reversed(users_frames()):
        nodes = [
            node
            for node in ast.walk(_source(frame.f_code.co_filename))
            if isinstance(node, (ast.For, ast.While))
            and frame.f_lineno in _lines(node)
            and node.lineno >= frame.f_code.co_firstlineno
        ]
        values = variables(frame) if nodes else {}
        loops += [_Loop(node, frame, values) for node in nodes]
    return loops


def _conditions(loops: list[_Loop]) -> Iterator[tuple[_Loop, ast.If]]:
    """Yields each `if` in the loops once, with the innermost loop that holds it."""
    seen = set()
    for loop in reversed(loops):
        for node in ast.walk(loop.node):
            if isinstance(node, ast.If) and node not in seen:
                seen.add(node)
                yield loop, node


def _remainders(test: ast.expr) -> Iterator[ast.BinOp]:
    nodes = ast.walk(test)
    return (node for node in nodes if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod))


def _comparisons(test: ast.expr, kinds: tuple[type, ...]) -> Iterator[ast.Compare]:
    nodes = ast.walk(test)
    return (n for n in nodes if isinstance(n, ast.Compare) and isinstance(n.ops[0], kinds))


def _is_off(test: ast.expr, loop: _Loop) -> bool:
    """True if the condition needs a flag of the command line that is not set, as for a dry run."""
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        return any(_is_off(part, loop) for part in test.values)
    return (
        isinstance(test, ast.Attribute)
        and isinstance(value_of(test.value, loop.values), argparse.Namespace)
        and value_of(test, loop.values) in (None, False)
    )


def _exits(loops: list[_Loop]) -> Iterator[tuple[_Loop, list[ast.Compare]]]:
    """Yields each way out of the loops, with the comparisons that may set a limit on a counter."""
    for loop, node in _conditions(loops):
        if isinstance(node.body[-1], (ast.Break, ast.Return)) and not _is_off(node.test, loop):
            yield loop, list(_comparisons(node.test, (ast.Gt, ast.GtE, ast.Eq)))
    for loop in loops:
        if isinstance(loop.node, ast.While) and not isinstance(loop.node.test, ast.Constant):
            yield loop, list(_comparisons(loop.node.test, (ast.Lt, ast.LtE)))


def _counters(loops: list[_Loop]) -> dict[ast.expr, int | None]:
    found = [(loop, loop.variable) for loop in loops]
    found += [(loop, m.left) for loop, node in _conditions(loops) for m in _remainders(node.test)]
    found += [(loop, compared.left) for loop, limits in _exits(loops) for compared in limits]
    return {node: whole_number(node, loop.values) for loop, node in found if node is not None}


class LoopReader:
    """It is made at the end of one step, and reads the plan at the end of a later one."""

    def __init__(self) -> None:
        self._before = _counters(_running_loops())
        self._growth: dict[ast.expr, int] = {}

    def read(self, micro_steps: int, loader_steps: float | None) -> RunPlan:
        """This must run one step after the reader was made."""
        loops = _running_loops()
        for node, now in _counters(loops).items():
            if now is not None and (before := self._before.get(node)) is not None:
                self._growth[node] = now - before
        plan = RunPlan(schedules=self._schedules(loops))
        if loops:
            plan.place = loops[0].place(loops[0].node)
            self._read_length(loops, micro_steps, loader_steps, plan)
        return plan

    def schedules(self) -> list[Schedule]:
        """Returns the schedules anew, since a function's variables differ from call to call."""
        return self._schedules(_running_loops())

    def end_epoch(self) -> bool:
        """Ends the loop over the steps after this turn. Returns false if that cannot be done."""
        inner = self._inner(_running_loops())
        if inner is None or not isinstance(inner.node, ast.For) or inner.node.orelse:
            return False
        target = line_after(inner.node, _source(inner.frame.f_code.co_filename))
        if target is not None:
            return jump_out(inner.frame, inner.node.lineno, target)
        length = length_of(inner.node.iter, inner.values)
        turn = whole_number(inner.variable or inner.node.target, inner.values)
        return length is not None and turn is not None and use_up_enumeration(length, turn + 1)

    def _inner(self, loops: list[_Loop]) -> _Loop | None:
        return next((loop for loop in reversed(loops) if not self._is_outer(loop)), None)

    def _schedules(self, loops: list[_Loop]) -> list[Schedule]:
        schedules = []
        for loop, node in _conditions(loops):
            for remainder in _remainders(node.test):
                period = whole_number(remainder.right, loop.values) or 0
                growth = self._growth.get(remainder.left, -1)
                if growth >= 0 and period > max(growth, 1):
                    schedules.append(
                        Schedule(
                            loop.place(node),
                            period / max(growth, 1),
                            is_in_epochs=growth == 0,
                            bring_forward=setter_to_one(remainder.right, loop.frame, loop.values),
                            path=loop.frame.f_code.co_filename,
                            lines=range(node.lineno, _lines(node.body[-1]).stop),
                        )
                    )
        return schedules

    def _is_outer(self, loop: _Loop) -> bool:
        if loop.variable is None:
            return True
        is_text = isinstance(value_of(loop.variable, loop.values), str)
        return is_text or self._growth.get(loop.variable) == 0 or loop.is_over_models

    def _steps_of(self, loop: _Loop, micro_steps: int) -> float | None:
        assert isinstance(loop.node, ast.For)
        length = length_of(loop.node.iter, loop.values)
        growth = self._growth.get(loop.variable or loop.node.target, 0)
        turns = growth / stride_of(loop.node.iter, loop.values) if growth > 0 else micro_steps
        return math.ceil(length / turns) if length else None

    def _limit(self, loop: _Loop, compared: ast.Compare) -> float | None:
        """Returns after how many steps a growing counter reaches what it is compared with."""
        growth = self._growth.get(compared.left, 0)
        last = whole_number(compared.comparators[0], loop.values)
        first = self._before.get(compared.left)
        if growth <= 0 or last is None or first is None or last <= first:
            return None
        return max(1, round((last - first) / growth))

    def _read_length(
        self, loops: list[_Loop], micro_steps: int, loader_steps: float | None, plan: RunPlan
    ) -> None:
        inner = self._inner(loops)
        outer = loops[: loops.index(inner)] if inner else loops
        steps = (self._steps_of(inner, micro_steps) if inner else None) or loader_steps or math.inf
        most = math.inf
        for loop, comparisons in _exits(loops):
            limits = [(each, self._limit(loop, each)) for each in comparisons]
            plan.may_end_early |= not any(self._growth.get(each.left) for each in comparisons)
            for compared, limit in limits:
                names = {getattr(part, "id", None) for part in ast.walk(compared.left)}
                if inner and getattr(inner.variable, "id", "") in names:
                    steps = min(steps, limit or math.inf)
                else:
                    most = min(most, limit or math.inf)
        if inner and outer and math.isfinite(steps):
            plan.epoch_steps = steps
        epochs = math.prod(map(_repeats, outer))
        if math.isfinite(total := min(steps * epochs, most)):
            plan.steps = total
        elif outer and math.isfinite(epochs):
            plan.epochs = epochs


def _repeats(loop: _Loop) -> float:
    """Returns how often an outer loop trains. It is infinite if that cannot be told."""
    if not isinstance(loop.node, ast.For):
        return math.inf
    if value_of(loop.node.target, loop.values) == "train":  # Its other turns evaluate.
        return 1
    return length_of(loop.node.iter, loop.values) or math.inf
