"""`plan` for Transformers configs, the table of GPUs, and what becomes of an estimate's file."""

import json
import sys
import unittest

from cli import ROOT, Cli, finding

MISTRAL = {
    "model_type": "mistral",
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "vocab_size": 32000,
}
MISTRAL_WEIGHTS = 7_241_732_096
TINY = MISTRAL | {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2}
FINE_TUNE = "--seq-len 4096 --batch-size 4 --precision bf16 --weights bf16 --recompute on"
TOY = "--model toy --precision fp32 --layout contiguous"


class Planning(Cli):
    def setUp(self):
        super().setUp()
        self.environment |= {"AUTOTUNE_PYTHON": sys.executable, "HF_HUB_OFFLINE": "1"}

    def plans(self, config, flags, status=0):
        (self.folder / "model").mkdir(exist_ok=True)
        (self.folder / "model/config.json").write_text(json.dumps(config))
        return self.run_json(f"plan --json --hf-model model {flags}", status)["plans"]


class Transformers(Planning):
    def test_a_full_fine_tune_holds_five_times_its_weights_and_an_l4_needs_a_change(self):
        l4, a100, h100 = self.plans(MISTRAL, f"--on l4,a100,h100 {FINE_TUNE}")
        self.assertEqual([plan["gpu"] for plan in (l4, a100, h100)], ["l4", "a100-80gb", "h100"])
        given = a100["baseline"]
        self.assertAlmostEqual(given["peak_allocated_bytes"] / (2 * MISTRAL_WEIGHTS), 5, places=2)
        self.assertAlmostEqual(sum(given["memory_parts"].values()) / given["memory_bytes"], 1, 4)
        self.assertTrue(given["fits"])
        self.assertEqual(a100["best"]["config"], given["config"] | {"fused": "on"})
        self.assertLess(h100["baseline"]["step_seconds"], given["step_seconds"])
        # Forward, again, and twice that backward: eight operations for each weight and token.
        self.assertGreater(given["step_seconds"], 7.5 * MISTRAL_WEIGHTS * 4 * 4096 / 312e12)

        self.assertEqual((l4["baseline"]["fits"], l4["best"]), (False, None))
        here, on_more = (estimate["config"] for estimate in l4["would_fit"])
        self.assertEqual((here["method"], here["replicas"]), ("lora", 1))
        self.assertEqual(here["batch_size"] * here["accumulation"], 4)
        self.assertEqual((on_more["method"], on_more["strategy"]), ("full", "sharded"))
        self.assertTrue(all(estimate["fits"] for estimate in l4["would_fit"]))
        self.assertEqual(len(list(self.folder.glob("*.tuned.yaml"))), 2)
        self.assertFalse((self.folder / "state").exists())

    def test_sharding_halves_a_peak_that_lies_in_the_update(self):
        (plan,) = self.plans(MISTRAL, f"--on a100 --gpus 2 --strategy sharded {FINE_TUNE}")
        peak = plan["baseline"]["peak_allocated_bytes"]
        self.assertAlmostEqual(peak / MISTRAL_WEIGHTS, 5, delta=0.1)

    def test_lora_trains_only_its_own_matrices_and_nothing_fitting_is_status_1(self):
        (plan,) = self.plans(MISTRAL, f"--on rtx3070 --method lora {FINE_TUNE}", status=1)
        adapters = 32 * 16 * (2 * (4096 + 4096) + 2 * (4096 + 1024))
        self.assertAlmostEqual(plan["baseline"]["memory_parts"]["optimizer"] / adapters, 8, 2)

    def test_encoders_experts_translators_and_image_models_are_traced(self):
        for config in (
            {"model_type": "bert", "architectures": ["BertModel"], "num_hidden_layers": 2},
            {"model_type": "t5", "num_layers": 2},
            {"model_type": "modernbert", "num_hidden_layers": 2},
            {"model_type": "vit", "num_hidden_layers": 2},
            TINY | {"model_type": "mixtral"},
        ):
            with self.subTest(config["model_type"]):
                (plan,) = self.plans(
                    config, "--on h100 --seq-len 32 --batch-size 4,400 --weights bf16"
                )
                self.assertEqual(plan["best"]["config"]["batch_size"], 400)

    def test_a_config_that_cannot_serve_is_refused_with_the_cause(self):
        for text, flags, cause in (
            ('{"model_type": "gpt2"}', "--seq-len 2000", "it has 1024 positions"),
            ('{"model_type": "gpt2", "n_head": 7}', "", "must be divisible"),
            ('{"model_type": "nonesuch"}', "", "nonesuch"),
            ('{"model_type": "whisper"}', "", "plan your script"),
            ("{", "", "not a valid JSON"),
        ):
            (self.folder / "config.json").write_text(text)
            self.assert_refused(f"plan --on l4 --hf-model config.json {flags}", cause)
        self.environment["AUTOTUNE_PYTHON"] = "false"
        self.assert_refused("plan --on l4 --hf-model .", "needs a Python with PyTorch")

    def test_check_really_trains_the_config_on_two_sharded_ranks(self):
        flags = "--gpus 2 --strategy sharded --batch-size 2 --accumulation 2 --precision fp32"
        self.plans(TINY, f"--on l4 --seq-len 16 -o t.yaml {flags}")
        self.stand_in_gpus(gpus=2)
        self.environment["GLOO_SOCKET_IFNAME"] = "lo"
        checked = self.run_json("check --json --soak 1s t.yaml", status=1)
        self.assertEqual(checked["soak"]["observed"]["global_batch"], 8)
        checks = {check["name"]: check for check in checked["checks"]}
        self.assertIn("the plan's estimate was", checks["throughput"]["message"])
        self.assertNotEqual(checks["loss"]["status"], "fail")
        self.assertIn("The command trained on the CPU", checks["hardware"]["message"])


