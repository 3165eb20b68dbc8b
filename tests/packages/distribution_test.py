import json
import re
import shutil
import subprocess
import sys
import unittest
import zipfile

from cli import BIN, ROOT, finding
from installed import Installed

# A wheel under the earlier name, which owns files that the present one has too.
EARLIER_FILES = {
    "autotune-0.1.0.data/data/bin/autotune": "",
    "autotune-0.1.0.data/data/bin/autotune-probe": "",
    "autotune-0.1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: autotune\nVersion: 0.1.0\n",
    "autotune-0.1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: false\n",
    "autotune-0.1.0.dist-info/RECORD": "",
}


class Distributions(Installed):
    def build_wheel(self):
        pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--wheel-dir", self.folder, ROOT]
        subprocess.run(pip, check=True)
        (wheel,) = self.folder.glob("train_autotune-*.whl")
        return wheel

    def test_the_archive_brings_its_own_pytorch_and_warns_of_another(self):
        subprocess.run([ROOT / "scripts/install", "--archive", self.folder], check=True)
        (archive,) = self.folder.glob("autotune-*.tar.gz")
        self.make_virtual_environment()
        subprocess.run(
            ["tar", "-xf", archive, "-C", self.prefix, "--strip-components=1"], check=True
        )
        self.assertEqual(finding(self.assert_tunes_a_model(), "other_torch"), "")
        self.assert_tunes_a_command()

        other = next(self.prefix.glob("lib/python3*/site-packages")) / "torch"
        other.mkdir()
        (other / "__init__.py").touch()
        (other / "version.py").write_text("__version__ = '2.4.1+cpu'\n")
        self.assertIn("has 2.4.1+cpu", finding(self.assert_tunes_a_model(), "other_torch"))

    def test_the_wheel_is_small_needs_no_pytorch_and_replaces_an_earlier_install(self):
        wheel = self.build_wheel()
        self.assertLess(wheel.stat().st_size, 20 << 20)
        earlier = self.folder / "autotune-0.1.0-py3-none-any.whl"
        with zipfile.ZipFile(earlier, "w") as archive:
            for name, text in EARLIER_FILES.items():
                archive.writestr(name, text)
        self.pip("install", "--quiet", earlier)
        self.pip("uninstall", "--quiet", "--yes", "autotune")
        self.pip("install", "--quiet", "--force-reinstall", "--no-index", wheel)

        self.assert_tunes_a_command()
        self.assert_builds_the_embedded_example()
        self.environment["AUTOTUNE_TORCH"] = str(self.prefix / "bin/python")
        self.assertIn("Run `pip install 'torch>=2.10'`", self.autotune("--model mlp", status=2))
        licenses = self.prefix / "lib/autotune/licenses"
        for package in ("*ceres*", "*hwloc*", "*jpeg*", "*pcre2*", "*yaml-cpp*", "nlohmann*"):
            self.assertGreater(max(p.stat().st_size for p in licenses.glob(f"{package}/*")), 500)

    def test_the_wheel_runs_on_the_glibc_of_its_tag_with_no_other_library_of_the_host(self):
        wheel = self.build_wheel()
        sysroot = next(BIN.parents[1].glob("portable/env/*/sysroot"), None)
        if sysroot is None:
            self.skipTest("without a conda, the wheel is built for this host's glibc")
        self.assertRegex(wheel.name, "-py3-none-manylinux_2_28_")
        self.pip("install", "--quiet", wheel)
        self.assertEqual(list(self.prefix.glob("lib/autotune/lib/*cholmod*")), [])
        glibc = sysroot / "lib64"
        loader = [next(glibc.glob("ld-linux*")), "--inhibit-cache", "--library-path", glibc]
        for program in ("bin/autotune", "lib/autotune/bin/bwrap", "lib/libautotune-search.so.1"):
            listed = subprocess.check_output([*loader, "--list", self.prefix / program], text=True)
            for path in re.findall(r"=> (.*) \(0x", listed):
                self.assertTrue(path.startswith((str(glibc), str(self.prefix))), listed)
        table = ROOT / "tests/benchmarks/sweeps/bert_tiny.csv"
        replay = [*loader, self.prefix / "bin/autotune", "--replay", table, "--json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.assertIn("best", json.loads(self.finish(self.spawn(replay, cwd=self.folder, **pipes))))

    def test_an_install_from_git_builds_the_worker_for_the_pytorch_that_is_there(self):
        pinned = re.search(r"pytorch=([\d.]+)", (ROOT / "tests/environment.yml").read_text())[1]
        self.pip("install", "--quiet", f"torch=={pinned}", f"git+{ROOT.as_uri()}")
        self.assertEqual(list(self.prefix.glob("lib/autotune/*/libtorch*")), [])
        self.assertEqual(self.assert_tunes_a_model()["hardware"]["versions"]["torch"], pinned)

        (self.folder / "images/a").mkdir(parents=True)
        shutil.copy(ROOT / "docs/plots/report.png", self.folder / "images/a")
        line = "measure --json --model resnet18 --image-size 32 --batch-size 2 --data images"
        self.assertEqual(json.loads(self.autotune(line))["probes"][0]["status"], "ok")


if __name__ == "__main__":
    unittest.main()
