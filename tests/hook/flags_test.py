"""The hook lists the flags of each parser, with spellings that the parser really takes."""

import json
import sys
import textwrap
import unittest

from hooked import HookTest

TRAIN = """
def train(batch_size):
    import torch
    print(batch_size)
    model = torch.nn.Linear(2, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(3):
        model(torch.ones(batch_size, 2)).sum().backward()
        optimizer.step()
"""


class Flags(HookTest):
    def flags_of(self, text, *arguments):
        run = self.run_cleanly(
            TRAIN + textwrap.dedent(text),
            command=(sys.executable, "train.py", *arguments),
            AUTOTUNE_FLAGS="batch|compile",
            AUTOTUNE_PROBE=json.dumps({"reads_switches": True}),
        )
        (script,) = run.events("script")
        return [(f["spellings"], f["form"], f["value"]) for f in script["flags"]]

    def test_argparse_also_where_a_spawned_rank_trains(self):
        flags = self.flags_of(
            """
            import argparse, multiprocessing
            if __name__ == "__main__":
                parser = argparse.ArgumentParser()
                parser.add_argument("-b", "--batch", type=int, default=4)
                parser.add_argument("--no-compile", dest="compile", action="store_false")
                parser.add_argument("--token", default="secret")
                size = parser.parse_args().batch
                rank = multiprocessing.get_context("spawn").Process(target=train, args=(size,))
                rank.start()
                rank.join()
            """,
            "-b",
            "3",
        )
        self.assertEqual(
            flags, [(["-b", "--batch"], "separate", "3"), (["--no-compile"], "disables", "True")]
        )

    def test_those_of_a_launcher_are_left_out_but_those_of_a_wrapper_count(self):
        parsing = """
            import argparse, subprocess, sys
            parser = argparse.ArgumentParser()
            parser.add_argument("--batch", type=int, default=4)
            {rest}
            size = parser.parse_args().batch
            {then}
        """
        rest = 'parser.add_argument("rest", nargs=argparse.REMAINDER)'
        start = f'subprocess.run([sys.executable, "-c", {TRAIN + "train(4)"!r}], check=True)'
        batch = [(["--batch"], "separate", "4")]
        self.assertEqual(self.flags_of(parsing.format(rest=rest, then=start)), [])
        self.assertEqual(self.flags_of(parsing.format(rest="", then=start)), batch)
        self.assertEqual(self.flags_of(parsing.format(rest=rest, then="train(size)")), batch)

    def test_click(self):
        flags = self.flags_of("""
            import click
            @click.command()
            @click.option("--batch-size", default=4)
            @click.option("--compile/--eager", default=False)
            def main(batch_size, compile):
                train(batch_size)
            main()
        """)
        self.assertEqual(
            flags,
            [
                (["--batch-size"], "separate", "4"),
                (["--compile"], "enables", "False"),
                (["--eager"], "disables", "False"),
            ],
        )

    def test_absl(self):
        flags = self.flags_of("""
            from absl import app, flags
            SIZE = flags.DEFINE_integer("batch_size", 4, "")
            app.run(lambda _: train(SIZE.value))
        """)
        self.assertEqual(flags, [(["--batch_size"], "joined", "4")])

    def test_hydra(self):
        self.write("config.yaml", "data: {batch_size: 4}")
        flags = self.flags_of(
            """
            import hydra
            @hydra.main(config_path=".", config_name="config", version_base=None)
            def main(config):
                train(config.data.batch_size)
            main()
            """,
            "data.batch_size=5",
        )
        self.assertEqual(flags, [(["data.batch_size"], "joined", "5")])

    def test_lightnings_command_line(self):
        flags = self.flags_of(
            """
            from lightning.pytorch.cli import LightningCLI
            from lightning.pytorch.demos.boring_classes import BoringDataModule, BoringModel
            class Data(BoringDataModule):
                def __init__(self, batch_size: int = 1):
                    super().__init__()
            class Cli(LightningCLI):
                def before_instantiate_classes(self):
                    raise SystemExit(train(self.config.fit.data.batch_size))
            Cli(BoringModel, Data)
            """,
            "fit",
            "--data.batch_size=3",
        )
        self.assertIn((["--data.batch_size"], "joined", "3"), flags)
        self.assertIn((["--trainer.accumulate_grad_batches"], "joined", "1"), flags)


if __name__ == "__main__":
    unittest.main()
