import json
import sys
import unittest

from cli import BIN, ROOT, Cli, finding

GIB = 1 << 30
TRAIN = f"'{sys.executable}' '{ROOT}/tests/support/gpu_command.py'"
TUNE = "--json -o t.yaml --keep kept --threads 1 --allocator default --confirm-rounds 3"
TOY = "--model toy --max-probes 3 --confirm-rounds 3 --json -o t.yaml"
CHECK = "--soak 0.3s --json"


class GpuHost(Cli):
    def setUp(self):
        super().setUp()
        self.stand_in_gpus(gpus=8, bytes_per_sample=1e7, record=str(self.folder / "kept/record"))
        self.environment["CUDA_VISIBLE_DEVICES"] = "0,1,2,3,4,5,6,7"
        (self.folder / "kept").mkdir()
        self.environment["RECORD"] = str(self.folder / "kept/record")

    def started(self):
        lines = (self.folder / "kept/record").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def tune(self, arguments, flags="", status=0):
        return self.run_json(f"{TUNE} {flags} -- {TRAIN} {arguments}", status)

    def ids(self, document):
        return [gpu["id"] for gpu in document["hardware"]["gpus"]]

    def checks(self, line, status=0):
        document = self.run_json(f"check --keep kept {CHECK} {line}", status)
        return {check["name"]: check["status"] for check in document["checks"]}

    def run_sees(self):
        self.finish(self.start("run t.yaml"))
        return self.started()[-1]["visible"]


class Memory(GpuHost):
    def test_a_job_at_94_percent_of_its_card_fits_and_passes_its_check(self):
        tuned = self.tune("--gib 14.54 --bs {batch_size=32} --retries 3")
        self.assertEqual(tuned["best"]["config"]["batch_size"], 32)
        self.assertAlmostEqual(tuned["best"]["memory_bytes"] / (16 * GIB), 0.94, places=3)
        self.assertIn("94%", finding(tuned, "tight_memory"))
        self.assertIn("3 times", finding(tuned, "allocator_retries"))
        self.assertEqual(self.checks("t.yaml")["memory"], "warn")

    def test_the_real_hook_tells_what_a_step_needs_and_not_what_the_first_took(self):
        script = f"'{sys.executable}' '{ROOT}/tests/support/train_on_stand_in_gpu.py'"
        line = f"{TUNE} --batch-size 32,64 -- {script} --gib 14.54 --bs {{batch_size=32}}"
        tuned = self.run_json(line)
        self.assertEqual((self.ids(tuned), tuned["best"]["config"]["batch_size"]), (["0"], 32))
        self.assertAlmostEqual(tuned["best"]["memory_bytes"] / (16 * GIB), 0.94, places=3)
        self.assertIn("94%", finding(tuned, "tight_memory"))

    def test_a_headroom_that_was_asked_for_holds_for_the_baseline_too(self):
        tuned = self.tune("--gib 14.54 --bs {batch_size=32}", "--headroom 10%")
        self.assertLess(tuned["best"]["config"]["batch_size"], 32)

    def test_a_rival_must_leave_the_headroom_with_the_context_counted(self):
        tuned = self.tune("--gib 7 --bs {batch_size=32}", "--batch-size 32,48,64")
        self.assertEqual(tuned["best"]["config"]["batch_size"], 48)
        self.assertEqual(finding(tuned, "tight_memory"), "")

    def test_every_librarys_way_to_run_out_is_known(self):
        for error, status in {
            "RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling": "out_of_memory",
            "RuntimeError: cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED": (
                "out_of_memory"
            ),
            "RuntimeError: Triton Error [CUDA]: out of memory": "out_of_memory",
            "DistBackendError: NCCL error\nLast error:\nFailed to CUDA calloc 10485760 bytes": (
                "out_of_memory"
            ),
            "OutOfResources: out of resource: shared memory, Required: 131072": "failed",
            "skipped a batch: out of memory\nKeyError: label": "failed",
        }.items():
            measured = self.run_json(f"measure --json -- {TRAIN} --fail '{error}'", 1)
            self.assertEqual(measured["probes"][0]["status"], status, error)


