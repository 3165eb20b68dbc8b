"""Talks to autotune over a Unix socket. docs/formats.md describes the events and messages."""

from __future__ import annotations

import json
import os
import socket
from collections import defaultdict
from contextlib import suppress
from typing import Any

VERSION = 2


class Channel:
    """A channel connects at its first event, so launchers and DataLoader workers never connect."""

    def __init__(self) -> None:
        self.rank = 0
        self._socket: socket.socket | None = None
        self._has_sent_error = False
        self._received = b""  # The start of a line.
        self._messages: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        os.register_at_fork(after_in_child=self._close_inherited_socket)

    def _close_inherited_socket(self) -> None:
        if self._socket is not None:
            self._socket.close()
        self._socket = None

    def send(self, event: str, **fields: Any) -> None:
        self.send_all(event, [fields])

    def send_all(self, event: str, bodies: list[dict[str, Any]]) -> None:
        if self._has_sent_error or not bodies:
            return
        self._has_sent_error = event == "error"
        if self._socket is None:
            self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
            self._socket.settimeout(None)  # The script may have set a default timeout.
            self._socket.connect(os.environ["AUTOTUNE_SOCKET"])
        head = {"version": VERSION, "event": event, "rank": self.rank}
        # One call for all is much the quickest. A quote within a string would be escaped.
        events = json.dumps([{**head, **body} for body in bodies])[1:-1]
        lines = events.replace(', {"version"', '\n{"version"') + "\n"
        self._socket.sendall(lines.encode(), socket.MSG_NOSIGNAL)

    def count(self, message: str) -> int:
        """Returns how many messages of this name autotune has sent so far. It does not wait."""
        with suppress(BlockingIOError):
            self._receive(socket.MSG_DONTWAIT)
        return len(self._messages[message])

    def wait_for(self, message: str, number: int) -> dict[str, Any]:
        """Returns the message of this name that has this number, counted from 1."""
        while len(self._messages[message]) < number:
            if not self._receive(0):
                raise ConnectionError("autotune has hung up")
        return self._messages[message][number - 1]

    def _receive(self, flags: int) -> bool:
        data = b"" if self._socket is None else self._socket.recv(4096, flags)
        *lines, self._received = (self._received + data).split(b"\n")
        for message in map(json.loads, lines):
            self._messages[message.get("message")].append(message)
        return bool(data)


channel = Channel()
