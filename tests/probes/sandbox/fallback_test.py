import ctypes
import unittest

from cli import OWN_MOUNTS
from sandboxed import AS_IN_DOCKER, REFUSING, Sandboxed

SAVE = "with open('best.pt', 'w') as file: file.write('new')"
HAS_LANDLOCK = ctypes.CDLL(None).syscall(444, None, ctypes.c_size_t(0), 1) > 0


class Fallback(Sandboxed):
    def setUp(self):
        super().setUp()
        self.write("best.pt", "mine")

    def sandbox_line(self, prefix=()):
        (line,) = (x for x in self.probe(SAVE, prefix)[1].splitlines() if x.startswith("sandbox:"))
        self.assertIn("Not covered", line)
        return line

    def bubblewrap(self, script):
        program = self.folder / "bwrap"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        self.environment["AUTOTUNE_BWRAP"] = str(program)

    def test_an_overlay_comes_first(self):
        self.assertIn("overlay", self.sandbox_line())

    def test_the_true_cause_is_named(self):
        self.assertIn("container allows no namespaces", self.sandbox_line(AS_IN_DOCKER))
        limit = "echo 0 >/proc/sys/user/max_user_namespaces"
        switched_off = [
            *OWN_MOUNTS,
            "sh",
            "-c",
            f'{limit} && exec setpriv --bounding-set=-all "$@"',
        ]
        self.assertIn("user namespaces are switched off", self.sandbox_line([*switched_off, "sh"]))
        self.environment["AUTOTUNE_BWRAP"] = "missing"
        self.assertIn("bubblewrap is not installed", self.sandbox_line())
        refuse = 'case "$*" in *--overlay-src*) echo "bwrap: {}"; exit 1; esac'
        self.bubblewrap(refuse.format("Unknown option --overlay-src"))
        self.assertIn("older than 0.11", self.sandbox_line())
        self.bubblewrap(refuse.format("Can't make overlay mount: Invalid argument"))
        self.assertRegex(
            self.sandbox_line(), r"redirected.*file system \(\w+\) that takes no overlay"
        )

    def test_apparmor_is_named(self):
        self.bubblewrap("echo 'bwrap: setting up uid map: Permission denied'; exit 1")
        settings = "/proc/sys/kernel"
        ubuntu = (
            f"mount -t tmpfs none {settings} && "
            f'echo 1 >{settings}/apparmor_restrict_unprivileged_userns && exec "$@"'
        )
        self.assertIn("AppArmor", self.sandbox_line([*OWN_MOUNTS, "sh", "-c", ubuntu, "sh"]))

    @unittest.skipUnless(HAS_LANDLOCK, "the kernel has no Landlock")
    def test_without_ptrace_too_the_files_are_read_only(self):
        prefix = [*REFUSING, "namespaces,ptrace"]
        probe, err = self.probe(SAVE, prefix, status=1)
        self.assertIn("PermissionError", probe["message"])
        self.assertRegex(err, r"sandbox: your files are read-only.*ptrace.*\{scratch\}")
        self.probe("import tempfile; tempfile.mkstemp(); open('../kept/log', 'w')", prefix)
        self.assertTrue((self.kept / "log").exists())

    def test_with_no_means_at_all_nothing_is_run(self):
        prefix = [*REFUSING, "namespaces,ptrace,landlock"]
        self.assert_refused("measure -- touch project/new", "--allow-writes", prefix)
        self.assertFalse((self.project / "new").exists())

    def test_an_unknown_means_is_refused(self):
        self.environment["AUTOTUNE_SANDBOX"] = "redirct"
        self.assert_refused("measure -- true", "did you mean 'redirect'")


if __name__ == "__main__":
    unittest.main()
