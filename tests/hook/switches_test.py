"""The switches as the real training has them: with no socket, and nothing observed."""

import json
import sys
import textwrap
import unittest

from hooked import HookTest

PRELUDE = """
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Conv2d(4, 2, 3))
optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
images = torch.randn(2, 3, 8, 8)

def train(steps):
    for _ in range(steps):
        optimizer.zero_grad()
        loss = model(images).square().mean()
        loss.backward()
        optimizer.step()
    return loss.item()
"""
RESUMING = """
import os
if os.path.exists("last.pt"):
    saved = torch.load("last.pt")
    model.load_state_dict(saved["model"])
    optimizer.load_state_dict(saved["optimizer"])
print(train(10), model[0].weight.is_contiguous(), optimizer.param_groups[0]["fused"])
torch.save({"model": model.state_dict(), "optimizer": optimizer.state_dict()}, "last.pt")
"""


class Switches(HookTest):
    def printed(self, text, **switches):
        options = {"AUTOTUNE_SOCKET": None, "AUTOTUNE_SWITCHES": json.dumps(switches)}
        if not switches:
            options["python_path"] = ()
        self.last = self.run_script(PRELUDE + textwrap.dedent(text), **options)
        self.assertEqual((self.last.status, self.last.connections), (0, []), self.last.stderr)
        return self.last.stdout.split()

    def test_a_training_resumes_with_and_without_them_and_learns_the_same(self):
        plain = float(self.printed("print(train(30))")[0])
        self.printed(RESUMING)
        switched = self.printed(RESUMING, layout="channels_last", fused="on")
        self.assertEqual(switched[1:], ["False", "True"])
        loss, *settings = self.printed(RESUMING)
        self.assertEqual(settings, ["True", "None"])
        self.assertAlmostEqual(float(loss) / plain, 1, places=3)

    def test_what_is_saved_has_the_same_keys_and_pytorch_is_soon_left_alone(self):
        printed = self.printed(
            """
            import copy, pickle, sys
            from safetensors.torch import save_file
            torch.jit.trace(model, images)  # As TensorBoard does, to draw it.
            types = set()
            model[2].register_forward_hook(lambda layer, _, output: types.add(output.dtype))
            train(40)
            save_file(model.state_dict(), "model.safetensors")
            model[2]._forward_hooks.clear()
            print(*types, model(images).dtype, *model.state_dict())
            print(b"autotune" in pickle.dumps(copy.deepcopy(model)))
            calls = (nn.Module._call_impl, nn.Module.__call__, torch.autograd.backward)
            print(any("autotune_hook" in call.__code__.co_filename for call in calls))
            """,
            layout="channels_last",
            precision="bf16",
        )
        keys = ["0.weight", "0.bias", "2.weight", "2.bias"]
        self.assertEqual(printed, ["torch.bfloat16", "torch.float32", *keys, "False", "False"])

    def test_the_layout_is_read_back_from_depthwise_and_pointwise_convolutions(self):
        script = PRELUDE + "model[0], model[2] = nn.Conv2d(3, 3, 3, groups=3), nn.Conv2d(3, 2, 1)\n"
        for layout in ("contiguous", "channels_last"):
            run = self.run_cleanly(
                script + "train(3)",
                AUTOTUNE_PROBE=json.dumps({"reads_switches": True}),
                AUTOTUNE_SWITCHES=json.dumps({"layout": layout}),
            )
            self.assertEqual(run.facts()["layout"], layout)

    def test_only_loaders_over_the_trainings_class_of_data_change(self):
        printed = self.printed(
            """
            torch.set_num_threads(1)
            loader = DataLoader(TensorDataset(torch.arange(6)), 1, False, None, None, 0)
            print(loader.num_workers, loader.prefetch_factor, loader.persistent_workers)
            print(DataLoader([1]).num_workers, torch.get_num_threads())
            for (number,) in loader:
                print(number.item())
                if number == 1:
                    next(iter(loader))  # This must not start the epoch again.
            """,
            dataset="TensorDataset",
            workers=2,
            prefetch=3,
            persistent_workers="on",
            threads=2,
        )
        self.assertEqual(printed, ["2", "3", "True", "0", "2", *"012345"])

    def test_recomputing_is_set_through_the_models_own_method(self):
        printed = self.printed(
            """
            from transformers import GPT2Config, GPT2LMHeadModel
            model = GPT2LMHeadModel(GPT2Config(n_embd=8, n_layer=1, n_head=1, vocab_size=9))
            model.gradient_checkpointing_enable()
            model(torch.ones(1, 4, dtype=torch.long))
            print(model.is_gradient_checkpointing)
            """,
            recompute="off",
        )
        self.assertEqual(printed, ["False"])

    def test_the_model_and_the_optimizer_of_an_earlier_fold_are_freed(self):
        printed = self.printed(
            """
            import gc, weakref
            train(2)
            earlier = weakref.ref(model), weakref.ref(optimizer)
            del model, optimizer
            gc.collect()
            print(*(reference() for reference in earlier))
            """,
            layout="channels_last",
            fused="on",
            precision="bf16",
        )
        self.assertEqual(printed, ["None", "None"])

    def test_what_the_scripts_signal_handler_raises_reaches_the_script(self):
        printed = self.printed(
            """
            import signal
            def on_notice(*_):
                raise TimeoutError("preempted")
            signal.signal(signal.SIGUSR1, on_notice)
            model._apply = lambda _: signal.raise_signal(signal.SIGUSR1)  # While it is converted.
            try:
                train(1)
            except TimeoutError as error:
                print(error)
            """,
            layout="channels_last",
        )
        self.assertEqual(printed, ["preempted"])

    def test_a_switch_that_fails_is_undone_and_the_training_goes_on(self):
        printed = self.printed(
            """
            model.register_buffer("volume", torch.zeros(1, 1, 1, 1, 1))  # It has no such layout.
            train(2)
            print(model[0].weight.is_contiguous())
            """,
            layout="channels_last",
        )
        self.assertEqual(printed, ["True"])
        self.assertIn("autotune left layout as it was (RuntimeError", self.last.stderr)

    def test_a_compiler_that_fails_does_not_end_the_training(self):
        self.printed(
            """
            import os
            os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.path.abspath("cache")
            torch._inductor.config.cpp.cxx = ("/no/compiler",)
            train(2)
            assert model._compiled_call_impl is not None and "0.weight" in model.state_dict()
            """,
            compile="on",
        )
        self.assertIn("compiler", self.last.stderr)

    def test_two_ranks_keep_their_weights_in_step(self):
        launcher = (sys.executable, "-m", "torch.distributed.run", "--standalone")
        run = self.run_script(
            PRELUDE
            + textwrap.dedent("""
                torch.distributed.init_process_group("gloo")
                images += torch.distributed.get_rank()
                weight, model = model[0].weight, nn.parallel.DistributedDataParallel(model)
                train(3)
                print(f"{weight.is_contiguous()}{weight.sum().item()}\\n", end="")
            """),
            command=(*launcher, "--nproc-per-node=2", "train.py"),
            AUTOTUNE_SOCKET=None,
            AUTOTUNE_SWITCHES=json.dumps({"layout": "channels_last", "fused": "on"}),
        )
        first, second = run.stdout.split()
        self.assertEqual((first, first[:5]), (second, "False"))
        self.assertNotIn("strides", run.stderr)


if __name__ == "__main__":
    unittest.main()
