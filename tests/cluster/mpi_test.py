import json
import signal
import subprocess
import sys
import unittest

from cli import ROOT, SCRIPTED_COMMAND, finding
from hosts import PRIVATE, SHARED, isolate
from on_hosts import DDP, OnHosts

BOTH = "--hosts ant,bee --cpus 1 --json"
TOY = f"--model toy {BOTH} --layout contiguous --allocator default --precision fp32 -o tuned.yaml"
SPLIT = f"{TOY} --strategy replicated --global-batch 64 --batch-size 16..64"


class Workers(OnHosts):
    def test_real_ranks_train_across_hosts_with_each_strategy(self):
        line = (
            f"measure --model mlp {BOTH} --nodes 2 --strategy replicated,parameter_server,sharded"
        )
        measured = self.run_json(line)
        self.assertEqual(len(measured["probes"]), 3)
        for probe in measured["probes"]:
            self.assertEqual(probe["status"], "ok", probe)
            self.assertEqual((probe["config"]["replicas"], probe["observed"]["nodes"]), (2, 2))
            self.assertGreater(probe["sync_seconds"], 0)
            seen = probe["observed"]
            self.assertEqual(seen["slowest_host"], self.hosts.names[seen["slowest_rank"]])
        self.assert_nothing_runs()

    def test_a_torchscript_file_is_checked_across_hosts(self):
        make = "import torch; torch.jit.script(torch.nn.Linear(8, 3)).save('net.pt')"
        subprocess.run([sys.executable, "-c", make], cwd=self.folder, check=True)
        checked = self.run_json(f"check --model-file net.pt --input 8 {BOTH} --nodes 2 --soak 1s")
        checks = {check["name"]: check for check in checked["checks"]}
        self.assertIn("2 ranks summed", checks["collectives"]["message"])
        self.assertEqual(checked["soak"]["observed"]["nodes"], 2)

    def test_it_listens_on_the_interface_alone_and_on_one_host_on_loopback(self):
        def listening(flags):
            check = self.start(f"check --model mlp --replicas 2 --threads 1 --soak 1s {flags}")
            found = set()
            while check.poll() is None:
                for name in self.hosts.names:
                    for line in self.hosts.output(name, ["ss", "-Hltnp"]).splitlines():
                        if '"autotune' in line:
                            found.add(line.split()[3].rpartition(":")[0])
            check.communicate()
            return found

        self.assertEqual(listening(""), {"127.0.0.1"})
        self.assertEqual(listening(f"{BOTH} --interface eth0"), {"10.77.0.1", "10.77.0.2"})


class Advice(OnHosts):
    def test_more_nodes_win_where_they_pay_and_each_count_has_its_cost(self):
        self.script(sync_seconds=0.1)
        tuned = self.run_json(f"{SPLIT} --nodes 2")
        one, two = tuned["scaling"]["nodes"]
        self.assertEqual(tuned["best"]["config"]["nodes"], 2)
        self.assertAlmostEqual(two["speedup"], 0.65 / 0.43, 3)
        self.assertAlmostEqual(one["device_hours_per_million_samples"], 1e6 * 0.65 / 64 / 3600, 3)
        self.assertAlmostEqual(two["device_hours_per_million_samples"], 2e6 * 0.43 / 64 / 3600, 3)
        self.assertIn("1.51x", finding(tuned, "nodes_pay"))
        # The file alone says where to go.
        self.assertEqual(self.run_json("check tuned.yaml --soak 0.2s --json")["passed"], True)

        thrifty = self.run_json(f"{SPLIT} --nodes 2 --min-efficiency 80%")
        self.assertEqual(thrifty["best"]["config"]["nodes"], 1)
        self.assertIn("76%", finding(thrifty, "below_min_efficiency"))

    def test_one_node_wins_once_the_link_is_slow_though_the_store_knew_it_fast(self):
        self.script(sync_seconds=0.01)
        self.run_json(f"{SPLIT} --confirm-rounds 3")
        self.script(sync_seconds=2)
        tuned = self.run_json(f"{SPLIT} --confirm-rounds 3")
        self.assertEqual(tuned["best"]["config"]["nodes"], 1)
        self.assertNotEqual(finding(tuned, "nodes_do_not_pay"), "")

    def test_hosts_that_differ_and_the_slow_rank_are_named(self):
        self.script(rules=[{"when": {"rank": 1}, "speed": 0.5}], torch_on={"bee": "2.11.0"})
        enter = SHARED / "on-bee"
        enter.write_text(enter.read_text().replace(' "$@"', ' env SLURM_CPUS_ON_NODE=1 "$@"'))
        measured = self.run_json("measure --model toy --hosts ant,bee --json")
        self.assertIn("2.10.0 on ant, 2.11.0 on bee", finding(measured, "hosts_differ"))
        self.assertEqual(measured["hardware"]["cpus"], 1)
        self.assertIn("Rank 1 on bee computes 2 times", finding(measured, "slow_rank"))

    def test_each_host_gets_its_own_gpus(self):
        self.stand_in_gpus(gpus=2)
        self.run_json("measure --model toy --hosts ant,bee --gpus 2 --json")
        ranks = {r["rank"]: r["CUDA_VISIBLE_DEVICES"] for r in self.started() if r["nodes"] == 2}
        self.assertEqual(ranks, {0: "3,1", 1: "3,1", 2: "0,1", 3: "0,1"})


