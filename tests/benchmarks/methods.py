"""The search methods under comparison. Each yields a table's rows in the order it probes them."""

import random
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import optuna
from common import Row, autotune, config_of, throughput, write_table

Method = Callable[[list[Row], int], Iterator[Row]]

STARTUP_TRIALS = 4


def replay(rows: list[Row], seed: int, *limits: object) -> Iterator[Row]:
    by_config = {frozenset(config_of(row).items()): row for row in rows}
    with tempfile.TemporaryDirectory() as folder:
        table = write_table(Path(folder, "table.csv"), rows)
        tuned = autotune("--replay", table, "--seed", seed, *limits)
    for probe in tuned["probes"]:
        yield by_config[frozenset((knob, str(value)) for knob, value in probe["config"].items())]


def at_random(rows: list[Row], seed: int) -> Iterator[Row]:
    yield from random.Random(seed).sample(rows, len(rows))


def sweep(rows: list[Row], seed: int) -> Iterator[Row]:
    """Nested loops over the knobs, each from its lowest value up."""
    values = levels(rows)
    yield from sorted(rows, key=lambda row: [values[knob].index(row[knob]) for knob in values])


def largest_batch(rows: list[Row], seed: int) -> Iterator[Row]:
    """The most replicas and the largest batch that runs, with the other knobs as they come."""
    plain = {"strategy": "replicated", "layout": "contiguous", "allocator": "default"}

    def preference(row: Row) -> tuple[int, ...]:
        untouched = sum(row.get(knob) == value for knob, value in plain.items())
        return int(row.get("replicas", 1)), int(row["batch_size"]), untouched

    for row in sorted(rows, key=preference, reverse=True):
        yield row
        if throughput(row) > 0:
            return


def levels(rows: list[Row]) -> dict[str, list[str]]:
    """The values of each knob that varies, numbers in order. Accumulation follows from the rest."""
    found = {knob: {row[knob] for row in rows} for knob in config_of(rows[0])}
    return {
        knob: sorted(values, key=lambda value: (float(value) if value.isdigit() else 0, value))
        for knob, values in found.items()
        if len(values) > 1 and knob != "accumulation"
    }


def suggest(trial: optuna.Trial, values: dict[str, list[str]], left: list[Row]) -> Row:
    """The row nearest to what Optuna asks for. It sees numeric knobs as ordered."""
    wanted = {
        knob: trial.suggest_int(knob, 0, len(own) - 1)
        if own[0].isdigit()
        else own.index(trial.suggest_categorical(knob, own))
        for knob, own in values.items()
    }

    def distance(row: Row) -> float:
        gaps = ((abs(own.index(row[knob]) - wanted[knob]), own) for knob, own in values.items())
        return sum(gap / (len(own) - 1) if own[0].isdigit() else gap > 0 for gap, own in gaps)

    return min(left, key=distance)


def with_optuna(
    sampler: type[optuna.samplers.BaseSampler], score: Callable[[Row], float] = throughput
) -> Method:
    def run(rows: list[Row], seed: int) -> Iterator[Row]:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        warnings.simplefilter("ignore")
        study = optuna.create_study(
            direction="maximize", sampler=sampler(seed=seed, n_startup_trials=STARTUP_TRIALS)
        )
        values = levels(rows)
        left = random.Random(seed).sample(rows, len(rows))
        while left:
            trial = study.ask()
            row = suggest(trial, values, left)
            left.remove(row)
            study.tell(trial, score(row))
            yield row

    return run


PEERS: dict[str, Method] = {
    "Optuna GP": with_optuna(optuna.samplers.GPSampler),
    "Optuna TPE": with_optuna(optuna.samplers.TPESampler),
    "random": at_random,
    "largest batch that fits": largest_batch,
    "exhaustive sweep": sweep,
}
