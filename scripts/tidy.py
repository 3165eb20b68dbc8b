"""Runs clang-tidy on all C++, with the sources of each CMake target as one translation unit.

Nearly all of clang-tidy's time goes into the libraries' headers, which this way are read once for
each target instead of once for each file.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def targets(build: Path) -> dict[str, tuple[list[str], list[str]]]:
    """For each target: its compiler and flags, and its sources."""
    found: dict[str, tuple[list[str], list[str]]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        end = words.index("-o")
        name = re.split(r"CMakeFiles/|\.dir/", words[end + 1])[1]
        found.setdefault(name, (words[:end], []))[1].append(entry["file"])
    return found


def library_folders(compiler: str) -> list[str]:
    """Where the build's compiler finds its standard library, which clang would not."""
    command = [compiler, "-E", "-x", "c++", "-v", os.devnull]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    listed = report.split("#include <...> search starts here:")[1].split("End of search")[0]
    folders = [os.path.normpath(line.strip()) for line in listed.strip().splitlines()]
    return [folder for folder in folders if not re.search(r"/gcc/.*/include(-fixed)?$", folder)]


def check(build: Path, name: str, command: list[str], sources: list[str]) -> bool:
    unit = build / f"tidy_{name}.cc"
    unit.write_text("".join(f'#include "{source}"  // NOLINT\n' for source in sources))
    system = [f"-isystem{folder}" for folder in library_folders(command[0])]
    options = [f"--config-file={ROOT / '.clang-tidy'}", f"--header-filter=^{re.escape(str(ROOT))}/"]
    done = subprocess.run(
        ["clang-tidy", "--quiet", *options, unit, "--", *command[1:], "-nostdlibinc", *system],
        capture_output=True,
        text=True,
        check=False,
    )
    print(f"  {name}: {'ok' if done.returncode == 0 else done.stdout + done.stderr}", flush=True)
    return done.returncode == 0


def main() -> int:
    build = Path(sys.argv[1])
    chosen = {name: at for name, at in targets(build).items() if name in (sys.argv[2:] or [name])}
    with ThreadPoolExecutor(min(4, len(os.sched_getaffinity(0)))) as pool:
        passed = list(pool.map(lambda name: check(build, name, *chosen[name]), chosen))
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