class Accidents(OnHosts):
    def tune_until_bee_trains(self):
        self.script(sleep_ms=300)
        tune = self.start(f"{SPLIT} --confirm-rounds 3")
        self.await_ranks(2)
        return tune

    def assert_ends_on_one_node(self, tune):
        tuned = json.loads(self.finish(tune))
        self.assertEqual((tuned["best"]["config"]["nodes"], tuned["confirmed"]), (1, True))
        self.assertIn("bee is left out", finding(tuned, "host_lost"))
        self.assert_nothing_runs()
        return [probe for probe in tuned["probes"] if probe["status"] != "ok"]

    def test_a_cut_link_costs_one_probe(self):
        tune = self.tune_until_bee_trains()
        self.hosts.cut("bee")
        (failed,) = self.assert_ends_on_one_node(tune)
        self.assertIn("bee has been silent", failed["message"])

    def test_a_host_that_dies_costs_one_probe(self):
        tune = self.tune_until_bee_trains()
        (SHARED / "on-bee").write_text("#!/bin/sh\necho No route to host >&2\nexit 255\n")
        self.hosts.kill("bee")
        self.assertEqual(len(self.assert_ends_on_one_node(tune)), 1)

    def test_a_host_that_never_starts_is_left_out_and_fails_a_check(self):
        self.script()
        self.hosts.cut("bee")
        tune = self.start(f"{SPLIT} --startup-timeout 4s --confirm-rounds 3")
        self.assertEqual(self.assert_ends_on_one_node(tune), [])
        checked = self.run_json(
            f"check --model toy {BOTH} --nodes 2 --startup-timeout 4s", status=1
        )
        self.assertIn("bee is left out", checked["checks"][0]["message"])

    def test_a_killed_rank_costs_nothing_but_a_repeat(self):
        tune = self.tune_until_bee_trains()
        self.hosts.kill("bee", "scripted_worker")
        tuned = json.loads(self.finish(tune))
        self.assertEqual((tuned["best"]["config"]["nodes"], tuned["confirmed"]), (2, True))
        self.assertIn("rank 1 on bee was killed by signal 9", finding(tuned, "probe_repeated"))
        self.assert_nothing_runs()

    def test_no_signal_leaves_a_process_on_any_host(self):
        self.script(rules=[{"do": "daemonise"}])
        for count, number in ((4, signal.SIGINT), (8, signal.SIGKILL)):
            tune = self.start(SPLIT)
            self.await_ranks(count)
            tune.send_signal(number)
            self.finish(tune, 130 if number == signal.SIGINT else -9)
            self.assert_nothing_runs()

    def test_a_caller_without_the_token_is_hung_up_on_and_changes_nothing(self):
        self.script(sleep_ms=1000)
        measure = self.start(f"measure --model toy {BOTH}")
        self.await_ranks(2)
        sockets = self.hosts.output("ant", ["ss", "-Hltnp"]).splitlines()
        port = next(line for line in sockets if '"autotune"' in line).split()[3].split(":")[1]
        call = f"""import socket
with socket.create_connection(("ant", {port}), timeout=30) as line:
    line.sendall(b"0" * 32)
    print(line.recv(1))"""
        self.assertEqual(self.hosts.output("bee", [sys.executable, "-c", call]), "b''\n")
        self.assertEqual(finding(json.loads(self.finish(measure)), "probe_repeated"), "")


