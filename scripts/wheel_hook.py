"""Builds autotune for pip, which then puts what `cmake --install` makes into its environment."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

OLDEST_TORCH = (2, 10)
FIND_TORCH = "import torch; print(torch.__version__); print(torch.__path__[0])"


def without_isolation() -> dict[str, str]:
    """pip hides the environment's own packages from a build through these variables."""
    return {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONNOUSERSITE")}


def installed_torch() -> str:
    """Its folder; "" if the Python that is installing has none that the worker can be built for."""
    command = [sys.executable, "-c", FIND_TORCH]
    found = subprocess.run(
        command, cwd="/", env=without_isolation(), capture_output=True, text=True
    )
    if found.returncode != 0:
        return ""
    version, folder = found.stdout.splitlines()[-2:]
    return folder if tuple(map(int, version.split(".")[:2])) >= OLDEST_TORCH else ""


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        environment = without_isolation()
        if torch := environment.get("AUTOTUNE_TORCH") or installed_torch():
            # Apart from the checkout's own build, which would remember the choice.
            environment.setdefault("AUTOTUNE_BUILD_DIR", f"{self.root}/.build/wheel")
            environment["AUTOTUNE_TORCH"] = torch
        self.prefix = Path(tempfile.mkdtemp())
        subprocess.run([f"{self.root}/scripts/install", self.prefix], env=environment, check=True)

        # A wheel holds no links. Of libz.so.1 -> libz.so.1.3.2, only the first is asked for.
        files = [path for path in self.prefix.rglob("*") if path.is_file()]
        links = {path: path.parent / os.readlink(path) for path in files if path.is_symlink()}
        unasked = {to for link, to in links.items() if to.name.startswith(f"{link.name}.")}
        for path in files:
            name = path.relative_to(self.prefix)
            if path not in unasked or name.parent == Path("lib"):
                build_data["shared_data"][str(path)] = str(name)
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-linux_{platform.machine()}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.prefix)
