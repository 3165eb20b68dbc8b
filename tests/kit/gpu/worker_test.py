"""The worker's arithmetic and collectives, on a GPU if there is one and otherwise on the CPU."""

import json
import math
import os
import subprocess
import uuid
from array import array
from concurrent.futures import ThreadPoolExecutor

from cli import BIN
from devices import DEVICE, GPUS, WithGpus, main, needs_a_gpu, needs_two_gpus

STRATEGIES = ("replicated", "parameter_server", "sharded")
SMALL = {"device": DEVICE, "image_size": 4, "batch_size": 12, "learning_rate": 1e-3}


def layouts(backend):
    """Every way in which the ranks of a group on this device can use that backend."""
    common = {"backend": backend, "parameter_device": "gpu" if GPUS else "cpu"}
    found = [common | {"strategy": strategy} for strategy in STRATEGIES]
    if GPUS and backend == "gloo":
        found.append(common | {"strategy": "parameter_server", "parameter_device": "cpu"})
    return found


USUAL_LAYOUTS = layouts("nccl" if GPUS else "gloo")


class WorkerTest(WithGpus):
    def setUp(self):
        super().setUp()
        self.environment["NCCL_SOCKET_IFNAME"] = "lo"

    def with_rendezvous(self, request):
        """A request that names a strategy is run in a process group, even with one rank."""
        file = str(self.folder / uuid.uuid4().hex)
        return request | {"rendezvous": file} if "strategy" in request else request

    def train_rank(self, request):
        run = subprocess.run(
            [BIN / "train_rank", json.dumps(request)],
            # NCCL logs to stdout, where the weights go.
            env=os.environ | self.environment | {"NCCL_DEBUG_FILE": "/dev/stderr"},
            capture_output=True,
            timeout=120,
        )
        self.assertEqual(run.returncode, 0, f"{request}\n{run.stderr.decode()}")
        return array("f", run.stdout)

    def train(self, request):
        """Returns how far the weights moved, which must be the same in every rank."""
        request = self.with_rendezvous(request)
        ranks = [request | {"rank": rank} for rank in range(request.get("replicas", 1))]
        with ThreadPoolExecutor(len(ranks)) as pool:
            moves = list(pool.map(self.train_rank, ranks))
        self.assertTrue(moves[0] == moves[-1], f"the ranks differ, or are not finite: {request}")
        return moves[0]

    def assert_same_training(self, request, changes, tolerance):
        with ThreadPoolExecutor(4) as pool:  # Most of a run is its start.
            expected, *moves = pool.map(self.train, [request | c for c in [{}, *changes]])
        length = math.hypot(*expected)
        self.assertGreater(length, 1e-4)
        for change, moved in zip(changes, moves, strict=True):
            with self.subTest(**request | change):
                self.assertLess(math.dist(moved, expected) / length, tolerance)


class GroupOfOne(WorkerTest):
    def test_every_strategy_with_accumulation_matches_no_group(self):
        groups = USUAL_LAYOUTS + (layouts("gloo") if GPUS else [])
        split = {"batch_size": 4, "accumulation": 3, "bucket_mb": 1}
        self.assert_same_training(
            SMALL | {"optimizer": "adamw"}, [group | split for group in groups], 1e-2
        )

    def test_every_strategy_skips_an_overflow_under_loss_scaling(self):
        request = SMALL | {"precision": "fp16", "learning_rate": 1e-2, "overflow_step": 1}
        self.assert_same_training(request, USUAL_LAYOUTS, 1e-2)

    def test_the_worker_times_the_collectives_of_every_strategy(self):
        for layout in USUAL_LAYOUTS:
            request = json.dumps(self.with_rendezvous(SMALL | layout))
            with (
                self.subTest(**layout),
                self.spawn([BIN / "autotune-probe", request], stdout=subprocess.PIPE) as worker,
            ):
                events = (json.loads(line) for line in worker.stdout if line.startswith("{"))
                step = next((event for event in events if event.get("index") == 3), {})
                worker.kill()
                self.assertIs(step.get("loss_finite"), True)
                self.assertGreater(step.get("sync_seconds", 0), 0)


@needs_a_gpu
class OneGpu(WorkerTest):
    def test_it_trains_as_the_cpu_does_in_every_precision(self):
        request = {"device": "cpu", "batch_size": 64, "accumulation": 2, "learning_rate": 1e-2}
        precisions = ("fp32", "tf32", "bf16", "fp16")
        changes = [{"device": DEVICE, "precision": precision} for precision in precisions]
        self.assert_same_training(request, changes, 0.15)

    def test_fused_steps_match_libtorchs_and_both_skip_an_overflow(self):
        request = SMALL | {"precision": "fp16", "overflow_step": 1, "fused": "off"}
        for optimizer in ("sgd", "adam", "adamw"):
            self.assert_same_training(request | {"optimizer": optimizer}, [{"fused": "on"}], 1e-2)

    def test_every_strategy_matches_no_group_on_convolutions_in_channels_last(self):
        model = {"model": "resnet18", "image_size": 16, "classes": 5, "layout": "channels_last"}
        self.assert_same_training(SMALL | model, USUAL_LAYOUTS, 1e-2)


@needs_two_gpus
class TwoGpus(WorkerTest):
    def test_every_strategy_and_backend_matches_one_process(self):
        split = {"batch_size": 2, "accumulation": 3, "replicas": 2, "bucket_mb": 1}
        changes = [layout | split for layout in layouts("nccl") + layouts("gloo")]
        self.assert_same_training(SMALL | {"image_size": 32}, changes, 1e-3)


if __name__ == "__main__":
    main()
