import html
import json
import re
import shutil
import subprocess
import sys
import unittest

from cli import ROOT, SCRIPTED_COMMAND, Cli
from hosts import SKIPPED

SCRIPT = "document.title='run'"
HOSTILE = f'</pre><img src=x onerror="{SCRIPT}"><script>{SCRIPT}</script>&lt;'
SECTIONS = [
    "verdict",
    "throughput",
    "memory",
    "scaling",
    "phases",
    "comparison",
    "findings",
    "probes",
    "host",
]


class Reports(Cli):
    def tune_on_gpus(self, flags=""):
        self.stand_in_gpus(gpus=2, bytes_per_sample=2e8)
        pins = "--precision fp32 --strategy replicated --bucket-mb 25 --baseline batch_size=4"
        return self.run_json(
            f"--model toy --gpus 2 {pins} --confirm-rounds 3 -o t.yaml --json {flags}"
        )


class Browser(Reports):
    def look(self):
        shutil.copy(ROOT / "tests/tuner/report_frames.html", self.folder / "frames.html")
        offline = ["unshare", "--user", "--map-current-user", "--net"]
        flags = "--headless --no-sandbox --disable-gpu --allow-file-access-from-files --dump-dom"
        command = [*offline, "chromium", *flags.split(), f"--user-data-dir={self.folder}/profile"]
        page = subprocess.check_output(
            [*command, (self.folder / "frames.html").as_uri()], text=True, stderr=subprocess.DEVNULL
        )
        return json.loads(html.unescape(re.search(r'<pre id="out">(.*?)</pre>', page, re.S)[1]))

    def test_the_page_is_whole_and_legible_wide_and_narrow(self):
        tuned = self.tune_on_gpus("--report report.html")
        wide, narrow = self.look()
        self.assertEqual((wide["side_by_side"], narrow["side_by_side"]), (True, False))
        for seen in (wide, narrow):
            self.assertEqual(seen["sections"], SECTIONS)
            self.assertEqual(
                [seen[k] for k in ("overflow", "fetched", "foreign", "clipped")], [0] * 4
            )
            self.assertGreaterEqual(seen["smallest_text"], 9)
            self.assertIn(f"{tuned['speedup']['ratio']:.2f}x the baseline", seen["text"])
            self.assertEqual(seen["dots"], sum(p["status"] == "ok" for p in tuned["probes"]))
            self.assertGreater(seen["bands"][0], 0)
            self.assertLessEqual({"limit", "ideal", "weak"}, set(seen["lines"]))
            baseline, best = seen["bars"]
            self.assertAlmostEqual(baseline / best, tuned["speedup"]["ratio"], delta=0.2)

    def test_the_users_text_stays_text(self):
        flags = ["--allocator", "default", "--threads", "1", "--set", "tag=<b>,<i>", "--json"]
        command = [sys.executable, SCRIPTED_COMMAND, "--bs", "{batch_size=8}", "{tag}", HOSTILE]
        self.run_json([*flags, "--batch-size", "8,16", "-o", "<i>.yaml", "--", *command])
        self.finish(self.start(["report", "<i>.yaml", "-o", "report.html"]))
        for seen in self.look():
            self.assertEqual(
                (seen["title"], seen["foreign"], seen["overflow"]), ("autotune: <i>.yaml", 0, 0)
            )
            self.assertIn("</script>&lt;", seen["text"])
            self.assertIn("autotune check '<i>.yaml' && autotune run '<i>.yaml'", seen["text"])


class Page(Reports):
    def test_every_kind_of_tuned_file_gives_one(self):
        (self.folder / "odd.csv").write_text("mode,step_seconds\na,1\nb,2\nc,\n")
        self.run_json("--replay odd.csv -o odd.yaml --json")
        files = [*ROOT.glob("tests/fixtures/*/*.yaml"), *ROOT.glob("configs/recommended/*/*.yaml")]
        for file in [*files, self.folder / "odd.yaml"]:
            self.finish(self.start(["report", file]))
            page = (self.folder / file.with_suffix(".html").name).read_text()
            self.assertEqual(re.findall(r' id="(\w+)"', page), SECTIONS)
            self.assertNotRegex(page, r"\b(nan|inf)\b")

    def test_it_says_that_the_config_was_edited_and_spares_the_tuned_file(self):
        text = (ROOT / "tests/fixtures/format1/command.tuned.yaml").read_text()
        (self.folder / "t.yaml").write_text(text.replace("batch_size: 16", "batch_size: 24", 1))
        self.finish(self.start("report t.yaml"))
        page = (self.folder / "t.html").read_text()
        self.assertIn("was edited to batch_size=24", page)
        self.assertIn("--bs 24", page)
        self.assert_refused("report t.yaml -o t.yaml", "would destroy the tuned file")


class Terminal(Cli):
    def test_the_verdict_has_a_curve_and_bars_in_proportion(self):
        self.script()
        line = "--model toy --cpus 1 --layout contiguous --allocator default --precision fp32"
        text = self.finish(self.start(f"{line} --batch-size 4,8,16 --baseline batch_size=8"))
        bars = dict(re.findall(r"^  (\w+) +([#-]+) ", text, re.M))
        self.assertEqual(
            [len(bars[row]) for row in ("8", "16", "best", "baseline")], [24, 48, 24, 48]
        )


class Trace(Cli):
    def test_each_rank_has_a_track_on_which_phases_fill_their_steps(self):
        self.run_json("measure --model mlp --replicas 2 --batch-size 8,16 --trace t.json --json")
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        names = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
        self.assertIn("batch_size=16", names[2])
        for track in ((1, 0), (1, 1), (2, 0), (2, 1)):
            slices = [e for e in events if e["ph"] == "X" and (e["pid"], e["tid"]) == track]
            self.assertLessEqual({"step", "compute", "sync", "update"}, {e["name"] for e in slices})
            now = end = slices[0]["ts"]
            for event in slices:
                self.assertAlmostEqual(event["ts"], now, delta=2)
                if event["name"] == "step":
                    end = event["ts"] + event["dur"]
                else:
                    now = event["ts"] + event["dur"]
                    self.assertLessEqual(now, end)


if __name__ == "__main__":
    if "Browser" in " ".join(sys.argv) and shutil.which("chromium") is None:
        print("skipped: chromium is not installed")
        sys.exit(SKIPPED)
    unittest.main()
