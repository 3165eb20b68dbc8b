"""Sends step events to autotune over a Unix socket. docs/formats.md describes the events."""

from __future__ import annotations

import json
import os
import socket
from typing import Any

VERSION = 1


class Channel:
    """A channel connects at its first event, so launchers and DataLoader workers never connect."""

    def __init__(self) -> None:
        self.rank = 0
        self._socket: socket.socket | None = None
        self._has_sent_error = False
        os.register_at_fork(after_in_child=self._close_inherited_socket)

    def _close_inherited_socket(self) -> None:
        if self._socket is not None:
            self._socket.close()
        self._socket = None

    def send(self, event: str, **fields: Any) -> None:
        if self._has_sent_error:
            return
        self._has_sent_error = event == "error"
        if self._socket is None:
            self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
            self._socket.settimeout(None)  # The script may have set a default timeout.
            self._socket.connect(os.environ["AUTOTUNE_SOCKET"])
        line = json.dumps({"version": VERSION, "event": event, "rank": self.rank, **fields})
        self._socket.sendall(line.encode() + b"\n", socket.MSG_NOSIGNAL)


channel = Channel()
