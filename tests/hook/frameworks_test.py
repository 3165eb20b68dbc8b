"""The hook under torch.compile, GradScaler, FSDP2 and Accelerate, all real and on the CPU."""

import textwrap
import unittest

from hooked import HookTest

# The hook's clock moves only when a script says so, and by whole multiples of 1000 s.
PRELUDE = """
import os, time, types, torch
from autotune_hook.observe import clock

spent = [0]
clock.time = types.SimpleNamespace(perf_counter=lambda: time.perf_counter() + spent[0])

def spend(kiloseconds):
    spent[0] += 1000 * kiloseconds

def require(has_it, reason):
    if not has_it:
        print(reason)
        exit(77)

def in_two_ranks(train):
    def rank(index):
        os.environ.update(RANK=str(index), LOCAL_RANK=str(index), WORLD_SIZE="2")
        os.environ.update(LOCAL_WORLD_SIZE="2", MASTER_ADDR="127.0.0.1")
        store = torch.distributed.FileStore("store", 2)
        torch.distributed.init_process_group("gloo", store=store, rank=index, world_size=2)
        train()
        torch.distributed.barrier()

    __import__("torch._dynamo")  # Both ranks would import it, which is slow.

    torch.multiprocessing.start_processes(rank, nprocs=2, start_method="fork")
"""


def kiloseconds(steps, phase):
    return [round(step.get(f"{phase}_seconds", 0) / 1000) for step in steps]


class FrameworkTest(HookTest):
    def train(self, text):
        return self.run_cleanly(PRELUDE + textwrap.dedent(text))


class Compile(FrameworkTest):
    def test_both_passes_compile_inside_events_and_steps_go_on_even_after_a_reset(self):
        run = self.train("""
            from autotune_hook.channel import channel
            from torch._dynamo.backends.common import aot_autograd

            def compiler(name, kiloseconds):
                def compile_graph(graph, inputs):
                    channel.send(name)
                    spend(kiloseconds)
                    return graph.forward

                return compile_graph

            model = torch.nn.Sequential(torch.nn.Linear(4, 1))
            optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
            for _ in range(2):
                backend = aot_autograd(
                    fw_compiler=compiler("forward", 1), bw_compiler=compiler("backward", 2)
                )
                compiled = torch.compile(model, backend=backend, fullgraph=True)
                for _ in range(2):
                    compiled(torch.ones(6, 4)).sum().backward()
                    optimizer.step()
                torch._dynamo.reset()
        """)
        compiling, seen = False, []
        for event in run.connections[0]:
            if event["event"] == "compiling":
                self.assertNotEqual(event["active"], compiling)
                compiling = event["active"]
            elif event["event"] in ("forward", "backward", "step"):
                seen.append((event["event"], compiling))
        once = [("forward", True), ("backward", True), ("step", False), ("step", False)]
        self.assertEqual(seen, once * 2)
        steps = run.events("step")
        self.assertEqual(kiloseconds(steps, "compile"), [3, 0, 3, 0])
        self.assertEqual(["compile_seconds" in step for step in steps], [True, False] * 2)
        self.assertEqual([step["samples"] for step in steps], [6] * 4)
        self.assertEqual(run.facts()["steps_by"], "optimizer")

    def test_a_compiled_training_step_makes_the_same_graphs_as_without_the_hook(self):
        script = """
            import torch

            def backend(graph, inputs):
                print(len(graph.graph.nodes))
                return graph.forward

            torch.manual_seed(0)
            model = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.Linear(4, 1))
            optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

            @torch.compile(backend=backend)
            def learn(inputs):
                model(inputs).sum().backward()
                optimizer.step()

            for batch in torch.utils.data.DataLoader(torch.ones(18, 4), batch_size=6):
                learn(batch)
            print(model[0].weight.tolist())
        """
        run = self.run_cleanly(script)
        self.assertEqual(run.stdout, self.run_script(script, python_path=[]).stdout)
        self.assertEqual([step["samples"] for step in run.events("step")], [6] * 3)


class GradScaler(FrameworkTest):
    def test_the_optimizers_state_is_sized_at_the_first_update_that_is_not_skipped(self):
        run = self.train("""
            require(hasattr(torch.amp, "GradScaler"), "GradScaler needs a GPU before PyTorch 2.3")
            model = torch.nn.Linear(4, 1)
            optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
            scaler = torch.amp.GradScaler("cpu")
            for factor in (float("inf"), float("inf"), 1, 1):
                optimizer.zero_grad()
                scaler.scale(factor * model(torch.ones(6, 4)).sum()).backward()
                scaler.step(optimizer)
                scaler.update()
        """)
        self.assertEqual([step["samples"] for step in run.events("step")], [6] * 4)
        self.assertEqual(run.facts()["optimizer_bytes"], 20)


class TwoRanks(FrameworkTest):
    def test_the_collectives_of_fsdp2_are_the_sync_phase_except_in_evaluation(self):
        run = self.train("""
            import torch.distributed.fsdp as fsdp

            require(hasattr(fsdp, "fully_shard"), "FSDP2 became public in PyTorch 2.6")
            from torch.distributed.device_mesh import init_device_mesh

            def slow(collective):
                return lambda *args, **kwargs: spend(1) or collective(*args, **kwargs)

            for name in vars(torch.distributed).copy():
                if name.startswith(("all_gather_", "reduce_scatter_")):
                    setattr(torch.distributed, name, slow(getattr(torch.distributed, name)))

            def train():
                mesh = init_device_mesh("cpu", (2,))
                model = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.Linear(4, 2))
                for module in (*model, model):
                    fsdp.fully_shard(module, mesh=mesh, reshard_after_forward=True)
                optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
                for _ in range(3):
                    before = spent[0]
                    loss = model(torch.ones(6, 4)).sum()
                    spend(7)
                    loss.backward()
                    optimizer.step()
                    if torch.distributed.get_rank() == 0:
                        print((spent[0] - before) // 1000 - 7)
                    with torch.no_grad():
                        model.eval()(torch.ones(50, 4))
                    model.train()

            in_two_ranks(train)
        """)
        self.assertEqual(len(run.connections), 2)
        collectives = list(map(int, run.stdout.split()))
        self.assertGreaterEqual(min(collectives), 6)  # Each layer gathers twice and scatters once.
        for rank in range(2):
            steps = run.events("step", rank)
            self.assertEqual(kiloseconds(steps, "sync"), collectives)
            self.assertEqual(kiloseconds(steps, "compute"), [7] * 3)
            self.assertEqual([step["samples"] for step in steps], [6] * 3)

    def test_accelerate_accumulates_each_ranks_share_of_the_batches(self):
        run = self.train("""
            import accelerate

            def train():
                accelerator = accelerate.Accelerator(cpu=True, gradient_accumulation_steps=2)
                model = torch.nn.Linear(4, 1)
                optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
                loader = torch.utils.data.DataLoader(torch.ones(72, 4), batch_size=6)
                model, optimizer, loader = accelerator.prepare(model, optimizer, loader)
                for inputs in loader:
                    with accelerator.accumulate(model):
                        accelerator.backward(model(inputs).mean())
                        optimizer.step()
                        optimizer.zero_grad()

            in_two_ranks(train)
        """)
        self.assertEqual(len(run.connections), 2)
        for rank in range(2):
            steps = run.events("step", rank)
            self.assertEqual([(s["samples"], s["micro_steps"]) for s in steps], [(12, 2)] * 3)
            self.assertGreater(steps[-1]["sync_seconds"], 0)


if __name__ == "__main__":
    unittest.main()
