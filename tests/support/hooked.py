"""Runs Python scripts under the hook and collects their events, as autotune would."""

from __future__ import annotations

import json
import os
import selectors
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

SUPPORT = Path(__file__).resolve().parent
HOOK = SUPPORT.parents[1] / "probes/hook"
TIMEOUT_SECONDS = 300
SKIPPED = 77


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    connections: list[list[dict]]  # Each process that connected has a list of its events.

    def events(self, name, connection=0):
        return [event for event in self.connections[connection] if event["event"] == name]

    def facts(self, connection=0):
        """Returns the last value of each fact."""
        events = self.events("facts", connection)
        return {key: value for event in events for key, value in event["observed"].items()}


def _send_to_all(connections, message):
    for connection in connections if message else ():
        with suppress(OSError):  # A rank may have ended.
            connection.sendall(json.dumps(message).encode() + b"\n")


def _receive_until_exit(listener, process, answer):
    """Returns the bytes of each connection, once the process has exited and all are closed."""
    received = {}
    deadline = time.monotonic() + TIMEOUT_SECONDS
    with selectors.DefaultSelector() as selector:
        selector.register(listener, selectors.EVENT_READ)
        while time.monotonic() < deadline:
            has_exited = process.poll() is not None
            readable = [key.fileobj for key, _ in selector.select(timeout=0.02)]
            if has_exited and not readable and len(selector.get_map()) == 1:
                return list(received.values())
            for source in readable:
                if source is listener:
                    connection = listener.accept()[0]
                    received[connection] = b""
                    selector.register(connection, selectors.EVENT_READ)
                elif data := source.recv(1 << 16):
                    unread = received[source].rpartition(b"\n")[2] + data
                    received[source] += data
                    for line in unread.split(b"\n")[:-1]:
                        _send_to_all(received, answer(json.loads(line)))
                else:
                    selector.unregister(source)
                    source.close()
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    raise TimeoutError(f"{process.args} did not end within {TIMEOUT_SECONDS} seconds")


class HookTest(unittest.TestCase):
    """Gives each test a folder of its own, in which its scripts are written and run."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def answer(self, event):
        """Returns a message for all ranks, or None."""

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))

    def run_script(self, text, command=(sys.executable, "train.py"), python_path=(HOOK,), **asked):
        """Writes the text to train.py, and runs the command to its end.

        Further arguments are variables for it. One that is None is left out.
        """
        self.write("train.py", text)
        with ExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryDirectory())
            listener = stack.enter_context(socket.socket(socket.AF_UNIX))
            stdout = stack.enter_context(open(f"{scratch}/stdout", "w"))
            stderr = stack.enter_context(open(f"{scratch}/stderr", "w"))
            listener.bind(f"{scratch}/events")
            listener.listen()
            variables = {
                "AUTOTUNE_SOCKET": f"{scratch}/events",
                "CUDA_VISIBLE_DEVICES": "",
                "GLOO_SOCKET_IFNAME": "lo",
                "OMP_NUM_THREADS": "1",
                "PYTHONDONTWRITEBYTECODE": "1",
                "PYTHONPATH": os.pathsep.join(map(str, python_path)),
                **asked,
            }
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env={k: v for k, v in {**os.environ, **variables}.items() if v is not None},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
            streams = _receive_until_exit(listener, process, self.answer)
            return Run(
                process.returncode,
                Path(stdout.name).read_text(),
                Path(stderr.name).read_text(),
                [[json.loads(line) for line in stream.splitlines()] for stream in streams],
            )

    def run_cleanly(self, text, **options):
        """Runs a script that may import the stand-ins. Neither it nor the hook may fail.

        A script that needs a newer PyTorch prints what it lacks, and exits with SKIPPED.
        """
        run = self.run_script(text, python_path=(HOOK, SUPPORT), **options)
        if run.status == SKIPPED:
            self.skipTest(run.stdout.strip())
        self.assertEqual(run.status, 0, run.stderr)
        self.assertNotIn("autotune", run.stderr)
        return run