class Neighbours(GpuHost):
    def test_a_full_card_that_the_job_does_not_use_is_ignored(self):
        self.environment["STAND_IN_FULL"] = "5"
        tuned = self.tune("--bs {batch_size=32}", "--batch-size 32,64")
        self.assertEqual(tuned["best"]["config"]["batch_size"], 64)
        self.assertEqual((self.ids(tuned), tuned["memory_limit_bytes"]), (["0"], 16 * GIB))
        self.assertIn("--gpus-per-node=1\n", self.finish(self.start("export t.yaml --to sbatch")))
        self.assertEqual(self.ids(self.run_json(f"measure --json -- {TRAIN}")), ["0"])
        for subject in ("t.yaml", f"-- {TRAIN}"):
            self.assertEqual(self.checks(subject)["gpu_health"], "pass")

    def test_a_command_that_takes_the_first_card_is_given_an_idle_one(self):
        self.environment["STAND_IN_FULL"] = "01"
        self.assertEqual(self.ids(self.tune("")), ["2"])
        self.environment["STAND_IN_FULL"] = "0"
        self.assertEqual(self.run_sees(), "1,0,2,3,4,5,6,7")

    def test_a_command_that_names_its_card_finds_it_in_its_place(self):
        self.environment["STAND_IN_FULL"] = "0"
        self.assertEqual(self.ids(self.tune("--device 3")), ["3"])
        self.assertEqual(self.run_sees(), "0,1,2,3,4,5,6,7")
        self.assertEqual(self.checks("t.yaml")["gpu_health"], "pass")
        self.environment["STAND_IN_FULL"] = "3"
        self.assertEqual(self.checks("t.yaml", 1)["gpu_health"], "fail")

    def test_a_place_that_no_gpu_can_have_is_refused(self):
        self.tune("--device 3")
        tuned = self.folder / "t.yaml"
        text = tuned.read_text()
        for place in (-1, 2**63 - 1):
            tuned.write_text(text.replace("gpus_used: [3]", f"gpus_used: [{place}]"))
            self.assert_refused("run t.yaml", f"from 0, and has {place}")

    def test_a_model_gets_the_idle_cards(self):
        self.environment["STAND_IN_FULL"] = "02"
        self.assertEqual(self.ids(self.run_json(f"{TOY} --gpus 2")), ["1", "3"])
        tuned = self.run_json(TOY)
        self.assertEqual(self.ids(tuned), list("134567"))
        self.assertIn("GPU 0 and 2", finding(tuned, "gpu_taken"))
        self.assertFalse(
            {"0", "2"} & {*",".join(s["CUDA_VISIBLE_DEVICES"] for s in self.started())}
        )


class Replicas(GpuHost):
    def setUp(self):
        super().setUp()
        self.environment["CUDA_VISIBLE_DEVICES"] = "4,6"

    def counts_probed(self, tuned):
        self.assertEqual({probe["status"] for probe in tuned["probes"]}, {"ok"})
        return {probe["observed"]["replicas"] for probe in tuned["probes"]}

    def test_fewer_gpus_are_tried_only_where_the_ranks_follow_them(self):
        flags = "--max-global-batch 64 --min-efficiency 50%"
        self.assertEqual(self.counts_probed(self.tune("--nproc_per_node gpu", flags)), {1, 2})
        self.assertEqual(self.counts_probed(self.tune("--nproc_per_node 2", flags)), {2})
        (self.folder / "launch.sh").write_text(f"exec {TRAIN} --nproc_per_node=2\n")
        self.assertEqual(self.counts_probed(self.run_json(f"{TUNE} {flags} -- sh launch.sh")), {2})

    def test_the_ranks_of_one_replica_count_its_samples_once(self):
        train = f"{TRAIN} --ranks {{replicas*tensor_parallel}} --tp {{tensor_parallel}}"
        line = "measure --json --set tensor_parallel=2 --threads 1 --replicas {} -- "
        (probe,) = self.run_json(line.format(1) + train)["probes"]
        self.assertEqual(
            (probe["observed"]["replicas"], probe["observed"]["global_batch"]), (1, 32)
        )
        self.assert_refused(line.format(2) + train, "needs 2 GPUs for each replica")

    def test_torchrun_is_known_by_its_path_and_lightning_is_told_no_count_of_tasks(self):
        self.tune("--ranks 2")
        self.assertNotIn("--ntasks", self.finish(self.start("export t.yaml --to sbatch")))
        tuned = self.folder / "t.yaml"
        launcher = '["srun", "/opt/bin/torchrun"'
        tuned.write_text(tuned.read_text().replace(f'["{sys.executable}"', launcher))
        self.assertIn("--ntasks-per-node=1\n", self.finish(self.start("export t.yaml --to sbatch")))


