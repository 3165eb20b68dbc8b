import json
import re
import sys
import unittest

from cli import AUTOTUNE, ROOT, SCRIPTED_COMMAND, finding
from hosts import isolate
from manual import Manual, commands_of
from on_hosts import DDP, OnHosts

ALLOCATE = "salloc --quiet --nodes 2 --ntasks-per-node 2 --cpus-per-task 1"
TOY = "--model toy --layout contiguous --allocator default --precision fp32 --strategy replicated"
SPLIT = f"{TOY} --threads 1 --global-batch 64 --batch-size 16..64 --confirm-rounds 3 --json"
LIGHTNING = f"""import runpy
from lightning.fabric.plugins.environments import SLURMEnvironment
assert not SLURMEnvironment.detect(), "Lightning would wait for Slurm to start its ranks"
runpy.run_path({str(SCRIPTED_COMMAND)!r})
"""
CONVOLVING = """import sys, time, torch
model = torch.nn.Conv2d(3, 2, 3)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for step in range(int(sys.argv[-1])):
    time.sleep(0.1 if model.weight.is_contiguous() else 0.01)
    model(torch.randn(4, 3, 6, 6)).square().mean().backward()
    optimizer.step()
print(model.weight.is_contiguous())
"""


class Slurm(OnHosts):
    def setUp(self):
        super().setUp()
        self.hosts.start_slurm()

    def submit(self, *words):
        submit = ["sbatch", "--quiet", "--wait", "--output=job.log", *words]
        status = self.spawn(submit, cwd=self.folder).wait()
        log = (self.folder / "job.log").read_text()
        self.assertEqual(status, 0, log)
        return log

    def test_a_batch_job_finds_its_nodes_and_all_their_cpus_without_flags(self):
        line = f"'{AUTOTUNE}' measure --model mlp --replicas 4 --json >out.json"
        self.submit("--nodes=2", "--ntasks-per-node=2", "--cpus-per-task=1", f"--wrap={line}")
        measured = json.loads((self.folder / "out.json").read_text())
        cluster = measured["hardware"]["cluster"]
        self.assertEqual(cluster["launcher"], "slurm")
        self.assertEqual(
            [(h["name"], h["cpus"]) for h in cluster["hosts"]], [("ant", 2), ("bee", 2)]
        )
        self.assertEqual(measured["probes"][0]["observed"]["nodes"], 2)

    def test_from_a_login_node_it_keeps_to_what_was_granted(self):
        self.script()
        allocate = "salloc --quiet --nodelist bee --cpus-per-task 1"
        measured = self.run_json("measure --model toy --json", prefix=allocate)
        (host,) = measured["hardware"]["cluster"]["hosts"]
        self.assertEqual((host["name"], host["cpus"]), ("bee", 1))

    def test_the_tasks_of_srun_are_timed_in_sandboxes(self):
        (self.folder / "train.log").write_text("an earlier run")
        flags = "--interface eth0 --env MASTER_ADDR=ant --env MASTER_PORT=29500"
        srun = "srun -lN {nodes=2} --ntasks={replicas=2} -J test -o train.log"
        line = f"measure --json {flags} -- {srun} python '{DDP}' --bs {{batch_size=8}}"
        seen = self.run_json(line, prefix=ALLOCATE)["probes"][0]["observed"]
        self.assertEqual((seen["nodes"], seen["replicas"], seen["global_batch"]), (2, 2, 16))
        self.assertEqual(list(self.folder.glob("trained-on-*")), [])
        self.assertEqual((self.folder / "train.log").read_text(), "an earlier run")
        self.assert_nothing_runs()

    def test_a_command_under_srun_is_searched_over_nodes_and_replicas(self):
        srun = ["srun", "-N", "{nodes=1}", "-n", "{replicas=1}", sys.executable, SCRIPTED_COMMAND]
        flags = "--json --allocator default --threads 1 --confirm-rounds 3 -o tuned.yaml --"
        best = self.run_json([*flags.split(), *srun], prefix=ALLOCATE)["best"]
        self.assertEqual((best["config"]["nodes"], best["observed"]["replicas"]), (2, 4))

    def test_switches_reach_every_task_of_srun(self):
        (self.folder / "train.py").write_text(CONVOLVING)
        flags = "--threads 1 --allocator default --precision fp32 --confirm-rounds 3 --watch 1s"
        line = f"{flags} --json -o tuned.yaml -- srun -N 2 -n 2 python train.py 1000"
        self.assertIn("layout", self.run_json(line, prefix=ALLOCATE)["audited"])
        trained = self.finish(self.start("run tuned.yaml -- 3", prefix=ALLOCATE))
        self.assertEqual(trained.split(), ["False", "False"])

    def test_the_exported_job_checks_and_then_trains(self):
        torchrun = "torchrun --nnodes {nodes=2} --nproc-per-node {replicas/nodes=1}"
        flags = "--set nodes=2 --cpus 1 --batch-size 8 --allocator default --confirm-rounds 3"
        train = f"{torchrun} '{DDP}' --bs {{batch_size}}"
        line = f"{flags} --interface eth0 --json -o tuned.yaml -- {train}"
        self.run_json(f"--probe-args '--steps 300' {line}", prefix=ALLOCATE)
        self.finish(self.start("export tuned.yaml --to sbatch -o job.sh"))
        self.assertIn("Passed.", self.submit("job.sh", "--steps", "3"))
        for name in self.hosts.names:
            self.assertEqual((self.folder / f"trained-on-{name}").read_text(), "8")

    def test_a_cut_link_and_a_killed_rank_are_survived(self):
        self.script(sleep_ms=300)
        tune = self.start(SPLIT, prefix=ALLOCATE)
        self.await_ranks(2)
        self.hosts.kill("bee", "scripted_worker")
        self.await_ranks(6)
        self.hosts.cut("bee")
        tuned = json.loads(self.finish(tune))
        self.assertEqual((tuned["best"]["config"]["nodes"], tuned["confirmed"]), (1, True))
        self.assertIn("on bee was killed", finding(tuned, "probe_repeated"))
        self.assertIn("bee is left out", finding(tuned, "host_lost"))
        self.assert_nothing_runs()


