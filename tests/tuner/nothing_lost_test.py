import json
import random
import re
import shutil
import time
import unittest
from pathlib import Path

from cli import OWN_MOUNTS, ROOT, Cli
from hosts import eventually

TUNE = "--model toy --cpus 2 --max-probes 8 --confirm-rounds 3 --json"


def in_small_disk(script):
    """A prefix that runs the script, with the command as "$@", where disk/ holds 256 KiB."""
    setup = "mkdir disk && mount -t tmpfs -o size=256k none disk"
    return [*OWN_MOUNTS, "sh", "-c", f"{setup} && {script}", "sh"]


class NothingLost(Cli):
    def stored_probes(self):
        results = self.run_json("results --json")["results"]
        return results[0]["probes"] if results else 0

    def test_sigkill_at_fifty_random_moments(self):
        self.script()
        began = time.monotonic()
        self.run_json(f"{TUNE} -o t.yaml")
        whole = time.monotonic() - began
        moments = random.Random(8)
        counts = set()
        for kill in range(50):
            if kill % 3 == 0:
                shutil.rmtree(self.folder / "state", ignore_errors=True)
            before = self.stored_probes()
            (self.folder / "record").write_text("")
            tune = self.start(f"{TUNE} -o t.yaml")
            time.sleep(moments.uniform(0, 0.8 * whole))
            tune.kill()
            searching = tune.communicate()[1].split("confirming")[0]
            shown = len(re.findall(r"^ +\d+ \d", searching, re.M))
            self.assertGreaterEqual(self.stored_probes(), before + shown)
            self.assertTrue(
                eventually(
                    lambda: not any(Path(f"/proc/{p['pid']}").exists() for p in self.started())
                )
            )
            self.finish(self.start("export t.yaml --to env"))
            counts.add(shown)
        self.assertGreater(len(counts), 2)
        self.assertTrue(self.run_json(f"{TUNE} -o t.yaml")["confirmed"])

    def test_two_tunes_that_share_a_store_both_finish(self):
        self.script()
        tunes = [self.start(f"{TUNE} -o t.yaml {flags}") for flags in ("", "--fresh")]
        for tune in tunes:
            self.assertTrue(json.loads(self.finish(tune))["confirmed"])
        (store,) = self.folder.glob("state/autotune/*.jsonl")
        records = [json.loads(line)["record"] for line in store.read_text().splitlines()]
        self.assertEqual(records.count("verdict"), 2)
        self.finish(self.start("report t.yaml"))

    def test_what_cannot_be_written_is_reported_before_any_probe(self):
        self.script()
        (self.folder / "file").touch()
        self.environment["RECORD"] = str(self.folder / "record")
        for workload in ("--model toy", "--allow-writes -- touch record"):
            for flag in ("-o", "--csv", "--report", "--trace", "--store"):
                self.assert_refused(f"{flag} file/x {workload}", "file/x")
            self.assert_refused(f"-o x --report ./x {workload}", "would both write")
        self.assertFalse((self.folder / "record").exists())

    def test_a_disk_that_is_nearly_full_keeps_the_earlier_file_and_no_half_of_a_new_one(self):
        self.script()
        earlier = "<!DOCTYPE html> Tuned by autotune"  # It passes for either kind of file.
        fill = f"echo '{earlier}' >disk/out && head -c 248k /dev/zero >disk/fill"
        report = f'{fill} && "$@" >stdout 2>stderr; echo $? $(ls -A disk) $(cat disk/out)'
        for line in (
            f"{TUNE} -o disk/out",
            ["report", ROOT / "tests/fixtures/format1/tuned.yaml", "-o", "disk/out"],
        ):
            self.assertEqual(
                self.finish(self.start(line, in_small_disk(report))), f"2 fill out {earlier}\n"
            )
            self.assertIn("No space left", (self.folder / "stderr").read_text())
            (self.folder / "disk").rmdir()
        self.assertEqual(self.stored_probes(), 8)

    def test_a_store_that_fills_up_costs_no_result(self):
        self.script()
        script = 'head -c 252k /dev/zero >disk/fill && "$@" 2>stderr'
        tuned = self.run_json(f"{TUNE} --store disk -o t.yaml", prefix=in_small_disk(script))
        self.assertTrue(tuned["confirmed"])
        self.assertIn("later probes are not stored", (self.folder / "stderr").read_text())

    def test_a_result_that_stdout_does_not_take_is_an_error(self):
        to_full = ["sh", "-c", '"$@" >/dev/full', "sh"]
        for line in (
            "hardware --json",
            ["export", ROOT / "tests/fixtures/format1/tuned.yaml", "--to", "env"],
        ):
            self.assert_refused(line, "cannot write the whole result", prefix=to_full)


if __name__ == "__main__":
    unittest.main()
