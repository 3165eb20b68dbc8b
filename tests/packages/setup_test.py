"""What scripts/setup asks for on each kind of host, with stand-ins for what would install it."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from cli import ROOT

STAND_INS = {
    "nvidia-smi": """
        [ -n "$DRIVER" ] || exit 9
        for capability in $CAPABILITIES; do
          case $1 in
            -L) echo "GPU 0: A card (UUID: GPU-0)" ;;
            --query-gpu=driver_version) echo "$DRIVER" ;;
            --query-gpu=compute_cap) echo "$capability" ;;
          esac
        done""",
    "uname": 'echo "$MACHINE"',
    "micromamba": 'mkdir -p "$4"; echo "CUDA=${CONDA_OVERRIDE_CUDA:-}" "$@" >>"$ASKED"',
    "cmake": 'echo cmake "$@" >>"$ASKED"',
    "apt-get": "exit 1",
    "dpkg-query": "printf installed",
}


class Setup(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in STAND_INS.items():
            (self.folder / name).write_text(f"#!/bin/sh\n{text}\n")
            (self.folder / name).chmod(0o755)

    def run_script(self, words, driver="", capabilities="", machine="x86_64", **more):
        """Returns the exit status, and the words of all that was asked for and said."""
        asked = self.folder / "asked"
        asked.write_text("")
        environment = {
            "PATH": f"{self.folder}:{os.defpath}",
            "AUTOTUNE_BUILD_DIR": str(self.folder / "work"),
            "ASKED": str(asked),
            "DRIVER": driver,
            "CAPABILITIES": capabilities,
            "MACHINE": machine,
        }
        command = [ROOT / "scripts" / words[0], *words[1:]]
        done = subprocess.run(command, env=environment | more, capture_output=True, text=True)
        return done.returncode, asked.read_text() + done.stderr

    def asked_by(self, *words, **host):
        status, text = self.run_script(words, **host)
        self.assertEqual(status, 0, text)
        return text

    def assert_refused(self, cause, **host):
        status, text = self.run_script(["setup"], **host)
        self.assertEqual(status, 2, text)
        self.assertIn(cause, text)
        self.assertNotIn("--prefix", text)

    def test_the_cuda_build_follows_the_driver_the_oldest_gpu_and_the_cpu(self):
        for driver, capabilities, machine, build in (
            ("", "", "x86_64", "cpu_*"),
            ("580.65.06", "9.0 9.0", "x86_64", "cuda13*_mkl_*"),
            ("580.65.06", "12.0 7.5", "x86_64", "cuda13*_mkl_*"),
            ("575.57.08", "9.0", "x86_64", "cuda12*_mkl_*"),
            ("525.60.13", "8.0", "x86_64", "cuda12*_mkl_*"),
            ("580.65.06", "10.0 7.0", "x86_64", "cuda12*_mkl_*"),
            ("580.65.06", "9.0", "aarch64", "cuda13*_generic_*"),
        ):
            with self.subTest(driver=driver, capabilities=capabilities, machine=machine):
                (self.folder / "work/env/specs").unlink(missing_ok=True)
                host = {"driver": driver, "capabilities": capabilities, "machine": machine}
                words = self.asked_by("setup", **host).split()
                (libtorch,) = (word for word in words if word.startswith("libtorch="))
                self.assertEqual(libtorch.split("=")[2], build)
                self.assertEqual("libcudnn<9.11" in words, "7.0" in capabilities)

    def test_a_login_node_gets_the_cuda_that_is_asked_for(self):
        self.assertRegex(self.asked_by("setup", AUTOTUNE_CUDA="1"), r"CUDA=13.0 .*=cuda13")
        self.assertRegex(self.asked_by("setup", AUTOTUNE_CUDA="12"), r"CUDA=12.0 .*=cuda12")
        host = {"driver": "470.57.02", "capabilities": "3.7"}
        self.assertIn("=cpu_*", self.asked_by("setup", AUTOTUNE_CUDA="0", **host))

    def test_where_no_build_fits_it_says_why_and_installs_nothing(self):
        self.assert_refused("driver is 470.57.02", driver="470.57.02", capabilities="8.0")
        self.assert_refused("capability 3.7, and conda", driver="535.1", capabilities="8.0 3.7")
        self.assert_refused("their compute capability", driver="535.1", capabilities="[N/A]")
        self.assert_refused("must be 0, 1, 12 or 13", AUTOTUNE_CUDA="yes")
        apt = {"AUTOTUNE_DEPS": "apt", "driver": "535.1"}
        self.assert_refused(
            "capability 6.1, and PyPI's PyTorch needs 7.0", capabilities="6.1", **apt
        )
        self.assert_refused("no PyTorch on aarch64", capabilities="9.0", machine="aarch64", **apt)

    def test_the_tuner_alone_takes_no_libtorch_whatever_the_gpus(self):
        asked = self.asked_by("build", "autotune", driver="470.57.02", capabilities="3.7")
        self.assertIn("ceres-solver", asked)
        self.assertIn("-DAUTOTUNE_WORKER=OFF", asked)
        self.assertNotIn("libtorch", asked)

        asked = self.asked_by("build", "autotune-probe")
        self.assertIn("libtorch", asked)
        self.assertNotIn("-DAUTOTUNE_WORKER=OFF", asked)
        self.assertNotIn("cmake -S", self.asked_by("build", "autotune"))

    def test_a_libtorch_that_was_downloaded_outlasts_a_set_up_of_the_tuner_alone(self):
        self.asked_by("setup")
        self.assertNotIn("--prefix", self.asked_by("setup", "--without-worker"))
        self.assertNotIn("--prefix", self.asked_by("build"))

    def test_a_solver_that_fails_is_quoted(self):
        (self.folder / "micromamba").write_text("#!/bin/sh\necho nothing provides it; exit 1\n")
        status, text = self.run_script(["setup"])
        self.assertEqual(status, 2)
        self.assertIn("nothing provides it", text)


if __name__ == "__main__":
    unittest.main()
