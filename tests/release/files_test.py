import csv
import html
import json
import math
import re
import unittest

from released import RELEASE, Example, recorded

ANSWERS = recorded("answers.json")


def stored(workload, kind):
    (store,) = (RELEASE / workload).glob("*.jsonl")
    records = [json.loads(line) for line in store.read_text().splitlines()]
    return [record for record in records if record["record"] == kind]


def cut_to(now, then, tolerance=0):
    """`now` without the keys that `then` lacks, and with its numbers where they are near enough."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: cut_to(now[key], then[key], tolerance) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [cut_to(*pair, tolerance) for pair in zip(now, then, strict=True)]
    if isinstance(now, float) and isinstance(then, float):
        return then if math.isclose(now, then, rel_tol=tolerance) else now
    return now


class Files(Example):
    def assert_holds(self, now, then, tolerance=0):
        """A later release may add keys, and knobs to a config."""
        self.assertEqual(cut_to(now, then, tolerance), then)

    def assert_answers(self, topic, tolerance=0):
        for workload, topics in ANSWERS.items():
            self.install(workload)
            for line, then in topics.get(topic, {}).items():
                with self.subTest(workload=workload, line=line):
                    self.assert_holds(self.answer(line), then, tolerance)

    def assert_goes_on(self, workload, surveyed=0):
        self.install(workload)
        tuned = self.run_json(f"--job {workload}.yaml -o again.yaml --json")
        store = list((self.folder / "state/autotune").glob("*.jsonl"))
        self.assertEqual(len(store), 1, "the store's key has changed")
        then = [record["result"] for record in stored(workload, "probe")]
        self.assert_holds([run for run in tuned["probes"] if run.get("stored")], then[surveyed:])
        self.assert_holds(tuned["best"]["config"], stored(workload, "verdict")[0]["best"]["config"])
        self.assertTrue(tuned["confirmed"])
        return tuned

    def test_a_models_tune_goes_on_from_the_stored_probes(self):
        self.assert_goes_on("model")

    def test_a_tune_on_gpus_goes_on_from_the_stored_probes(self):
        self.assert_goes_on("gpus")

    def test_a_commands_finished_tune_only_confirms(self):
        # A command is always run once as it is today.
        tuned = self.assert_goes_on("command", surveyed=1)
        self.assertEqual(len(tuned["probes"]), len(stored("command", "probe")))

    def test_results_lists_the_stored_verdicts(self):
        self.assert_answers("results")

    def test_run_starts_the_same_command(self):
        self.assert_answers("run")

    def test_exports_are_the_same_text(self):
        self.assert_answers("export")

    def test_predictions_from_tuned_files_and_tables_stay_within_a_fifth(self):
        self.assert_answers("predict", tolerance=0.2)

    def test_job_files_give_the_same_workload_and_baseline(self):
        self.assert_answers("job")

    def test_replayed_tables_have_the_same_winner(self):
        self.assert_answers("replay")

    def test_check_soaks_the_tuned_config_at_its_speed(self):
        for workload in ANSWERS:
            with self.subTest(workload):
                self.install(workload)
                flags = "--steps 10" + (" --allow-writes" if workload == "command" else "")
                checked = self.run_json(f"check tuned.yaml --soak 0.3s --json {flags}")
                best = stored(workload, "verdict")[0]["best"]
                then = {key: best[key] for key in ("config", "status", "samples_per_second")}
                self.assert_holds(checked["soak"], then, tolerance=0.001)
                statuses = {check["name"]: check["status"] for check in checked["checks"]}
                self.assertEqual(statuses["throughput"], "pass")

    def test_the_report_has_the_verdict_and_the_config(self):
        for workload in ANSWERS:
            with self.subTest(workload):
                self.install(workload)
                self.answer("report tuned.yaml -o report.html")
                page = html.unescape((self.folder / "report.html").read_text())
                headline = (self.folder / "tuned.yaml").read_text().split("\n")[0]
                self.assertIn(re.search(r"Best: .*?\)", headline)[0], page)
                for knob, value in stored(workload, "verdict")[0]["best"]["config"].items():
                    self.assertRegex(page, rf">{knob}</t[dh]>\s*<td[^>]*>{value}<")

    def test_a_users_own_fused_and_compile_keep_any_values_as_they_were_spelt(self):
        for knob in ("fused", "compile"):
            for values in (["True", "False"], ["ON", "off"], [0, 1, 7], ["Apex-v2", "no_ne"]):
                with self.subTest(knob=knob, values=values):
                    listed = ",".join(map(str, values))
                    command = f"-- python3 train.py --with={{{knob}={values[0]}}}"
                    plan = self.run_json(f"--dry-run --json --set {knob}={listed} {command}")
                    self.assertCountEqual(plan["space"][knob], values)
                    self.assertEqual(plan["baseline_command"].split()[-1], f"--with={values[0]}")

                    rows = [(value, 8, 1 + index) for index, value in enumerate(values)]
                    with open(self.folder / "own.csv", "w") as file:
                        csv.writer(file).writerows([(knob, "batch_size", "step_seconds"), *rows])
                    asked = self.run_json(f"predict --json --from own.csv --set {knob}={listed}")
                    points = asked["predictions"]
                    self.assertCountEqual([point["config"][knob] for point in points], values)

    def test_a_placeholder_named_fused_is_text_unless_it_is_declared(self):
        plan = self.run_json("--dry-run --json -- python3 train.py {fused} {compile}")
        self.assertEqual(plan["baseline_command"], "python3 train.py '{fused}' '{compile}'")


if __name__ == "__main__":
    unittest.main()
