"""What people type and do on their first day."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import unittest

from cli import AUTOTUNE, SCRIPTED_COMMAND, Cli, finding
from sandboxed import Sandboxed

TRAIN = shlex.join([sys.executable, str(SCRIPTED_COMMAND)])
PINNED = "--threads 1 --allocator default"


class OrdinaryUse(Cli):
    def printed(self, line, status=0):
        process = self.start(line)
        out, err = process.communicate()
        self.assertEqual(process.returncode, status, out + err)
        return out + err

    def write_printer(self, line, count=10**6):
        (self.folder / "other.py").write_text(
            f"import time\nfor step in range({count}):\n    print(f{line!r})\n    time.sleep(0.05)"
        )
        return f"{sys.executable} other.py"

    def in_shell(self, line):
        shell = self.spawn(["bash", "-c", f"{shlex.quote(str(AUTOTUNE))} {line}"], cwd=self.folder)
        return shell.wait()

    def test_a_program_whose_steps_are_not_seen_is_offered_the_metric_that_reads_it(self):
        command = self.write_printer("step {step}: loss 0.3, 1,250.5 images/sec")
        said = self.printed(f"-- {command}", status=1)
        self.assertIn("no steps were seen", " ".join(said.split()))
        offer = re.findall(r"^ +(--metric .*)", said, re.M)[-1]
        (probe,) = self.run_json(f"measure --json {offer} -- {command}")["probes"]
        self.assertAlmostEqual(probe["samples_per_second"], 1250.5, places=2)
        short = self.write_printer("took 0.5 sec/step", count=1)
        self.assertIn("--metric-unit s/step", self.printed(f"measure -- {short}", status=1))

    def test_a_progress_bar_before_the_training_is_waited_for(self):
        for line, flags in (
            ("Tokenizing batch {step}: 900.1 samples/s", ""),
            ("batch {step}: 900.1 samples/s", "--startup-timeout 5m"),
        ):
            wrapper = shlex.quote(f"{self.write_printer(line, count=90)} && {TRAIN}")
            (probe,) = self.run_json(f"measure --json {flags} -- sh -c {wrapper}")["probes"]
            self.assertEqual(probe["status"], "ok")

    def test_placeholders_take_the_usual_names_of_knobs_and_precisions(self):
        self.environment["RECORD"] = str(self.folder / "record")
        typed = "--bs {bs=8} -j {num_workers=2} --dtype {precision=bfloat16} --name run_{bs}"
        self.printed(f"measure --allow-writes --precision bf16,fp32 -- {TRAIN} {typed}")
        self.assertEqual(
            sorted(" ".join(run["argv"]) for run in self.started()),
            [f"--bs 8 -j 2 --dtype {name} --name run_{{bs}}" for name in ("bfloat16", "float32")],
        )
        self.assertIn("--set lr=A,B", self.printed(f"measure -- {TRAIN} --lr {{lr=0.1}}"))
        self.assert_refused(f"-- {TRAIN} {{precision=bf16-mixed}}", "--map precision:fp32=WORD")

    def test_a_command_without_the_two_dashes_is_shown_with_them(self):
        self.assert_refused("python train.py --bs 8", "autotune -- python train.py --bs 8")
        for line in ("--budget 1m python train.py", "check python train.py", "plan ./train.sh"):
            self.assert_refused(line, "goes after --")

    def test_measure_times_each_value_that_is_mapped(self):
        mapped = "--map way:slow= --map 'way:fast=--speed 2'"
        for more, ways in (("", ["fast", "slow"]), ("--set way=fast", ["fast"])):
            probes = self.run_json(f"measure --json {mapped} {more} -- {TRAIN} {{way=slow}}")
            self.assertEqual(sorted(probe["config"]["way"] for probe in probes["probes"]), ways)

    def test_of_two_near_names_the_one_with_the_same_letters_is_suggested(self):
        for typed, meant in (("vgg61", "vgg16"), ("vgg91", "vgg19"), ("resnet05", "resnet50")):
            self.assert_refused(f"--model {typed}", f"did you mean '{meant}'")

    def test_settings_that_are_named_like_secrets_stay_in_the_tuned_command(self):
        self.environment |= {"MY_KEY": "imagenet", "OTHER_KEY": "f00Ba4f00Ba4"}
        settings = {"BATCH_PER_PASS": "{batch_size=32}", "MAX_TOKEN": "512", "SORT_KEY": "val_loss"}
        flags = " ".join(f"--env {name}={value}" for name, value in settings.items())
        flags += " --env DB_PASS=1234 --env TOKEN=123456 --env API_KEY=lowercase"
        line = f"--json --max-probes 1 {flags} -- {TRAIN} --data imagenet --key f00Ba4f00Ba4"
        workload = self.run_json(line)["workload"]
        self.assertEqual(workload["env"], settings | dict.fromkeys(["DB_PASS", "TOKEN", "API_KEY"]))
        self.assertEqual(workload["command"][-3:], ["imagenet", "--key", "${OTHER_KEY}"])

    def test_a_run_for_comparison_ends_with_the_budget(self):
        line = f"--budget 6s {PINNED} --synthetic-args '--do hang' -- {TRAIN}"
        self.assertRegex(" ".join(self.printed(line).split()), "did not run: .*--budget")

    def test_a_metric_that_backtracks_is_given_up_and_one_that_looks_ahead_works(self):
        command = self.write_printer(60 * "a" + "!x 5 b 7 c", count=100)
        said = self.printed(f"measure --metric '(?:a+)+a?(?:a*)*x([0-9]+)' -- {command}", status=1)
        self.assertIn("backtracks without end", " ".join(said.split()))
        (probe,) = self.run_json(f"measure --json --metric '([0-9])(?= c)' -- {command}")["probes"]
        self.assertAlmostEqual(probe["samples_per_second"], 7)

    def test_closed_streams_and_a_reader_that_hangs_up_cost_no_tuned_file(self):
        for name, streams in (("a", "<&- >&- 2>&-"), ("b", "2>&1 | head -1 >/dev/null")):
            line = f"-o {name}.yaml --max-probes 1 -- {TRAIN} {streams}"
            self.assertEqual(self.in_shell(line), 0)
            self.assertIn("\nconfig:", (self.folder / f"{name}.yaml").read_text())

    def test_a_line_of_the_store_that_is_of_another_type_or_very_deep_is_passed_over(self):
        line = f"--json --batch-size 16,32 {PINNED} -- {TRAIN} --bs {{batch_size=32}}"
        best = self.run_json(line)["best"]["config"]
        (store,) = self.folder.glob("state/autotune/*.jsonl")
        deep = 200_000 * "[" + 200_000 * "]"
        odd = ["[]", '"x"', "7", '{"record": 3}', '{"record": "probe", "result": []}', deep]
        odd += [
            '{"format": "x"}',
            f'{{"record": "probe", "result": {{"config": {{"a": {deep}}}}}}}',
        ]
        odd += [f'{{"record": "key", "key": {deep}}}', json.dumps({"format": deep})]
        store.write_text(store.read_text() + "\n".join(odd) + "\n")
        self.assertEqual(self.run_json(line)["best"]["config"], best)
        self.printed("results")

    def test_a_pinned_knob_is_neither_counted_nor_drawn_for_the_baselines_sake(self):
        self.script()
        flags = "--model toy --batch-size 32 --replicas 1 --threads 1 --baseline threads=2"
        said = " ".join(self.printed(f"{flags} --allocator default,retain").split())
        tried, configs = map(int, re.search(r"tried (\d+) of (\d+) configs? and", said).groups())
        self.assertLessEqual(tried, configs)
        self.assertNotIn("by threads", said)

    def test_the_short_help_fits_one_screen(self):
        commands = self.printed("complete ''").split()
        overview = self.printed("--help")
        self.assertEqual(re.findall(r"^  (\w+)  ", overview, re.M), commands)
        for text in (overview, *(self.printed(f"{command} -h") for command in commands)):
            self.assertIn("autotune", text)
            self.assertLess(len(text.splitlines()), 24, text)
        self.assertIn("--rehearse", self.printed("help tune"))

    def test_a_failing_scripts_colours_are_left_out(self):
        code = shlex.quote(r"raise SystemExit('\x1b[36mno such \x1b[1;31mfile\x1b[0m')")
        tune = self.run_json(f"--json -- {sys.executable} -c {code}", status=1)
        self.assertIn("| no such file\n", finding(tune, "nothing_measured"))


class InTheSandbox(Sandboxed):
    def test_a_unix_socket_in_the_project_can_be_reached(self):
        (self.project / "run").mkdir()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.project)
        with socket.socket(socket.AF_UNIX) as server:
            server.bind("run/data.sock")
            server.listen()
            probe, _ = self.probe(
                "import socket; socket.socket(socket.AF_UNIX).connect('run/data.sock')"
            )
        self.assertEqual(probe["status"], "ok")

    def test_an_error_that_the_sandbox_can_cause_names_it(self):
        self.write("old/file", "")
        self.environment["AUTOTUNE_SANDBOX"] = "read-only"
        probe, _ = self.probe("os.rename('old', 'new')", status=1)
        self.assertIn("autotune's sandbox is the cause", probe["message"])
        probe, _ = self.probe("import absent", status=1)
        self.assertNotIn("sandbox", probe["message"].rpartition("log:")[2])

    @unittest.skipUnless(os.geteuid() == 0, "only root can make a folder of another owner")
    def test_a_probe_can_write_to_a_folder_of_the_users_group(self):
        user, colleague, group = 4242, 4243, 4244
        self.write("shared/runs/old.log", "")
        subprocess.run(["chown", "-R", f"{user}:{user}", self.folder], check=True)
        for path in (self.project / "shared", self.project / "shared/runs"):
            shutil.chown(path, colleague, group)
            path.chmod(0o2775)
        self.environment["HOME"] = str(self.folder)
        as_user = ["setpriv", f"--reuid={user}", f"--regid={user}", f"--groups={group}"]
        if subprocess.run([*as_user, AUTOTUNE, "--version"], capture_output=True).returncode:
            self.skipTest("no other user can start the program where it was built")
        probe, said = self.probe("open('shared/runs/new.log', 'w')", prefix=as_user)
        self.assertEqual(probe["status"], "ok")
        self.assertIn("has another owner or group", said)


if __name__ == "__main__":
    unittest.main()
