"""How well `predict` does on rows of a table that it was not given."""

import argparse
import random
import statistics
import tempfile
from pathlib import Path

from common import JOBS, Row, autotune, config_of, read_table, write_table


def predict(known: list[Row], unknown: list[Row]) -> list[tuple[Row, Row]]:
    with tempfile.TemporaryDirectory() as folder:
        source = write_table(Path(folder, "known.csv"), known)
        points = write_table(Path(folder, "points.csv"), [config_of(row) for row in unknown])
        predictions = autotune("predict", "--from", source, "--at", points)["predictions"]
    return list(zip(unknown, predictions, strict=True))


def errors(pairs: list[tuple[Row, Row]], column: str) -> list[float]:
    return [abs(guess[column] / float(row[column]) - 1) for row, guess in pairs]


def step_time(rows: list[Row], known: int) -> tuple[float, float]:
    """The mean error, and the share of rows inside their 90% interval."""
    pairs = []
    for seed in range(10):
        shuffled = random.Random(seed).sample(rows, len(rows))
        pairs += predict(shuffled[:known], shuffled[known:])
    covered = statistics.mean(
        guess["step_interval"][0] <= float(row["step_seconds"]) <= guess["step_interval"][1]
        for row, guess in pairs
    )
    return statistics.mean(errors(pairs, "step_seconds")), covered


def memory(rows: list[Row]) -> str:
    """Fitted on all but the table's largest batch, and then on all but its two largest."""
    rows = [row for row in rows if row.get("allocator", "default") == "default"]
    misses = []
    for batch in sorted({int(row["batch_size"]) for row in rows})[-2:]:
        known = [row for row in rows if 2 * int(row["batch_size"]) <= batch]
        unknown = [row for row in rows if int(row["batch_size"]) == batch]
        misses += errors(predict(known, unknown), "memory_bytes")
    return (
        f"memory at twice the largest batch: {statistics.mean(misses):.1%} off, "
        f"{max(misses):.1%} at worst, of {len(misses)} configs"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="*", default=[job.table for job in JOBS])
    parser.add_argument("--rows", type=int, default=16)
    options = parser.parse_args()
    line = "step time from {} rows: {:.1%} off, 90% intervals cover {:.0%}"
    scores = []
    for path in options.tables:
        rows = [row for row in read_table(path) if row["step_seconds"]]
        if len(rows) <= options.rows:
            print(f"{path.stem}\n  too few rows")
            continue
        scores.append(step_time(rows, options.rows))
        print(f"{path.stem}\n  {line.format(options.rows, *scores[-1])}")
        if "memory_bytes" in rows[0]:
            print(f"  {memory(rows)}")
    if scores:
        means = map(statistics.mean, zip(*scores, strict=True))
        print(f"mean\n  {line.format(options.rows, *means)}")


if __name__ == "__main__":
    main()
