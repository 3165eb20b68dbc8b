"""For the tests in Python, which need namespaces, a browser or pip around the real program."""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ["AUTOTUNE_TEST_BIN"])
AUTOTUNE = BIN / "autotune"
SCRIPTED_COMMAND = ROOT / "tests/support/scripted_command.py"
OWN_MOUNTS = ["unshare", "--user", "--map-root-user", "--mount"]
STAND_IN_GPUS = {"LD_LIBRARY_PATH": str(BIN / "stand_in"), "CUDA_VISIBLE_DEVICES": "3,1"}


def finding(document, kind):
    return next((found["message"] for found in document["findings"] if found["kind"] == kind), "")


def words_of(line):
    return shlex.split(line) if isinstance(line, str) else [str(word) for word in line]


class Cli(unittest.TestCase):
    """Runs the program in a folder of its own, with a store of its own and no GPU."""

    def setUp(self):
        for name in ("PYTHONPATH", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
            os.environ.pop(name, None)
        temporary = tempfile.TemporaryDirectory(prefix="autotune tést ")
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)
        self.environment = {
            "XDG_STATE_HOME": str(self.folder / "state"),
            "CUDA_VISIBLE_DEVICES": "",
        }

    def script(self, **script):
        """Swaps the worker for scripted_worker.cc, whose model is called toy."""
        self.environment["AUTOTUNE_WORKER"] = str(BIN / "scripted_worker")
        self.environment["SCRIPT"] = json.dumps({"record": str(self.folder / "record"), **script})

    def stand_in_gpus(self, **script):
        self.script(**script)
        self.environment |= STAND_IN_GPUS

    def started(self):
        record = self.folder / "record"
        lines = record.read_text().split("\n")[:-1] if record.exists() else []
        return [json.loads(line) for line in lines]

    def spawn(self, command, **options):
        return subprocess.Popen(
            command,
            env=os.environ | self.environment,
            text=True,
            stdin=subprocess.DEVNULL,
            **options,
        )

    def start(self, line, prefix=()):
        command = [*words_of(prefix), str(AUTOTUNE), *words_of(line)]
        return self.spawn(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def finish(self, process, status=0):
        out, err = process.communicate()
        self.assertEqual(process.returncode, status, out + err)
        return out

    def run_json(self, line, status=0, prefix=()):
        return json.loads(self.finish(self.start(line, prefix), status))

    def assert_refused(self, line, cause, prefix=()):
        process = self.start(line, prefix)
        out, err = process.communicate()
        self.assertEqual((process.returncode, out), (2, ""), err)
        self.assertIn(cause, " ".join(err.split()))
