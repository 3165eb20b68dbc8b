import json
import os
import shutil
import subprocess
import sys

from cli import BIN, OWN_MOUNTS, ROOT, SCRIPTED_COMMAND, Cli


class Installed(Cli):
    """For an installation in self.prefix, which is used where the checkout cannot be seen."""

    def setUp(self):
        super().setUp()
        self.prefix = self.folder / "prefix"
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "cache")
        shutil.copy(SCRIPTED_COMMAND, self.folder / "train.py")

    def without_checkout(self, *command, status=0):
        hide = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
        unshare = [*OWN_MOUNTS, "sh", "-c", hide, "sh"]
        path = [p for p in os.environ["PATH"].split(":") if not p.startswith(str(BIN.parents[1]))]
        self.environment["PATH"] = ":".join(path)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = self.spawn([*unshare, BIN.parents[1], ROOT, *command], cwd=self.folder, **pipes)
        out, err = process.communicate()
        self.assertEqual(process.returncode, status, out + err)
        return out if status == 0 else " ".join(err.split())

    def autotune(self, line, **expected):
        return self.without_checkout(self.prefix / "bin/autotune", *line.split(), **expected)

    def assert_tunes_a_model(self):
        line = "--model resnet18 --image-size 32 --gpus 2 --global-batch 8 --max-probes 2 --json"
        tuned = json.loads(self.autotune(f"{line} --confirm-rounds 3"))
        self.assertEqual([probe["status"] for probe in tuned["probes"]], ["ok", "ok"])
        return tuned

    def assert_tunes_a_command(self):
        line = "--json --max-probes 3 -- python3 train.py --bs {batch_size=4} --write trace"
        self.assertGreater(json.loads(self.autotune(line))["best"]["config"]["batch_size"], 4)
        self.assertFalse((self.folder / "trace").exists())

    def assert_builds_the_embedded_example(self):
        # With the system's compiler where there is one, which may be older than the build's.
        compiler = shutil.which("g++", path="/usr/bin") or "g++"
        options = [
            f"-DCMAKE_PREFIX_PATH={self.prefix}",
            f"-DCMAKE_CXX_COMPILER={compiler}",
            "-GNinja",
        ]
        example = self.folder / "example"
        subprocess.run(
            ["cmake", "-S", ROOT / "configs/examples/embedded", "-B", example, *options], check=True
        )
        subprocess.run(["cmake", "--build", example], check=True)
        self.assertRegex(
            self.without_checkout(example / "embedded"), r"^batch_size=\d+ of \d+ tried, confirmed"
        )
        measured = json.loads(self.autotune("measure --json -- example/embedded {batch_size=3}"))
        self.assertEqual(measured["probes"][0]["observed"]["samples_per_step"], 3)

    def make_virtual_environment(self):
        python = shutil.which("python3", path=os.defpath) or sys.executable
        subprocess.run([python, "-m", "venv", "--without-pip", self.prefix], check=True)

    def pip(self, *words):
        """In a new virtual environment, which is the prefix."""
        if not self.prefix.exists():
            self.make_virtual_environment()
        subprocess.run(
            [sys.executable, "-m", "pip", "--python", self.prefix / "bin/python", *words],
            check=True,
        )
