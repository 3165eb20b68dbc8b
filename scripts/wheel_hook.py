"""Builds autotune for pip, which then puts what `cmake --install` makes into its environment."""

import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The libraries that a manylinux wheel may expect of the host, and that autotune does not bundle.
OF_GLIBC = re.compile(r"ld-linux.*|lib(c|m|dl|rt|pthread|util|resolv|mvec)\.so\.\d+")
# The oldest for which the wheel is built and tested; see environment-portable.yml.
OLDEST_GLIBC = (2, 28)


def without_isolation() -> dict[str, str]:
    """pip hides the environment's own packages from a build through these variables."""
    return {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONNOUSERSITE")}


def needs_of(path: Path) -> tuple[set[str], set[str]]:
    """The libraries and the versions of symbols that a program or library asks for."""
    with path.open("rb") as file:
        if file.read(4) != b"\x7fELF":
            return set(), set()
        elf = ELFFile(file)
        libraries = {
            tag.needed
            for section in elf.iter_sections("SHT_DYNAMIC")
            for tag in section.iter_tags("DT_NEEDED")
        }
        versions = {
            version.name
            for section in elf.iter_sections("SHT_GNU_verneed")
            for _, of_library in section.iter_versions()
            for version in of_library
        }
        return libraries, versions


def platform_tag(files: list[Path]) -> str:
    """It is a manylinux tag only if glibc is all that the files need, and names the glibc."""
    bundled = {path.name for path in files}
    glibc = OLDEST_GLIBC
    for path in files:
        libraries, versions = needs_of(path)
        if not all(OF_GLIBC.fullmatch(name) for name in libraries - bundled):
            return f"linux_{platform.machine()}"
        for version in versions:
            if match := re.match(r"GLIBC_(\d+)\.(\d+)", version):
                glibc = max(glibc, (int(match[1]), int(match[2])))
            elif version.startswith("GLIBC_"):  # Such as GLIBC_ABI_DT_RELR, which has no number.
                return f"linux_{platform.machine()}"
    return f"manylinux_{glibc[0]}_{glibc[1]}_{platform.machine()}"


def files_for_wheel(prefix: Path) -> list[Path]:
    """A wheel holds no links. Of libz.so.1 -> libz.so.1.3.2, only the first is asked for."""
    files = [path for path in prefix.rglob("*") if path.is_file()]
    asked = {name for path in files for name in needs_of(path)[0]}
    linked_to = {path.parent / os.readlink(path) for path in files if path.is_symlink()}
    # What is in lib/ itself is for users' programs to ask for.
    unasked = {to for to in linked_to if to.name not in asked and to.parent != prefix / "lib"}
    return [path for path in files if path not in unasked]


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.prefix = Path(tempfile.mkdtemp())
        command = [f"{self.root}/scripts/install", "--portable", str(self.prefix)]
        subprocess.run(command, env=without_isolation(), check=True)
        files = files_for_wheel(self.prefix)
        for path in files:
            build_data["shared_data"][str(path)] = str(path.relative_to(self.prefix))
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform_tag(files)}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.prefix)
