"""For the tests of what probes do to the user's files."""

import json
import os
import stat
import sys

from cli import ROOT, SCRIPTED_COMMAND, Cli

REFUSING = [sys.executable, ROOT / "tests/support/refusing.py"]
AS_IN_DOCKER = [*REFUSING, "namespaces"]


def state_of(folder):
    """All that a probe could change of each thing below the folder."""
    state = {}
    for top, folders, files in os.walk(folder):
        for path in (os.path.join(top, name) for name in folders + files):
            status = os.lstat(path)
            state[path] = [status.st_mode, status.st_ino, status.st_nlink, status.st_ctime_ns]
            if stat.S_ISREG(status.st_mode):
                with open(path, "rb") as file:
                    state[path].append(file.read())
    return state


class Sandboxed(Cli):
    """The user's files are in self.project, and a script's writes to self.kept last."""

    def setUp(self):
        super().setUp()
        self.project, self.kept = self.folder / "project", self.folder / "kept"
        self.project.mkdir()
        self.kept.mkdir()

    def write(self, name, text):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def probe(self, code, prefix=(), flags=(), status=0):
        """Probes a script that runs the code and then trains. Returns the probe and stderr."""
        script = self.folder / "train.py"
        script.write_text(
            f"import os, runpy\nos.chdir('project')\n{code}\n"
            f"runpy.run_path({str(SCRIPTED_COMMAND)!r})\n"
        )
        before = state_of(self.project)
        line = ["measure", "--json", "--keep", "kept", *flags, "--", sys.executable, script]
        process = self.start(line, prefix)
        out, err = process.communicate()
        self.assertEqual(process.returncode, status, out + err)
        self.assertEqual(state_of(self.project), before)
        return json.loads(out)["probes"][0], err
