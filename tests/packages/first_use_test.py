"""An installed autotune that has only the worker's sources. distribution_test.py compiles them."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from cli import AUTOTUNE, BIN, ROOT, SCRIPTED_COMMAND, Cli, words_of
from hosts import eventually

TOY = "--model toy --json --max-probes 2"
COMPILER = [sys.executable, str(Path(__file__).with_name("stand_in_compiler.py"))]


def install_sources(prefix):
    install = ["cmake", "--install", BIN.parent, "--prefix", prefix]
    subprocess.run([*install, "--component", "worker_sources"], check=True, capture_output=True)
    (prefix / "bin").mkdir()
    shutil.copy(AUTOTUNE, prefix / "bin")


def make_torch(folder, version):
    for name in ("lib/libtorch_cpu.so", "include/ATen/ATen.h", "__init__.py"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    (folder / "version.py").write_text(f"__version__ = '{version}'\n")
    return folder


class WithSources(Cli):
    def setUp(self):
        super().setUp()
        self.prefix = self.folder / "prefix"
        install_sources(self.prefix)
        self.sources = self.prefix / "lib/autotune/worker-sources"
        self.torch = make_torch(self.folder / "packages/torch", "2.11.0+cpu")
        self.script()
        del self.environment["AUTOTUNE_WORKER"]
        self.environment |= {
            "AUTOTUNE_TORCH": str(self.torch),
            "CALLS": str(self.folder / "calls"),
            "CXX": shlex.join(COMPILER),
            "HOLD": str(self.folder / "hold"),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
        }

    def start(self, line, prefix=()):
        command = [*words_of(prefix), self.prefix / "bin/autotune", *words_of(line)]
        return self.spawn(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def calls(self):
        path = self.folder / "calls"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [json.loads(line) for line in lines]

    def builds(self):
        return sum("-c" not in call["words"] for call in self.calls())

    def workers(self):
        return list(self.folder.glob("cache/autotune/workers/*/autotune-probe*"))


class FirstUse(WithSources):
    def test_the_worker_is_built_once_outside_the_budget_and_stdout_stays_json(self):
        self.environment["LINK_SECONDS"] = "2"
        began = time.monotonic()
        tune = self.start(TOY)
        out, err = tune.communicate()
        self.assertLess(json.loads(out)["wall_seconds"], time.monotonic() - began - 2)
        self.assertRegex(err, r"Building the worker for PyTorch 2.11.0\+cpu(.*\n)+ +built in \d+ s")
        self.assertIn("3 of 4 steps done", err)
        self.assertNotIn("\r", err)

        self.environment["CXX"] = "absent"
        self.assertNotIn("Building", self.start(TOY).communicate()[1])
        self.assertEqual(self.run_json("models --json")["models"][0]["name"], "toy")
        self.assertEqual(self.builds(), 1)

    def test_a_terminal_gets_a_bar(self):
        self.environment |= {"TERM": "xterm", "NO_COLOR": ""}
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        command = [self.prefix / "bin/autotune", "models"]
        self.assertEqual(self.spawn(command, stdout=subprocess.DEVNULL, stderr=theirs).wait(), 0)
        os.close(theirs)
        self.assertRegex(os.read(ours, 1 << 16).decode(), r"\[=*> +\] \d of 4 steps done.*\r\x1b")

    def test_each_command_that_trains_a_model_builds_it(self):
        shutil.copy(SCRIPTED_COMMAND, self.folder / "train.py")
        lines = [
            "measure --model toy",
            "check --model toy --soak 1s",
            "--model toy,toy --dry-run",
            "--compare-model toy --dry-run -- python3 train.py --bs {batch_size=4}",
        ]
        for count, line in enumerate(lines, 1):
            shutil.rmtree(self.folder / "cache", ignore_errors=True)
            self.start(line).communicate()
            self.assertEqual(self.builds(), count, line)

    def test_commands_that_need_no_worker_build_none(self):
        shutil.copy(SCRIPTED_COMMAND, self.folder / "train.py")
        command = "-- python3 train.py --bs {batch_size=4} --ranks {replicas=2}"
        self.finish(self.start(f"--max-probes 2 {command}"))
        for line in ("hardware", "results", "--help", "completion bash"):
            self.finish(self.start(line))
        self.assertIn(
            '"collectives"', self.start(f"check --json --soak 1s {command}").communicate()[0]
        )
        self.assertEqual(self.start("complete --model ''").communicate()[0], "")
        self.assertEqual(self.calls(), [])

    def test_other_sources_or_another_pytorch_get_another_worker_and_a_move_does_not(self):
        self.finish(self.start("models"))
        with (self.sources / "probes/steps/protocol.h").open("a") as header:
            header.write("\n")
        self.finish(self.start("models"))
        make_torch(self.torch, "2.11.0+cu130")
        self.finish(self.start("models"))
        self.prefix = self.prefix.rename(self.folder / "moved")
        self.finish(self.start("models"))
        self.assertEqual((self.builds(), len(self.workers())), (3, 3))

    def test_a_kept_worker_that_does_not_load_on_this_host_is_built_again(self):
        self.finish(self.start("models"))
        (worker,) = self.workers()
        worker.write_bytes(worker.read_bytes().replace(b"libc.so.6", b"libc.so.9"))
        self.finish(self.start("models"))
        self.assertEqual(self.builds(), 2)

    def test_of_two_at_once_one_builds_and_the_other_waits(self):
        (self.folder / "hold").touch()
        first = self.start("models")
        self.assertTrue(eventually(self.calls))
        second = self.start("models")
        self.assertIn("Waiting for another autotune", second.stderr.readline())
        (self.folder / "hold").unlink()
        self.assertEqual(self.finish(first), self.finish(second))
        self.assertEqual(self.builds(), 1)

    def test_a_build_that_is_interrupted_or_killed_leaves_nothing_in_the_way(self):
        (self.folder / "hold").touch()
        for number, status in ((signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)):
            (self.folder / "calls").write_text("")
            tune = self.start(TOY)
            self.assertTrue(eventually(self.calls))
            tune.send_signal(number)
            self.finish(tune, status)
            for call in self.calls():
                traces = [Path(f"/proc/{call['pid']}"), Path(call["words"][-1]).parent]
                self.assertTrue(eventually(lambda t=traces: not any(map(Path.exists, t))), traces)
            self.assertEqual(self.workers(), [])
        (self.folder / "hold").unlink()
        self.finish(self.start(TOY))

    def test_every_source_is_compiled_and_finds_its_headers_in_the_installation(self):
        self.environment |= {"AUTOTUNE_TORCH": sys.executable, "PREPROCESS": "1"}
        self.finish(self.start("models"))
        for folder in ("models", "probes/worker"):
            for source in (ROOT / folder).rglob("*.cc"):
                self.assertTrue((self.sources / source.relative_to(ROOT)).exists(), source)
        (self.sources / "probes/steps/protocol.h").unlink()
        self.assert_refused("models", "probes/steps/protocol.h: No such file")


class WhatIsMissing(WithSources):
    def test_a_compiler(self):
        self.environment["TROUBLE"] = "old"
        self.assert_refused(TOY, "stand-in 4.8.5 cannot build C++20 (unrecognized command line")
        self.environment |= {"CXX": "", "PATH": str(self.folder)}
        self.assert_refused(TOY, "g++ is not installed. Install one with `apt install g++`")

    def test_the_compilers_own_error_is_shown(self):
        self.environment["TROUBLE"] = "error"
        self.assert_refused(TOY, "bert.cc:3:1: error: no such module")
        self.assertEqual(self.workers(), [])

    def test_pytorch(self):
        make_torch(self.torch, "2.9.1")
        self.assert_refused(TOY, "torch is 2.9.1. Run `pip install 'torch>=2.10'`")
        self.environment["AUTOTUNE_TORCH"] = "/absent"
        self.assert_refused(TOY, "AUTOTUNE_TORCH=/absent is neither a libtorch folder nor")
        self.environment |= {"AUTOTUNE_TORCH": "", "PATH": str(self.folder)}
        self.assert_refused(TOY, "python3 has none. Run `pip install 'torch>=2.10'`")

    def test_the_python_beside_autotune_comes_before_python3(self):
        self.environment["AUTOTUNE_TORCH"] = ""
        on_path = self.folder / "path/python3"
        beside = self.prefix / "bin/python3"
        for python, version in ((on_path, "2.3.0"), (beside, "2.4.0")):
            python.parent.mkdir(exist_ok=True)
            packages = shlex.quote(str(make_torch(self.folder / version / "torch", version).parent))
            python.write_text(f'#!/bin/sh\nPYTHONPATH={packages} exec {sys.executable} "$@"\n')
            python.chmod(0o755)
            self.environment["PATH"] = str(on_path.parent)
            self.assert_refused(TOY, f"torch is {version}")

    def test_headers(self):
        (self.torch / "include/ATen/ATen.h").unlink()
        self.assert_refused(TOY, "ATen/ATen.h, which this PyTorch lacks. Run `pip install")

    def test_a_cuda_wheel_is_built_with_the_headers_that_came_with_it(self):
        (self.torch / "lib/libtorch_cuda.so").touch()
        headers = {
            "nvidia/cu13": ["cuda_runtime_api.h", "cublas_v2.h", "cusparse.h", "cusolverDn.h"],
            "nvidia/nccl": ["nccl.h"],
            "triton/backends/nvidia": ["crt/host_config.h", "cuda_runtime_api.h"],
        }
        folders = [self.torch.parent / package / "include" for package in headers]
        for folder, names in zip(folders, headers.values(), strict=True):
            for name in names:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).touch()
        self.finish(self.start("models"))
        (words, *_) = (call["words"] for call in self.calls() if "-idirafter" in call["words"])
        named = [word for word in dict.fromkeys(words) if Path(word) in folders]
        self.assertEqual(named, list(map(str, folders)))
        self.assertIn("-DUSE_C10D_NCCL", words)

    def test_a_cache_that_can_be_written(self):
        (self.folder / "cache").touch()
        self.assert_refused(TOY, "Not a directory. Set XDG_CACHE_HOME")
        self.assertEqual(self.calls(), [])


class Checkout(Cli):
    """./autotune, with a stand-in for scripts/build that copies programs."""

    def test_the_worker_is_set_up_only_when_it_is_needed(self):
        (self.folder / "scripts").mkdir()
        (self.folder / ".build/release/bin").mkdir(parents=True)
        shutil.copy(ROOT / "autotune", self.folder)
        shutil.copy(SCRIPTED_COMMAND, self.folder / "train.py")
        build = self.folder / "scripts/build"
        build.write_text(
            '#!/bin/sh\necho "$*" >>built\necho "building $*"\n'
            f'[ "$1" = autotune ] && from={AUTOTUNE} || from={BIN}/scripted_worker\n'
            'cp "$from" ".build/release/bin/$1"\n'
        )
        build.chmod(0o755)
        self.script()
        self.environment |= {"AUTOTUNE_WORKER": "", "AUTOTUNE_BUILD_DIR": ""}

        def targets_built_by(line):
            (self.folder / "built").write_text("")
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            tune = self.spawn(["./autotune", *line.split()], cwd=self.folder, **pipes)
            self.assertIn("best", json.loads(self.finish(tune)))
            return (self.folder / "built").read_text().split()

        command = "--json --max-probes 2 -- python3 train.py --bs {batch_size=4}"
        self.assertEqual(targets_built_by(command), ["autotune"])
        self.assertEqual(targets_built_by(TOY), ["autotune", "autotune-probe"])


if __name__ == "__main__":
    unittest.main()
