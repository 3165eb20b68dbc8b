"""What a part finds, as values, and the summary that is printed from them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Figure:
    """One line of the summary.

    Its status is `passed`, `failed` or `skipped` for something that must hold. For a measurement
    it is `within` or `outside` its tolerance, or `measured` if it has none.
    """

    name: str
    status: str
    note: str = ""
    value: float | None = None
    unit: str = ""
    reference_name: str = ""
    reference: float | None = None


@dataclass
class Record:
    """One run of a part. Its status is `passed`, `failed`, `out of time` or `unfinished`."""

    name: str
    status: str
    started: str
    seconds: float = 0
    figures: list[Figure] = field(default_factory=list)


def append_figure(folder: Path, figure: Figure) -> None:
    """Each is written at once, so that a part that is ended keeps what it had found."""
    with (folder / "figures.jsonl").open("a") as file:
        print(json.dumps(asdict(figure)), file=file)


def read_figures(folder: Path) -> list[Figure]:
    path = folder / "figures.jsonl"
    lines = path.read_text().splitlines() if path.exists() else []
    return [Figure(**json.loads(line)) for line in lines]


def write_record(folder: Path, record: Record) -> None:
    (folder / "record.json").write_text(json.dumps(asdict(record)))


def read_record(folder: Path) -> Record:
    fields = json.loads((folder / "record.json").read_text())
    return Record(**fields | {"figures": read_figures(folder)})


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def figure_line(figure: Figure) -> str:
    text = figure.name
    if figure.value is not None:
        text += f": {number(figure.value)}{figure.unit}"
        if figure.reference:
            text += f" against {number(figure.reference)}{figure.unit} {figure.reference_name}"
            text += f", {figure.value / figure.reference - 1:+.1%}"
    note = f" ({figure.note})" if figure.note else ""
    return f"  {figure.status:<9}{text}{note}"


def summary(host: dict[str, Any], records: list[Record]) -> str:
    lines = [f"{name}: {value}" for name, value in host.items() if value]
    if not host["gpus"]:
        lines.append("There is no GPU here. These are CPU figures, at small sizes.")
    for record in records:
        lines += ["", f"{record.name}: {record.status}, {record.seconds:.0f} s"]
        lines += map(figure_line, record.figures)
    return "\n".join(lines) + "\n"