class Commands(OnHosts):
    def test_torchrun_is_measured_in_the_sandbox_of_each_host(self):
        torchrun = "torchrun --nnodes {nodes=2} --nproc-per-node {replicas/nodes=1}"
        line = f"{BOTH} --interface eth0 -- {torchrun} '{DDP}' --bs {{batch_size=8}}"
        seen = self.run_json(f"measure --nodes 2 {line}")["probes"][0]["observed"]
        self.assertEqual((seen["nodes"], seen["replicas"], seen["global_batch"]), (2, 2, 16))
        self.assertEqual(list(self.folder.glob("trained-on-*")), [])
        self.assert_nothing_runs()

    def test_a_command_is_tuned_checked_and_run_once_on_each_node(self):
        (self.folder / "kept").mkdir()
        self.environment["RECORD"] = str(self.folder / "kept/record")
        command = [sys.executable, SCRIPTED_COMMAND, "--nodes", "{nodes=2}", "a : b", ":"]
        flags = f"{BOTH} --allocator default --keep kept -o tuned.yaml --confirm-rounds 3 --"
        tuned = self.run_json([*flags.split(), *command])
        self.assertEqual(
            {p["config"]["nodes"]: p["config"]["replicas"] for p in tuned["probes"]}, {1: 1, 2: 2}
        )
        self.assertEqual(tuned["best"]["config"]["nodes"], 2)
        checked = self.run_json("check tuned.yaml --keep kept --soak 0.5s --json")
        self.assertEqual(checked["soak"]["observed"]["nodes"], 2)

        (self.folder / "kept/record").unlink()
        self.finish(self.start("run tuned.yaml -- --do exit"))
        runs = [json.loads(line) for line in (self.folder / "kept/record").read_text().splitlines()]
        self.assertEqual(sorted(run["PET_NODE_RANK"] for run in runs), ["0", "1"])
        self.assertEqual({run["MASTER_ADDR"] for run in runs}, {"10.77.0.1"})
        self.assertEqual(runs[1]["argv"], ["--nodes", "2", "a : b", ":", "--do", "exit"])

    def test_what_cannot_work_is_refused_before_any_probe(self):
        self.script()
        self.hosts.output("ant", ["cp", ROOT / "README.md", PRIVATE / "train.py"])
        own = f"{BOTH} -- python {PRIVATE}/train.py {{nodes}}"
        self.assert_refused(own, f"on bee, {PRIVATE}/train.py is not there. Put it on a shared")
        self.assert_refused(f"{TOY} --nodes 3", "--hosts has only 2")
        self.assert_refused(f"{TOY} --interface ib0", "those that are: eth0, lo")
        self.assert_refused(f"{TOY} --set nodes=2 --replicas 3", "divide evenly")
        self.assert_refused("--model toy --nodes 2", "--hosts a,b for MPI")
        self.assert_refused("--model toy --hosts ant,-oProxy", "expected names of hosts")
        self.assert_refused(f"{BOTH} --nodes 2 -- true", "put {nodes} in an argument")
        self.assert_refused(f"{BOTH} -- mpirun true {{nodes}}", "would multiply its ranks")
        self.assert_refused("-- srun true", "inside salloc or sbatch")
        torchrun = "torchrun --nnodes {nodes} --nproc-per-node {replicas} train.py"
        self.assert_refused(f"{BOTH} -- {torchrun}", "{replicas/nodes}")
        self.assertEqual(self.started(), [])

    def test_one_host_needs_no_remote_shell(self):
        self.script()
        (SHARED / "remote-shell").write_text("#!/bin/sh\nexit 255\n")
        for flags in ("--nodes 1 --launcher mpi", "--hosts ant", "--hosts localhost"):
            measured = self.run_json(f"measure --model toy --json {flags}")
            self.assertEqual(measured["probes"][0]["status"], "ok")


if __name__ == "__main__":
    isolate()
    unittest.main()
