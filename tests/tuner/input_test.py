import re
import unittest

from cli import ROOT, Cli

TUNED = (ROOT / "tests/fixtures/format1/command.tuned.yaml").read_text()
JOB = "model: toy\nbatch_size: [8, 1000]\nbudget: 5400\nmemory_limit: 1500000000\n"
TABLE = """batch_size,step_seconds,memory_bytes,wall_seconds
8,0.5,8000000000,5400
1000,1.125,8589934592,2
"""
TYPED_TABLE = """My runs

Batch Size;Step-Seconds;MEMORY_BYTES;wall seconds
8;0,5;8GB;1h30m
;;;
1e3;1,125;8 GiB;00:00:02
"""
USES = {
    "job": "--job 'файл 1' --dry-run --json",
    "tuned": "export 'файл 1' --to torchrun --json",
    "table": "measure --replay 'файл 1' --json",
}


class AsPeopleWriteIt(Cli):
    def setUp(self):
        super().setUp()
        self.script()

    def result(self, kind, text, encoding="utf-8"):
        (self.folder / "файл 1").write_bytes(text.encode(encoding))
        document = self.run_json(USES[kind])
        document.pop("hardware", None)
        return document

    def refuses(self, kind, text, cause, encoding="utf-8"):
        (self.folder / "файл 1").write_bytes(text.encode(encoding))
        self.assert_refused(USES[kind], "файл 1:" + cause)

    def test_encodings_and_line_ends_change_nothing(self):
        for kind, text in (("job", JOB), ("tuned", TUNED), ("table", TABLE)):
            clean = self.result(kind, text)
            for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
                saved = "\ufeff" + text.replace("\n", "\r\n\r\n")
                self.assertEqual(self.result(kind, saved, encoding), clean, (kind, encoding))
            self.refuses(kind, "\n# café\n" + text, "2: this is not text in UTF-8", "cp1252")

    def test_a_job_file_takes_any_case_and_units(self):
        clean = self.result("job", JOB)
        for budget, limit in (("1h30m", "1.5GB"), ("01:30:00", "1,5 GB"), ("1,5 h", "1.5e9")):
            typed = f"Model: TOY\nBatch Size: 8, 1e3\nBUDGET: {budget}\nmemory-limit: {limit}\n"
            self.assertEqual(self.result("job", typed), clean)
        self.refuses("job", "model: toy\nbatch_size: 1,024\n", "2: batch_size: in '1,024' a comma")
        self.refuses("job", "model: toy\nmemory_limit: 1,500 MB\n", "2: memory_limit: expected")
        self.refuses("job", "model: toy\nbugdet: 1m\n", "2: unknown option 'bugdet'; did you mean")
        self.refuses("job", f"```yaml\n{JOB}```\n", "1: this is the fence of a Markdown code block")
        self.refuses("job", JOB + "Batch-Size: 8\n", "5: batch_size is given twice")
        self.refuses("job", "command: [a]\nenv:\n  A: 1\n  A: 2\n", "4: A is given twice")
        self.refuses("job", "model: toy\nbudget:\u00a01m\nseed: 1\n", "2: YAML needs plain spaces")
        self.refuses("job", "command: [a]\nenv:\n\tA: 1\n", "3: YAML needs plain spaces")

    def test_a_tuned_file_takes_any_case_and_ignores_no_key(self):
        typed = re.sub(
            r"^(config|format|workload|  batch_size|  directory):",
            lambda key: key[0].title().replace("_", " "),
            TUNED,
            flags=re.M,
        )
        typed = typed.replace("Size: 16", "Size: 1.6e1").replace(
            "allocator: default", "allocator: Default"
        )
        typed = typed.replace("step_seconds: 0.0085", "Step-Seconds: 8,5 ms")
        self.assertEqual(self.result("tuned", typed), self.result("tuned", TUNED))
        for clean, slip, cause in (
            ("  batch_size: 16", "  batchsize: 16", "6: unknown knob 'batchsize'; did you mean"),
            ("  batch_size: 16", "  batch_size: many", "6: batch_size must be a whole number"),
            ("  env:", "  evn:", "18: unknown key 'evn'; did you mean 'env'"),
            ("confirmed:", "confirmd:", "60: unknown key 'confirmd'"),
            ("hardware:", "Config: {}\nhardware:", "25: config is given twice"),
            ("format: 1\n", "format: 1\nthreads: 2\n", "3: unknown key 'threads'; knobs go under"),
        ):
            self.refuses("tuned", TUNED.replace(clean, slip, 1), cause)

    def test_no_slip_in_a_tuned_file_gets_past_its_reader(self):
        quoted = re.sub(r"(?<=: )[\d.]+$", r'"\g<0>"', TUNED, flags=re.M)
        self.assertEqual(self.result("tuned", quoted), self.result("tuned", TUNED))
        for entry in re.finditer(r"^ *\w+: (.+)", TUNED[: TUNED.index("\nbaseline:")], re.M):
            for value in ("x", "[]", "~"):
                text = TUNED[: entry.start(1)] + value + TUNED[entry.end(1) :]
                (self.folder / "t.yaml").write_text(text)
                export = self.start("export t.yaml --to sbatch")
                self.assertNotIn("json.exception", export.communicate()[1], entry[0])
                self.assertIn(export.returncode, (0, 2), entry[0])

    def test_a_table_takes_units_and_either_decimal_mark_but_does_not_guess(self):
        clean = self.result("table", TABLE)
        for separator in ";\t":
            self.assertEqual(self.result("table", TYPED_TABLE.replace(";", separator)), clean)
        self.refuses(
            "table", "batch_size;step_seconds\n8;0,5\n1.000;2\n", "3: in '1.000' the point may"
        )
        self.refuses(
            "table", "batch_size;step_seconds\n8;0.5\n1,000;2\n", "3: in '1,000' the comma may"
        )


if __name__ == "__main__":
    unittest.main()
