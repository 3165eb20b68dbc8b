"""The hook on the stand-in for torch.cuda.

Kernels take whole multiples of 1000 s on a clock that skips every wait. The host's own time is
lost in the rounding, so nothing here depends on the speed of the machine.
"""

import textwrap
import unittest

from hooked import HookTest

PRELUDE = """
import time, torch, stand_in_cuda
from stand_in_cuda import Card

def install(*cards):
    return stand_in_cuda.install(*cards, lag_seconds=10, queue_seconds=10**9, sleeps=False)

def work(kiloseconds, device=None):
    stand_in_cuda.work(1000 * kiloseconds, device)

def learn(model, size=6):
    model(torch.ones(size, 4).cuda(model.weight.device)).sum().backward()
"""


def kiloseconds(steps, phase="step"):
    return [round(step[f"{phase}_seconds"] / 1000) for step in steps]


def column(events, key):
    return [event.get(key) for event in events]


class GpuTest(HookTest):
    def train(self, text):
        return self.run_cleanly(PRELUDE + textwrap.dedent(text))


class Timing(GpuTest):
    def test_steps_have_the_gpus_times_and_the_host_never_waits(self):
        run = self.train("""
            install()
            model = torch.nn.Linear(4, 1).cuda()
            for index in range(8):
                work(index + 1)
                inputs = torch.full((6, 4), float("nan") if index > 2 else 1.0)
                model(inputs.cuda()).sum().backward()
            unfinished = torch.cuda.Event()
            unfinished.record()
            print(unfinished.query(), stand_in_cuda.seconds_waited())
        """)
        steps = run.events("step")
        self.assertEqual(run.stdout, "False 0.0\n")
        self.assertEqual(kiloseconds(steps[1:]), [2, 3, 4, 5, 6, 7, 8])
        self.assertEqual(column(steps, "loss_finite"), [True] * 6 + [False] * 2)

    def test_a_model_on_several_gpus_is_timed_and_sized_on_all_and_touches_no_other(self):
        run = self.train("""
            cards = install(*(Card(uuid=letter) for letter in "abcd"))

            class Spread(torch.nn.Module):
                def __init__(self):
                    super().__init__()
                    self.first = torch.nn.Linear(4, 4).to("cuda:3")
                    self.second = torch.nn.Linear(4, 1).to("cuda:1")

                def forward(self, inputs):
                    return self.second(self.first(inputs).to("cuda:1"))

            model = Spread()
            cards[3].allocated_bytes, cards[1].allocated_bytes = 900, 200
            for index in range(4):
                loss = model(torch.ones(6, 4).to("cuda:3")).sum()
                work(5 if index == 3 else 0, device=3)  # The loss's GPU is idle meanwhile.
                work(2, device=1)
                loss.backward()
                torch.cuda.synchronize(1)
            print([card.has_context for card in cards])
        """)
        self.assertEqual(run.stdout, "[False, True, False, True]\n")
        devices = run.events("device")
        self.assertEqual(column(devices, "uuid"), ["GPU-d", "GPU-b"])
        self.assertEqual(column(devices, "index"), [3, 1])
        self.assertEqual(kiloseconds(run.events("step")[1:]), [2, 2, 5])
        self.assertEqual(run.events("step")[-1]["device_memory_bytes"], 900)


class Memory(GpuTest):
    def test_the_peak_is_of_allocated_memory_after_the_first_step_whoever_resets_it(self):
        run = self.train("""
            gpu, = install(Card(total_bytes=1000, allocated_bytes=100))
            model = torch.nn.Linear(4, 1).cuda()
            for extra, reset in (
                (890, None),  # cuDNN tries its algorithms, and the allocator keeps the blocks.
                (200, None),
                (300, torch.cuda.reset_peak_memory_stats),
                (400, torch.cuda.reset_max_memory_allocated),
                (500, torch.cuda.memory.reset_peak_memory_stats),
                (0, None),
            ):
                gpu.allocate(extra)
                gpu.free(extra)
                if reset:
                    reset()
                learn(model)
            print(torch.cuda.max_memory_allocated())
        """)
        peaks = column(run.events("step"), "device_memory_bytes")
        self.assertEqual(peaks, [None, 300, 400, 500, 600, 600])
        self.assertEqual(run.stdout, "100\n")

    def test_a_device_is_described_before_the_first_step_and_again_when_it_changes(self):
        run = self.train("""
            torch.version.hip = "6.4"
            card = Card("12-34", "A card", (9, 4), total_bytes=1000, foreign_bytes=70)
            card.reserved_bytes, card.allocator_retries = 600, 5
            install(card)
            model = torch.nn.Linear(4, 1).cuda()
            for index in range(6):
                card.reserved_bytes += 10
                card.foreign_bytes += 100 * (index == 2)
                card.allocator_retries += 2 * (index == 4)
                learn(model)
                torch.cuda.synchronize()
        """)
        names = column(run.connections[0], "event")
        self.assertLess(names.index("device"), names.index("step"))
        first = {"version": 2, "event": "device", "rank": 0, "uuid": "GPU-12-34", "index": 0}
        first.update(name="A card", capability=9, total_bytes=1000, is_rocm=True)
        self.assertEqual(
            run.events("device"),
            [
                {**first, "capacity_bytes": 930, "allocator_retries": 0},
                {**first, "capacity_bytes": 830, "allocator_retries": 0},
                {**first, "capacity_bytes": 830, "allocator_retries": 2},
            ],
        )

    def test_figures_that_cannot_be_read_are_left_out(self):
        run = self.train("""
            install()

            def refuse(*arguments):
                raise RuntimeError("this allocator keeps no statistics")

            torch.cuda.memory_stats_as_nested_dict = refuse
            model = torch.nn.Linear(4, 1).cuda()
            for _ in range(3):
                learn(model)
        """)
        (device,) = run.events("device")
        self.assertEqual((device["uuid"], device["total_bytes"]), ("", 16 << 30))
        self.assertFalse({"capacity_bytes", "allocator_retries"} & set(device))
        self.assertEqual(column(run.events("step"), "device_memory_bytes"), [None] * 3)

    def test_short_steps_read_memory_four_times_a_second_and_at_the_end(self):
        run = self.train("""
            from types import SimpleNamespace
            from autotune_hook.observe import gpus

            gpu, = install()
            gpus.time = SimpleNamespace(perf_counter=lambda: gpu.allocated_bytes / 256)
            model = torch.nn.Linear(4, 1).cuda()
            for _ in range(256):  # They take a second, by the clock that the readings follow.
                gpu.allocate(1)
                learn(model)
            print(gpu.memory_queries)
        """)
        peaks = list(filter(None, column(run.events("step"), "device_memory_bytes")))
        self.assertEqual(peaks, [2, 3, 4, 5, 6, 7, 8, 72, 136, 200, 256])
        self.assertEqual(run.stdout, "11\n")


