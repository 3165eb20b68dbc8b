import re
import subprocess
import unittest

from cli import ROOT, finding
from installed import Installed


class Distributions(Installed):
    def site_packages(self):
        return next(self.prefix.glob("lib/python3*/site-packages"))

    def test_the_archive(self):
        subprocess.run([ROOT / "scripts/install", "--archive", self.folder], check=True)
        (archive,) = self.folder.glob("autotune-*.tar.gz")
        self.prefix.mkdir()
        subprocess.run(
            ["tar", "-xf", archive, "-C", self.prefix, "--strip-components=1"], check=True
        )
        self.assert_tunes_a_model()
        self.assert_tunes_a_command()

    def test_a_wheel_built_without_pytorch_brings_its_own_and_warns_of_another(self):
        self.pip("wheel", "--quiet", "--wheel-dir", self.folder, ROOT)
        self.pip("install", "--quiet", *self.folder.glob("autotune-*.whl"))
        self.assertEqual(finding(self.assert_tunes_a_model(), "other_torch"), "")
        self.assert_tunes_a_command()

        other = self.site_packages() / "torch"
        other.mkdir()
        (other / "__init__.py").touch()
        (other / "version.py").write_text("__version__ = '2.4.1+cpu'\n")
        self.assertIn("has 2.4.1+cpu", finding(self.assert_tunes_a_model(), "other_torch"))

    def test_an_install_from_git_uses_the_pytorch_that_is_there_and_refuses_another(self):
        pinned = re.search(r"pytorch=([\d.]+)", (ROOT / "tests/environment.yml").read_text())[1]
        self.pip("install", "--quiet", f"torch=={pinned}")
        self.pip("install", "--quiet", f"git+{ROOT.as_uri()}")
        self.assertEqual(list(self.prefix.glob("lib/autotune/*/libtorch*")), [])
        self.assert_tunes_a_model()

        version = self.site_packages() / "torch/version.py"
        version.write_text(version.read_text().replace(pinned, "2.4.1"))
        refusal = self.autotune("--model mlp", status=2)
        self.assertRegex(refusal, rf"built for PyTorch {pinned}.* is 2.4.1.* `pip install")
        self.assert_tunes_a_command()


if __name__ == "__main__":
    unittest.main()