class SlurmGpus(OnHosts):
    def setUp(self):
        super().setUp()
        self.hosts.start_slurm(gpus=2)
        self.stand_in_gpus(gpus=2)
        del self.environment["CUDA_VISIBLE_DEVICES"]

    def test_each_kind_of_allocation_gives_probes_all_its_gpus(self):
        for asked in (
            "--ntasks-per-node 2 --gpus-per-task 1",
            "--gpus 4 --cpus-per-task 2",
            "--exclusive",
            "--gpus-per-node 2 --cpus-per-task 2",
            "--gres gpu:2 --cpus-per-task 2",
        ):
            for nodes in (1, 2):
                with self.subTest(asked, nodes=nodes):
                    (self.folder / "record").write_text("")
                    line = f"measure --model toy --nodes {nodes} --replicas {2 * nodes} --json"
                    measured = self.run_json(line, prefix=f"salloc --quiet --nodes 2 {asked}")
                    self.assertEqual(measured["probes"][0]["status"], "ok")
                    seen = [rank["CUDA_VISIBLE_DEVICES"] for rank in self.started()]
                    # The ranks after these time one replica, for the table of scaling.
                    self.assertEqual(seen[: 2 * nodes], ["0,1"] * 2 * nodes)

    def test_lightning_starts_its_own_ranks_in_probes_and_in_the_exported_job(self):
        (self.folder / "train.py").write_text(LIGHTNING)
        flags = "--threads 1 --allocator default --max-probes 1 --json -o tuned.yaml"
        for nodes in (1, 2):
            train = f"python train.py --ranks 2 --nodes {{nodes={nodes}}}"
            allocate = f"salloc --quiet --nodes {nodes} --gres gpu:2 --cpus-per-task 2"
            self.run_json(f"{flags} --nodes {nodes} --budget 60s -- {train}", prefix=allocate)
            self.finish(self.start("export tuned.yaml --to sbatch -o job.sh"))
            job = self.folder / "job.sh"
            job.write_text(re.sub(r".* check .*\n", "", job.read_text()))
            submit = ["sbatch", "--quiet", "--wait", "--output=job.log", job, "--do", "exit"]
            status = self.spawn(submit, cwd=self.folder).wait()
            self.assertEqual(status, 0, (self.folder / "job.log").read_text())


class Documented(Manual):
    def test_the_manuals_commands_run(self):
        self.hosts.start_slurm()
        lines = [line for line in commands_of(ROOT / "docs/clusters.md") if "salloc" in line]
        self.assertNotEqual(lines, [])
        for line in lines:
            self.type(line)


if __name__ == "__main__":
    isolate()
    unittest.main()
