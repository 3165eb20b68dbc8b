import sys
import unittest

from cli import Cli

ONE_GIB = f"prlimit --data={1 << 30}"
HEADER = "batch_size,step_seconds\n"


class Limits(Cli):
    """Each refusal is made with a gibibyte of memory."""

    def refuses(self, line, text, cause):
        (self.folder / "f").write_text(text)
        self.assert_refused(line, cause, prefix=ONE_GIB)

    def test_yaml(self):
        laughs = "a0: &a0 [x]\n" + "".join(
            f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)
        )
        for line in ("--job f", "report f"):
            self.refuses(line, laughs, "f:7: with any aliases written out")
            self.refuses(line, f"a: &a {'x' * 10**6}\nb: [{'*a,' * 9}]", "f:2: with any aliases")
            self.refuses(line, "a: &a [*a]", "f:1: an alias stands within")
            self.refuses(line, "a: " + "[" * 400_000, "32 levels")
            self.refuses(line, "a: " + "[" * 4_000_000, "500000 values")
            self.refuses(line, "a:\n" + "- " * 2_000_000, "32 levels")
            self.refuses(line, "a:\n" + "- 1\n" * 600_000, "500000 values")
            self.refuses(
                line, "".join(f"k{n}: 1\n" for n in range(2000)), "f:1001: a mapping passes"
            )
            self.refuses(line, "#" * (5 << 20), "larger than the limit of 4.00 MiB")
        self.refuses("--job f", f"? {'x' * 4_000_000}\n: 1", "unknown option")
        self.assert_refused("--job /dev/zero", "larger than the limit", prefix=ONE_GIB)

    def test_tables(self):
        wide = "batch_size,step_seconds," + ",".join(f"knob{n}" for n in range(98))
        self.refuses(
            "--replay f", wide + "\n1,1" * 100_001, "f:100002: there are more than the limit"
        )
        self.refuses("--replay f", wide + ",x" * 901, "f:1: there are more than the limit of 1000")
        self.refuses("--replay f", wide + ",x" * 900 + "\n1" * 10_001, "limit of 10000000 cells")
        varied = wide + ",a,b\n" + "1," * 102 + "\n" + "2," * 102
        self.refuses("--replay f", varied, "f:1: more than the limit of 100 columns are knobs")
        self.refuses("--replay f", HEADER + "," * (60 << 20) + "1", "f:2: '1' stands in column")
        self.refuses("--replay f", HEADER + '"' * (60 << 20) + '"', "f:2: a quotation mark")
        self.assert_refused("--replay /dev/zero", "larger than the limit of 64", prefix=ONE_GIB)

    def test_the_space(self):
        def knobs(count, values):
            listed = ",".join(map(str, range(1, values + 1)))
            sets = [f"--set=k{n}={listed}" for n in range(count)]
            return ["--dry-run", *sets, "--", "true", *(f"{{k{n}}}" for n in range(count))]

        self.assert_refused(knobs(40, 1000), "more than 2000000 mixes", prefix=ONE_GIB)
        self.assert_refused(knobs(1, 1001), "the limit of 1000 values", prefix=ONE_GIB)

    def test_a_childs_output(self):
        measured = self.run_json("measure --json -- yes", status=1, prefix=ONE_GIB)
        self.assertIn("its output passed the limit of 256 MiB", measured["probes"][0]["message"])
        (log,) = self.folder.glob("state/autotune/logs/*")
        self.assertEqual(log.stat().st_size, 4 << 20)

        endless = """import os, socket
line = socket.socket(socket.AF_UNIX)
line.connect(os.environ["AUTOTUNE_SOCKET"])
while True: line.sendall(b"[" * 4096)"""
        measured = self.run_json(
            ["measure", "--json", "--", sys.executable, "-c", endless], 1, ONE_GIB
        )
        self.assertIn("malformed event", measured["probes"][0]["message"])


if __name__ == "__main__":
    unittest.main()
