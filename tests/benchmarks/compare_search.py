"""Replays autotune and its peers on measurement tables, prints how they do, and plots it."""

import argparse
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt
from common import JOBS, ROOT, Row, global_batch, read_table, throughput
from methods import PEERS, replay

GOOD_ENOUGH = 0.95
MOST_PROBES = 16
SHOWN_PROBES = (4, 6, 12)
PLOTTED_SHARE_OF_SWEEP = 0.3


@dataclass
class Trace:
    """After each probe: the seconds spent, and the share of the best throughput found."""

    seconds: list[float]
    shares: list[float]

    def after_probes(self, probes: int) -> float:
        return self.shares[:probes][-1]

    def after_seconds(self, seconds: float) -> float:
        pairs = zip(self.seconds, self.shares, strict=True)
        return max((share for spent, share in pairs if spent <= seconds), default=0)

    def seconds_to_good(self) -> float | None:
        pairs = zip(self.seconds, self.shares, strict=True)
        return next((spent for spent, share in pairs if share >= GOOD_ENOUGH), None)


Traces = dict[str, list[Trace]]


def sweep_seconds(rows: list[Row]) -> float:
    return sum(float(row.get("wall_seconds") or 0) for row in rows)


def follow(probes: Iterator[Row], rows: list[Row]) -> Trace:
    best = max(map(throughput, rows))
    trace, spent, share = Trace([], []), 0.0, 0.0
    for row in probes:
        spent += sweep_seconds([row])
        share = max(share, throughput(row) / best)
        trace.seconds.append(spent)
        trace.shares.append(share)
        plotted = spent >= PLOTTED_SHARE_OF_SWEEP * sweep_seconds(rows)
        timed_enough = spent == 0 or (plotted and share >= GOOD_ENOUGH)
        if share == 1 or (len(trace.shares) >= MOST_PROBES and timed_enough):
            break
    return trace


def problems(rows: list[Row]) -> list[list[Row]]:
    """Where the global batch varies, the largest would always win: caps make it a question."""
    totals = sorted({global_batch(row) for row in rows})
    caps = sorted({totals[len(totals) * tenths // 10] for tenths in (3, 6, 9)})
    return [[row for row in rows if global_batch(row) <= cap] for cap in caps]


def compare(rows: list[Row], seeds: int) -> tuple[Traces, Traces]:
    """Under a limit on probes, and under one on time. Only autotune tells the two apart."""
    peers = {
        name: [follow(method(rows, seed), rows) for seed in range(seeds)]
        for name, method in PEERS.items()
    }

    def own(*limits: object) -> Traces:
        return {"autotune": [follow(replay(rows, seed, *limits), rows) for seed in range(seeds)]}

    seconds = sweep_seconds(rows)
    timed = own("--budget", seconds) | peers if seconds else {}
    return own("--max-probes", MOST_PROBES) | peers, timed


def print_times(name: str, traces: Traces, whole: float) -> None:
    print(f"\n{name}: seconds to {GOOD_ENOUGH:.0%} of the best; the sweep takes {whole:.0f} s")
    for method, own in traces.items():
        times = [trace.seconds_to_good() for trace in own]
        reached = [seconds for seconds in times if seconds is not None]
        figures = (
            f"mean {statistics.mean(reached):4.0f}, median {statistics.median(reached):4.0f}, "
            if reached
            else ""
        )
        print(f"  {method:24}{figures}in {len(reached)} of {len(times)} runs")


def print_shares(traces: Traces) -> None:
    print(f"\nshare of the best after {', '.join(map(str, SHOWN_PROBES))} probes")
    for method, own in traces.items():
        means = (statistics.mean(trace.after_probes(n) for trace in own) for n in SHOWN_PROBES)
        print(f"  {method:24}" + "".join(f"{mean:7.3f}" for mean in means))


def plot(path: Path, label: str, panels: dict[str, tuple[list[float], Traces]]) -> None:
    figure, axes = plt.subplots(
        1, len(panels), figsize=(3 + 3 * len(panels), 3.4), sharey=True, squeeze=False
    )
    for axis, (title, (xs, traces)) in zip(axes[0], panels.items(), strict=True):
        for method, own in traces.items():
            ys = [
                statistics.mean(
                    trace.after_seconds(x) if label == "seconds" else trace.after_probes(int(x))
                    for trace in own
                )
                for x in xs
            ]
            axis.plot(xs, ys, label=method, linewidth=2.6 if method == "autotune" else 1.2)
        axis.set(title=title, xlabel=label, ylim=(0.3, 1.01))
        axis.grid(alpha=0.3)
    axes[0][0].set_ylabel("share of the best throughput")
    axes[0][-1].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    figure.savefig(path, dpi=100, bbox_inches="tight")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="*", default=[job.table for job in JOBS])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--plots", type=Path, default=ROOT / "docs/plots")
    options = parser.parse_args()

    by_probes, by_seconds = {}, {}
    pooled: Traces = {}
    for path in options.tables:
        own: Traces = {}
        for rows in problems(read_table(path)):
            counted, timed = compare(rows, options.seeds)
            for method, traces in counted.items():
                own.setdefault(method, []).extend(traces)
                pooled.setdefault(method, []).extend(traces)
            if timed:
                whole = sweep_seconds(rows)
                print_times(path.stem, timed, whole)
                times = [PLOTTED_SHARE_OF_SWEEP * whole * step / 200 for step in range(201)]
                by_seconds[path.stem] = (times, timed)
        by_probes[path.stem] = ([float(n) for n in range(1, MOST_PROBES + 1)], own)
    print_shares(pooled)

    options.plots.mkdir(parents=True, exist_ok=True)
    plot(options.plots / "share-by-probes.png", "probes", by_probes)
    if by_seconds:
        plot(options.plots / "share-by-seconds.png", "seconds", by_seconds)


if __name__ == "__main__":
    main()