class OddCards(GpuHost):
    def test_a_mig_slice_is_tuned_however_it_is_named(self):
        self.environment["STAND_IN_GPU"] = "mig"
        first, second = (f"MIG-{digit}0ab0000-0000-0000-0000-000000000000" for digit in (8, 9))
        older = "MIG-GPU-20ab0000-0000-0000-0000-000000000000/1/0"
        for granted, used in {
            "2": first,
            "0,1,2,3": first,
            f"{second},{first}": second,
            older: older,
        }.items():
            self.environment["CUDA_VISIBLE_DEVICES"] = granted
            tuned = self.run_json(TOY)
            self.assertEqual((self.ids(tuned), tuned["memory_limit_bytes"]), ([used], 4 * GIB))
            self.assertEqual(self.started()[-1]["CUDA_VISIBLE_DEVICES"], used)
        self.environment["CUDA_VISIBLE_DEVICES"] = first
        tuned = self.tune("--total 4 --bs {batch_size=32}", "--batch-size 32,64,128")
        self.assertEqual(tuned["best"]["config"]["batch_size"], 64)

    def test_memory_that_nvml_does_not_tell_comes_from_the_ranks_or_the_user(self):
        self.environment["STAND_IN_GPU"] = "no_memory"
        self.assertEqual(self.tune("--total 8")["memory_limit_bytes"], 7.5 * GIB)
        self.assertEqual(self.checks("t.yaml")["memory"], "pass")
        self.assertEqual(self.run_json(f"{TOY} --memory-limit 2GiB")["memory_limit_bytes"], 2 * GIB)
        self.script(gpus=8, gpu_bytes=3 * GIB)
        self.assertEqual(self.run_json(TOY)["memory_limit_bytes"], 3 * GIB)

    def test_a_job_on_a_gpu_without_nvml_is_no_job_on_the_cpu(self):
        del self.environment["LD_LIBRARY_PATH"]
        self.environment["CUDA_VISIBLE_DEVICES"] = "9"
        hardware = self.tune("--bs {batch_size=32}", "--batch-size 32,64")["hardware"]
        self.assertEqual((hardware["device"], hardware["gpus"][0]["name"]), ("cuda", "Its own GPU"))
        self.assertNotIn("use_cpu", self.finish(self.start("export t.yaml --to transformers")))
        self.assertEqual(self.run_sees(), "9")
        self.assertEqual(self.checks("t.yaml")["memory"], "pass")
        self.assertEqual(self.run_json(f"{TOY} --gpus 1")["hardware"]["device"], "cuda")

    def test_unlike_cards_are_numbered_as_cuda_does(self):
        self.environment |= {"STAND_IN_GPU": "unlike", "CUDA_VISIBLE_DEVICES": "0,1"}
        self.environment["LD_LIBRARY_PATH"] += f":{BIN}/stand_in/driver"
        gpus = self.run_json("hardware --json")["hardware"]["gpus"]
        self.assertEqual(
            [(gpu["name"], gpu["id"][:6]) for gpu in gpus],
            [("Faster GPU", "GPU-30"), ("Stand-in GPU", "GPU-00")],
        )
        self.environment["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
        self.assertEqual(self.ids(self.run_json("hardware --json")), ["0", "1"])

    def test_gpus_that_the_worker_cannot_use_are_no_reason_to_tune_the_cpu(self):
        self.script(gpus=0)
        self.assert_refused(TOY, "is the driver older")
        self.script(gpus=8, cuda_error="no kernel image is available")
        self.assert_refused(TOY, "no kernel image is available")
        self.assertEqual(self.run_json(f"{TOY} --device cpu")["hardware"]["device"], "cpu")


class Details(GpuHost):
    def test_compiling_the_backward_pass_is_no_hang(self):
        self.run_json(f"measure --json --probe-timeout 1s -- {TRAIN} --compile 2")

    def test_nccl_keeps_a_sites_interface_and_its_cause_is_shown(self):
        self.environment["NCCL_SOCKET_IFNAME"] = "ib0"
        rules = [{"do": "nccl_error"}]
        self.script(gpus=8, rules=rules, record=self.environment["RECORD"])
        (probe,) = self.run_json("measure --model toy --replicas 2 --json", 1)["probes"]
        self.assertIn("No route", probe["message"].splitlines()[0])
        self.assertEqual(self.started()[0]["NCCL_SOCKET_IFNAME"], "ib0")

    def test_exports_name_what_the_worker_does_and_python_would_not(self):
        self.run_json(f"{TOY} --gpus 1")
        exported = self.run_json("export t.yaml --to torchrun --json")["not_expressed"]
        self.assertLessEqual(
            {"fused=on", "cuDNN's benchmark mode"}, {e["setting"] for e in exported}
        )


if __name__ == "__main__":
    unittest.main()
