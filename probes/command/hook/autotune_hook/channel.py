"""The child's end of the step protocol, which docs/formats.md describes."""

from __future__ import annotations

import json
import os
import socket
from typing import Any

VERSION = 1


class Channel:
    """Connects at the first event, so that launchers and loader workers never do."""

    def __init__(self) -> None:
        self.rank = 0
        self._socket: socket.socket | None = None
        self._unread = b""
        os.register_at_fork(after_in_child=self._disown)

    def _disown(self) -> None:
        if self._socket is not None:
            self._socket.close()
        self._socket = None

    def send(self, event: str, **fields: Any) -> None:
        if self._socket is None:
            self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
            self._socket.settimeout(None)
            self._socket.connect(os.environ["AUTOTUNE_SOCKET"])
        line = json.dumps({"version": VERSION, "event": event, "rank": self.rank, **fields})
        self._socket.sendall(line.encode() + b"\n", socket.MSG_NOSIGNAL)

    def obey(self) -> bool:
        """Waits out a pause, and says whether there was one. Exits the script on `stop`."""
        paused = waited = False
        while self._socket is not None:
            try:
                heard = self._socket.recv(256, 0 if paused else socket.MSG_DONTWAIT)
            except BlockingIOError:
                break
            *words, self._unread = (self._unread + heard).split(b"\n")
            if not heard or b"stop" in words:
                raise SystemExit(0)
            if words:
                paused = words[-1] == b"pause"
            waited |= paused
        return waited