class Gpus(Planning):
    def setUp(self):
        super().setUp()
        self.script(width=4096, bytes_per_sample=10**8)

    def test_a_gpu_is_known_by_any_of_its_spellings_and_a_slip_gets_a_suggestion(self):
        for typed, name in (
            ("A100_80GB", "a100-80gb"),
            ("'RTX 3090'", "rtx3090"),
            ("'NVIDIA H100 80GB HBM3'", "h100"),
            ("'NVIDIA GeForce RTX 4090'", "rtx4090"),
        ):
            (plan,) = self.run_json(f"plan --json --on {typed} {TOY}")["plans"]
            self.assertEqual(plan["gpu"], name)
        self.assert_refused(f"plan --on rtx3009 {TOY}", "did you mean 'rtx3090'")
        self.assert_refused(f"plan --on 'NVIDIA GeForce RTX 4090 Laptop GPU' {TOY}", "unknown GPU")

    def test_every_gpu_of_the_table_has_a_source(self):
        gpus = self.run_json("plan --list --json")["gpus"]
        self.assertGreater(len(gpus), 30)
        self.assertEqual([gpu["name"] for gpu in gpus if not gpu.get("source")], [])

    def test_a_users_gpu_takes_what_it_leaves_open_from_another(self):
        text = "\ufeffMy Card:\r\n  like: l4\r\n  Memory GiB: '48'\r\n"
        (self.folder / "mine.yaml").write_text(text)
        l4, mine = self.run_json(f"plan --json --gpu-file mine.yaml --on l4,my-card {TOY}")["plans"]
        self.assertEqual(mine["baseline"]["step_seconds"], l4["baseline"]["step_seconds"])
        # The context and 8% of slack come on top of the activations.
        self.assertEqual(mine["largest_batch_size"], (48 * 2**30 - 700 * 2**20) // 1.08e8)
        for text, cause in (
            ("x:\n  memory_gib: 8\n", "x: it needs memory_gb_per_second"),
            ("x:\n  like: l4\n  memory_gib: 8 GB\n", "mine.yaml:3: memory_gib must be a number"),
            ("x:\n  like: l4\n  memory_gb: 8\n", "did you mean 'memory_gib'"),
            ("memory_gib: 8\n", "expected a GPU's name"),
        ):
            (self.folder / "mine.yaml").write_text(text)
            self.assert_refused("plan --list --gpu-file mine.yaml", cause)

    def test_every_config_does_the_same_work_and_each_gpu_is_paid_for(self):
        line = f"plan --json --on t4,h100 --gpus 2 --steps 1024 --price 0.5,$3 {TOY}"
        for plan, price in zip(self.run_json(line)["plans"], (0.5, 3), strict=True):
            self.assertGreater(plan["best"]["config"]["batch_size"], 16)
            for estimate in (plan["baseline"], plan["best"]):
                samples = estimate["run_seconds"] * estimate["samples_per_second"]
                self.assertAlmostEqual(samples / (1024 * 16 * 2), 1, places=3)
                self.assertAlmostEqual(
                    estimate["cost"] * 3600 / estimate["run_seconds"], 2 * price, 3
                )

    def test_limits_hold_and_the_least_change_keeps_the_global_batch(self):
        (plan,) = self.run_json(f"plan --json --on t4 --global-batch 600 {TOY}")["plans"]
        best = plan["best"]["config"]
        self.assertEqual(best["batch_size"] * best["accumulation"], 600)
        (plan,) = self.run_json(f"plan --json --on t4 --batch-size 600 {TOY}", status=1)["plans"]
        (changed,) = (estimate["config"] for estimate in plan["would_fit"])
        self.assertEqual(
            changed, plan["baseline"]["config"] | {"batch_size": 120, "accumulation": 5}
        )

    def test_bad_options_are_refused_before_anything_is_traced(self):
        for flags, cause in (
            (TOY, "say which GPUs"),
            ("--on l4", "say what to plan"),
            (f"--on l4,L4 {TOY}", "lists l4 twice"),
            (f"--on l4 --threads 4 {TOY}", "threads has no part in an estimate"),
            (f"--on l4 --price 2 {TOY}", "it needs --steps"),
            (f"--on l4 --steps 9 --price 2,50 {TOY}", "one price for each GPU"),
            (f"--on l4 --method lora {TOY}", "it needs --hf-model"),
            (f"--on l4 --recompute on {TOY}", "no knob recompute"),
            ("--on l4 --hf-model . --model toy", "no meaning beside --hf-model"),
        ):
            self.assert_refused(f"plan {flags}", cause)


class Files(Planning):
    def setUp(self):
        super().setUp()
        self.stand_in_gpus(gpus=2, width=1 << 16, bytes_per_sample=10**8)
        self.environment["STAND_IN_GPU"] = "t4"

    def checks(self, name):
        checked = self.run_json(f"check --json --soak 0.3s {name}")
        self.assertIn("nothing in it was measured", finding(checked, "estimate"))
        return {check["name"]: (check["status"], check["message"]) for check in checked["checks"]}

    def test_check_holds_the_estimate_against_the_real_host(self):
        self.finish(self.start(f"plan --on t4,h100 --batch-size 64 -o out {TOY}"))
        checks = self.checks("out/estimate-toy-1x-h100.tuned.yaml")
        self.assertIn("is Tesla T4, and the plan was for the h100", checks["hardware"][1])
        self.assertEqual(checks["throughput"][0], "warn")
        self.assertIn("A step takes 650 ms, and the plan's estimate was", checks["throughput"][1])
        self.assertNotIn(
            "the plan was for", self.checks("out/estimate-toy-1x-t4.tuned.yaml")["hardware"][1]
        )

    def test_an_estimate_is_called_one_wherever_it_goes_and_never_predicts(self):
        self.finish(self.start(f"plan --on t4 -o t.yaml --report plan.html {TOY}"))
        self.assertRegex((self.folder / "t.yaml").read_text(), "^# Estimated by autotune plan")
        self.finish(self.start("report t.yaml -o again.html"))
        self.assertEqual(
            *((self.folder / name).read_text() for name in ("plan.html", "again.html"))
        )
        self.assertIn("not measurements", (self.folder / "plan.html").read_text())
        self.assertIn("is an estimate", self.start("export t.yaml --to deepspeed").communicate()[1])
        self.assert_refused("predict --from t.yaml", "predict needs measurements")
        self.assertFalse((self.folder / "state").exists())

    def test_a_stored_estimate_opens(self):
        stored = ROOT / "tests/fixtures/estimate/format1/lora.tuned.yaml"
        exported = self.run_json(["export", stored, "--to", "transformers", "--json"])
        self.assertIn("per_device_train_batch_size", exported["text"])
        self.finish(self.start(["report", stored, "-o", "page.html"]))
        self.assertIn("On 1 x l4 it should fit", (self.folder / "page.html").read_text())

    def test_a_tune_skips_what_cannot_fit_and_tells_its_share_of_the_peak(self):
        line = f"--json --gpus 1 --batch-size 64,128,256,512 --confirm-rounds 3 {TOY}"
        tuning = self.start(line)
        out, err = tuning.communicate()
        self.assertIn("batch_size=256 precision=fp32 and larger batches are not tried", err)
        tuned = json.loads(out)
        self.assertLess(max(request["batch_size"] for request in self.started()), 256)
        flops = 2 * 2**32 * tuned["best"]["samples_per_second"]
        self.assertEqual(tuned["peak_share"]["gpu"], "t4")
        self.assertAlmostEqual(tuned["peak_share"]["share"], flops / 8.1e12, places=3)

    def test_gpus_that_are_not_there_point_to_plan(self):
        self.script()
        self.environment["CUDA_VISIBLE_DEVICES"] = ""
        dry = self.start("--model toy --gpus 2 --dry-run")
        self.assertIn("autotune plan --on", " ".join(dry.communicate()[1].split()))


if __name__ == "__main__":
    unittest.main()
