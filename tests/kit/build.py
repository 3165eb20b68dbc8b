"""Builds the worker as a user's first command would, and the program that the gpu tests drive."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from part import BIN, INSTALL, ROOT, WORK, Part


def build_train_rank(part: Part) -> None:
    find_torch = "import importlib.util as u; print(u.find_spec('torch').origin)"
    torch = Path(part.output(sys.executable, "-c", find_torch).strip()).parent
    # conda's package holds only links to the libraries, which are beside their headers.
    root = (torch / "lib/libtorch_cpu.so").resolve().parents[1]
    folder = WORK / "train_rank"
    generator = ["-G", "Ninja"] if shutil.which("ninja") else []
    part.output(
        "cmake", "-S", ROOT / "tests/kit", "-B", folder, f"-DLibTorch_ROOT={root}", *generator
    )
    part.output("cmake", "--build", folder, "--parallel", 2)
    link("train_rank", folder / "train_rank")


def link(name: str, program: Path) -> None:
    (BIN / name).unlink(missing_ok=True)
    (BIN / name).symlink_to(program)


def run(part: Part) -> None:
    BIN.mkdir(exist_ok=True)
    with ThreadPoolExecutor() as pool:
        train_rank = pool.submit(build_train_rank, part)
        models = part.autotune("models")["models"]
        part.require("the worker is built", bool(models), f"it has {len(models)} models")
        train_rank.result()
    link("autotune", INSTALL / "bin/autotune")
    (worker,) = WORK.glob("cache/autotune/workers/*/autotune-probe")
    link("autotune-probe", worker)
    seen = len(part.autotune("hardware")["hardware"]["gpus"])
    part.require("autotune sees CUDA's GPUs", seen == part.gpus, f"{seen} of {part.gpus}")
