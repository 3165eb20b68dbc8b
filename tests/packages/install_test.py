import subprocess
import unittest

from cli import BIN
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
        self.assert_builds_the_embedded_example()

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