class Graphs(GpuTest):
    def test_a_captured_step_counts_at_each_replay_and_not_at_its_capture(self):
        run = self.train("""
            install()
            model = torch.nn.Linear(4, 1).cuda()
            optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

            def capture(*parts):
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph):
                    for part in parts:
                        part()
                return graph

            def gradients():
                work(3)
                learn(model, size=5)

            def update():
                work(1)
                optimizer.step()

            def evaluate():
                work(50)
                with torch.no_grad():
                    model.eval()(torch.ones(70, 4).cuda())
                model.train()

            for _ in range(2):  # The second step is still unsent as the capture begins.
                gradients()
                update()
            whole, double = capture(gradients, update), capture(*[gradients, update] * 2)
            first_half, second_half, test = capture(gradients), capture(update), capture(evaluate)
            for graph in (whole, test, whole, double, first_half, first_half, second_half):
                graph.replay()
        """)
        steps = run.events("step")[2:]
        self.assertEqual(column(steps, "samples"), [5, 5, 5, 5, 10])
        self.assertEqual(kiloseconds(steps), [4, 4, 4, 4, 7])
        self.assertEqual(column(steps[:4], "update_seconds"), [None] * 4)
        self.assertEqual(kiloseconds(steps[4:], "update"), [1])
        self.assertEqual(column(steps, "loss_finite"), [True] * 5)

    def test_a_graph_captured_before_any_step_has_its_memory_and_the_loaders_samples(self):
        run = self.train("""
            gpu, = install(Card(total_bytes=1000))
            model = torch.nn.Linear(4, 1).cuda()
            model(torch.ones(6, 4).cuda())
            gpu.allocate(990)  # cuDNN tries its algorithms in the warm-up.
            gpu.free(990)
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                gpu.allocate(400)
                learn(model)
                gpu.free(400)
            for _ in torch.utils.data.DataLoader(torch.ones(16, 4), batch_size=6):
                graph.replay()
        """)
        self.assertEqual(column(run.events("step"), "samples"), [6, 6, 4])
        self.assertEqual(column(run.events("step"), "device_memory_bytes"), [None, 400, 400])

    def test_a_capture_that_another_library_began_is_left_alone(self):
        run = self.train("""
            install()
            model, graph = torch.nn.Linear(4, 1).cuda(), torch.cuda.CUDAGraph()
            learn(model)
            stand_in_cuda.begin_foreign_capture(graph)
            learn(model)
            graph.capture_end()
            learn(model)
        """)
        self.assertEqual(len(run.events("step")), 2)


class StandIn(GpuTest):
    def test_it_refuses_what_cuda_refuses(self):
        run = self.train("""
            install(Card(), Card())
            events = [torch.cuda.Event(enable_timing=True) for _ in range(3)]
            for event, device in zip(events, (0, 0, 1)):
                event.record(torch.cuda.current_stream(device))
            loss = torch.ones(()).cuda()

            def attempt(call, *arguments):
                try:
                    call(*arguments)
                except (AssertionError, RuntimeError) as error:
                    print(error)

            def captured(call, *arguments):
                with torch.cuda.graph(torch.cuda.CUDAGraph()):
                    attempt(call, *arguments)

            attempt(loss.to("cpu", non_blocking=True).item)
            attempt(events[0].elapsed_time, events[1])
            events[2].synchronize()
            attempt(events[0].elapsed_time, events[2])
            for call in (events[0].query, events[0].synchronize, lambda: loss.to("cpu")):
                attempt(captured, call)
        """)
        expected = ["before it had arrived", "must be completed", "invalid resource handle"]
        expected += ["not permitted when stream is capturing", "error during capture"] * 3
        self.assertRegex(run.stdout, "^.*" + ".*\n.*".join(expected) + "\n$")


if __name__ == "__main__":
    unittest.main()
