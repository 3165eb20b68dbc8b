import json
import shutil
import subprocess
import unittest

from cli import BIN, ROOT
from installed import Installed


class CMakeInstall(Installed):
    def test_the_programs_and_the_package_need_no_checkout_and_may_be_moved(self):
        first = self.folder / "first"
        subprocess.run(
            ["cmake", "--install", BIN.parent, "--prefix", first],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        first.rename(self.prefix)
        headers = sorted(path.name for path in self.prefix.glob("include/**/*.*"))
        self.assertEqual(headers, ["search.h", "steps.h"])
        self.assert_tunes_a_command()
        # A worker that was built for a Python's PyTorch comes without it.
        if not (self.prefix / "lib/autotune/worker-torch").exists():
            self.assert_tunes_a_model()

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

    def test_no_library_is_loaded_from_the_folder_that_a_user_runs_in(self):
        for library in ("libstdc++.so.6", "libc.so.6"):
            (self.folder / library).write_text("not a library")
        for program in ("autotune", "autotune-probe"):
            run = subprocess.run(
                [BIN / program, "--version"],
                cwd=self.folder,
                input="",
                capture_output=True,
                text=True,
            )
            self.assertNotIn("shared libraries", run.stderr)


if __name__ == "__main__":
    unittest.main()
