"""Sends `facts` events, and reads those facts of a process that need no framework."""

from __future__ import annotations

import os
import sys
import zlib
from contextlib import suppress
from typing import Any

from ..channel import Channel
from ..stack import is_users


def allocator() -> str:
    with open("/proc/self/maps", "rb") as file:
        libraries = file.read()
    for name in ("jemalloc", "tcmalloc"):
        if b"/lib" + name.encode() in libraries:
            return name
    return "retain" if os.environ.get("MALLOC_MMAP_MAX_") == "0" else "default"


def code_checksum(versions: str = "") -> str:
    """Checksums the user's own modules, so that an edit to one invalidates the stored probes."""
    paths = set()
    for module in list(sys.modules.values()):
        # Ordinary attribute access would make a lazy module load itself.
        with suppress(AttributeError, KeyError, TypeError):
            paths.add(os.path.abspath(object.__getattribute__(module, "__dict__")["__file__"]))
    checksum = zlib.crc32(versions.encode())
    for path in sorted(paths):
        if path.endswith(".py") and is_users(path):
            with suppress(OSError), open(path, "rb") as file:
                checksum = zlib.crc32(file.read(), checksum)
    return f"crc{checksum:08x}"


class FactSheet:
    """Holds the facts, and sends each when it is new or has changed."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._values: dict[str, Any] = {}
        self._sent: dict[str, Any] = {}

    def note(self, **values: Any) -> None:
        self._values.update(values)

    def add(self, name: str, amount: int = 1) -> None:
        self._values[name] = self._values.get(name, 0) + amount

    def get(self, name: str) -> Any:
        return self._values.get(name)

    def send_changes(self) -> None:
        if self._values != self._sent:
            changed = {key: now for key, now in self._values.items() if self._sent.get(key) != now}
            self._sent.update(changed)
            self._channel.send("facts", observed=changed)

    def announce(self, **values: Any) -> None:
        """Sends them at once, as the process may not live to the end of the step."""
        self.note(**values)
        if "device" in self._values:  # A process that never trains says nothing.
            self.send_changes()
