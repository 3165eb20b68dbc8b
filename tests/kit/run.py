#!/usr/bin/env python3
"""Builds autotune's worker against this Python's PyTorch, runs the parts, and writes results."""

import argparse
import json
import math
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime, timezone
from importlib import metadata
from pathlib import Path

from gpu.driver import gpu_names
from part import ROOT, WORK, Document
from records import Record, read_figures, read_record, summary, write_record

HERE = Path(__file__).resolve().parent
PARTS = {path.stem: path for path in sorted(HERE.glob("parts/*.py"))}
PACKAGES = ("torch", "timm", "transformers")
PART_SECONDS = 8 * 60
BUILD_SECONDS = 30 * 60  # Two slow cores need several times as long as sixteen.


def describe_host() -> Document:
    host = {
        "kit": (ROOT / "version").read_text().strip(),
        "gpus": ", ".join(gpu_names()),
        "cpus": len(os.sched_getaffinity(0)),
        "python": sys.version.split()[0],
    }
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            host[package] = metadata.version(package)
    return host


def part_environment(folder: Path) -> dict[str, str]:
    return os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "AUTOTUNE_TORCH": sys.executable,
        "AUTOTUNE_PYTHON": sys.executable,
        "XDG_CACHE_HOME": str(WORK / "cache"),
        "XDG_STATE_HOME": str(folder / "state"),
        "HF_HUB_OFFLINE": "1",
        "PYTHONUNBUFFERED": "1",
    }


def run_part(file: Path, folder: Path, seconds: float) -> Record:
    """Runs a part in an empty folder, and ends it and its processes after that many seconds."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    record = Record(file.stem, "unfinished", datetime.now(timezone.utc).isoformat())
    write_record(folder, record)
    began = time.monotonic()
    with (folder / "log.txt").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, HERE / "part.py", file],
            cwd=folder,
            env=part_environment(folder),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        status = process.wait(seconds)
        statuses = {figure.status for figure in read_figures(folder)}
        record.status = (
            "passed" if status == 0 and statuses and "failed" not in statuses else "failed"
        )
    except subprocess.TimeoutExpired:
        record.status = "out of time"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        record.seconds = time.monotonic() - began
        write_record(folder, record)
    return record


def publish(host: Document, runs: Path, results: Path) -> str:
    """Writes the three files of the results from the latest run of each part."""
    records = [read_record(path.parent) for path in runs.glob("*/record.json")]
    records.sort(key=lambda record: record.started)
    document = {"format": 1, "host": host, "parts": [asdict(record) for record in records]}
    text = summary(host, records)
    (results / "results.json").write_text(json.dumps(document, indent=1) + "\n")
    (results / "summary.txt").write_text(text)
    shutil.make_archive(str(results / "logs"), "gztar", runs)
    return text


def runs_folder(host: Document) -> Path:
    """Keeps the earlier runs and builds only if they were of this kit on this kind of host."""
    runs = WORK / "runs"
    stamp = runs / "host.json"
    if not stamp.exists() or json.loads(stamp.read_text()) != host:
        shutil.rmtree(WORK, ignore_errors=True)
        runs.mkdir(parents=True)
        stamp.write_text(json.dumps(host))
    return runs


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--results", type=Path, default=Path("results"), metavar="FOLDER")
    parser.add_argument(
        "--seconds", type=float, default=math.inf, help="a deadline for the whole command"
    )
    args = parser.parse_args()
    for name in set(args.parts) - set(PARTS):
        parser.error(f"there is no part '{name}'; the parts are {', '.join(PARTS)}")
    if not (ROOT / "version").exists():
        parser.error("this is not a packed kit; scripts/pack-kit makes one")
    try:
        args.results.mkdir(parents=True, exist_ok=True)
        (args.results / "summary.txt").touch()
    except OSError as error:
        parser.error(f"cannot write the results: {error}")
    return args


def main() -> int:
    args = parse_arguments()
    deadline = time.monotonic() + args.seconds
    # A part has a session of its own, so a signal reaches it only through run_part.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    host = describe_host()
    runs = runs_folder(host)
    plan = [(HERE / "build.py", BUILD_SECONDS)]
    plan += [(PARTS[name], PART_SECONDS) for name in args.parts or PARTS]
    statuses = set()
    for file, seconds in plan:
        try:
            record = run_part(file, runs / file.stem, min(seconds, deadline - time.monotonic()))
        finally:
            text = publish(host, runs, args.results)
        print(f"{record.name}: {record.status}, {record.seconds:.0f} s", file=sys.stderr)
        statuses.add(record.status)
    print(text, end="")
    return 0 if statuses == {"passed"} else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
